"""An answer as a notebook shows it."""

import re
from html.parser import HTMLParser

from IPython.lib.pretty import pretty

from codeact import Answer
from codeact.core.events import Cell, Doubted, Drew, Finished, Noted, Opened, Planned, Started
from codeact.records import Transcript

MARKUP = '</pre></details><script>x</script><img src=x onerror="x">&amp; $a$ \''
STARTED = Started("Why?", "model", "localhost", "bubblewrap", False)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(re.sub(r"(?s)<style>.*?</style>", "", html))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_all_that_a_model_or_a_table_says_stays_text():
    events = [
        Started(MARKUP, f"model {MARKUP}", None, "bubblewrap", False),
        Opened(1, 0, "<script>role"),
        Planned(f"code = {MARKUP}", f"preface {MARKUP}", 1, 1),
        Cell(f"code = {MARKUP}", f"output {MARKUP}", f"error {MARKUP}"),
        Noted(1, f"note {MARKUP}"),
        Doubted((f"doubt {MARKUP}",), True),
        Planned("draw()", "", 2),
        Cell("draw()", "", None),
        Drew("a.png", "iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB", MARKUP),
        Finished("answered", f"text {MARKUP}\x1b", None, (f"warning {MARKUP}",), ('a"<b>.csv',)),
    ]
    page = Page(Answer(Transcript(events))._repr_html_())
    for part in ("model", "code =", "preface", "output", "error", "note", "doubt", "text"):
        assert f"{part} {MARKUP}" in page.text
    assert f"warning {MARKUP}" in page.text
    assert "<script>role" in page.text and "\\x1b" in page.text
    assert page.tags.count("img") == 1 and "script" not in page.tags
    assert "onerror" not in page.attributes


def test_code_and_warnings_are_folded_but_the_warnings_are_counted():
    events = [STARTED, Planned("secret = 1", "", 1), Cell("secret = 1", "", None)]
    html = Answer(
        Transcript([*events, Finished("answered", "42", 42, ("One.", "Two."))])
    )._repr_html_()
    above, summary, fold = map(Page, re.split("<details>|</summary>", html))
    assert above.text.strip() == "42" and "2 warnings" in summary.text
    assert all(part in fold.text for part in ("secret = 1", "One.", "Two."))


def test_an_answer_that_cannot_be_trusted_says_so_in_words():
    answer = Answer(
        Transcript([STARTED, Finished("ungrounded", "It is 7 [unsupported].", None, ("Why.",))])
    )
    above = Page(answer._repr_html_().partition("<details>")[0])
    assert "do not rely on this answer" in above.text and "mark" in above.tags
    assert pretty(answer).splitlines() == [
        "Not grounded: do not rely on this answer.",
        "It is 7 [unsupported].",
        "Warning: Why.",
    ]
    assert pretty([answer], max_width=200) == f"[{answer!r}]"
