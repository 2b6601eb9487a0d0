"""The check of a draft, on evidence that is set down here."""

import base64
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import DAY, PAGE

from codeact.core import events as e
from codeact.core.settings.read_options import ReadOptions
from codeact.records import ReportState
from codeact.review.grounding import Ledger
from codeact.tables import read_tables
from codeact.workflows.report.checking import DraftCheck
from codeact.workflows.report.drafts import as_markdown, read_draft
from codeact.workflows.report.support import SentenceChecker

EVIDENCE = {
    1: "rows: 3636\nfirst date: 2024-03-01\nlast date: 2025-03-23",
    2: "drink  paid  share\nLatte  27866.3  24.1\nLatte Grande  25269.12  21.9\nTea  2814.28  2.4",
    3: "month  paid\n2024-10  13891.16\n2025-01  6398.86\nIt ends in 2025-03. A year made 105445.",
    5: "best day: 2024-10-11\nbest card: AB-1409",
    7: "10: 349\n12: 249\n16: 282",
    8: "Latte: 0.241\nTea: 0.024",
}


def _check():
    frame = pd.DataFrame(
        {
            "drink": ["Latte", "Latte Grande", "Tea", "Mocha"],
            "day": pd.to_datetime(["2024-03-01", "2024-10-11", "2025-01-05", "2025-03-23"]),
            "score_90": 1,
        }
    )
    ledger = Ledger(read_tables([], {"sales": frame}, ReadOptions()))
    ledger.begin(topic := "Did we reach 50,000?")
    events = [e.Started(topic, "m", None, "none", False), e.Commissioned(DAY, 2, False)]
    for number, text in EVIDENCE.items():
        events += [e.Planned("", "", number), e.Cell("df['drink'], hour", text, None)]
        events += [e.Drew("c.png", base64.b64encode(b"x").decode())] * (number == 3)
        overview = e.Breakdown("sales", "count", "number of rows") if number == 1 else None
        end = e.Finished("answered", text)
        events.append(
            e.Found(f"Q{number}?", "Q", end, (number,), {number: text}, "35;100", overview)
        )
    events += [e.Planned("", "", 6), e.Cell("print(77.7)", "77.7", None)]
    events += [e.Found("Q6?", "Q", e.Finished("ungrounded", "77.7"), (6,), {})]
    state = ReportState([*events, e.Searched("q", DAY, (e.Page(**PAGE),))])
    return DraftCheck(state, SentenceChecker(state, ledger))


CHECK = _check()


def checked(markdown):
    return CHECK.run(read_draft(markdown))


def body(markdown):
    return [p.text for p in checked(markdown).passages if p.kind != "chart"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Latte earned 27,866.30, or 24.1% [cell 2].",
        "Latte earned $27,866 [cell 2].",
        "Latte earned about 28,000, or roughly 25% [cell 2].",
        "Latte earned 27.9k [cell 2].",
        "The best drink earned 27,866 [cell 2].",
        "Latte and Tea earned 27,866 and 2,814 [cell 2].",
        "October 2024 brought 13,891, and January 6,399 [cell 3].",
        "The best day was 11 October 2024, and the best card AB-1409 [cell 5].",
        "We did not reach 50,000.",
        "Raise prices by five percent.",
        "Bring the share of Latte below 20% next year [cell 2].",
        "Sales fell by 7,492, from 13,891 to 6,399 [cell 3].",
        "From 10:00 to 16:00 we sell between 249 and 349 [cell 7].",
        "From 1 March 2024 to 23 March 2025, and above all in 2024, two drinks led.",
        "Only cups above 35 count [cell 2].",
        "The score 90 column is flat.",
        "A cup cost 4.85, up 6% [source 1].",
        "According to the Bean Council, cups cost more [source 1].",
        "Cups cost more, prices.example says [source 1].",
        "Sales peaked (October 2024), e.g. for Latte vs. Tea.",
        "According to the data, Mocha deserves a trial.",
        "At 10:00 we sell 349, and at 4 pm 282 [cell 7].",
        "Latte has 24.1% [cell 8].",
        "The year to January 2025 made 105,445 [cell 3].",
        "It was best late (Q4 2024), as in (Autumn 2024).",
        "According to Table 1, the recent data shows that Latte leads [cell 2].",
        "Run a 30-day trial in October 2025, and prepare for 2026.",
        "Recommendation 2 is for the top 10, and 2024 sales bear it out.",
        "Latte führt mit 27.866,30 € bzw. 24,1 % [cell 2].",
        "Es waren rund 0,028 Mio. Euro, z. B. für Latte [cell 2].",
    ],
)
def test_what_is_supported_stands_as_it_is(sentence):
    assert (body(sentence), checked(sentence).removed) == ([sentence], ())


@pytest.mark.parametrize(
    ("sentence", "why"),
    [
        ("Latte earned 31,000 [cell 2].", "holds 31,000"),
        ("Latte earned 27,866.", "holds"),
        ("Latte earned 27,866 [cell 3].", "holds"),
        ("Latte has 25% [cell 2].", "holds 25%"),
        ("Together they have 57% [cell 2].", "holds 57%"),
        ("Prices went up by five percent.", "holds"),
        ("Latte and Tea earned 2,814 and 27,866 [cell 2].", "does not fit"),
        ("Tea earned more than Latte [cell 2].", "Tea, paid: 2814.28"),
        ("Sales rose from October 2024 to January 2025 [cell 3].", "does not fit"),
        ("It is 100% sure [cell 2].", "holds 100%"),
        ("Latte earned 25,269 [cell 2].", "has Latte Grande, "),
        ("Latte has 24.1%, and Tea 21.9% [cell 2].", "has Latte Grande, "),
        ("January brought 13,891 [cell 3].", "has 2024-10, "),
        ("Mocha sold worst [cell 2].", "holds Mocha"),
        ("The best day was 12 October 2024 [cell 5].", "holds"),
        ("The best card is AB-1410 [cell 5].", "holds"),
        ("It was better in 2019.", "holds 2019"),
        ("Cups rose 4.85% [source 1].", "holds"),
        ("At 10:00 we sell 282 [cell 7].", "has 16: 282"),
        ("Sales grew 12% [cell 7].", "12%"),
        ("Latte has 0.24% [cell 8].", "another scale"),
        ("Tea earned 2.4 billion [cell 2].", "another scale"),
        ("We sold 2025 cups.", "holds 2025"),
        ("The top 87 cards matter.", "holds 87"),
        ("It had a 19-day streak [cell 2].", "holds 19"),
        ("Tea earned ９９９ [cell 2].", "holds 999"),
        ("A McKinsey study found that it helps.", "not retrieved"),
        ("Gallup reports that it helps.", "not retrieved"),
        ("As Harvard Business Review notes, it helps.", "not retrieved"),
        ("It is 77.7 [cell 6].", "[cell 6] is not among"),
        ("It is fine [cell 4].", "[cell 4] is not among"),
        ("As cell 9 shows, it is fine.", "[cell 9] is not among"),
        ("It is fine [cells 2-4].", "[cell 4] is not among"),
        ("It is fine (Source 2).", "[source 2] is not among"),
        ("It is fine [1].", "not retrieved"),
        ("It is fine [^2].", "not retrieved"),
        ("It is fine [source: Gallup].", "not retrieved"),
        ("It is fine (Smith & Jones, 2024).", "not retrieved"),
        ("Smith et al. agree.", "not retrieved"),
        ("According to Gallup, cups cost more [source 1].", "not retrieved"),
        ("Studies show that it helps.", "not retrieved"),
        ("See https://prices.example/2025/other.", "not retrieved"),
        ("See <https://made.example>.", "not retrieved"),
        ("See [this](javascript:alert(1)).", "not retrieved"),
        ("See statista.com for more.", "not retrieved"),
        ("See doi:10.1000/xyz.", "not retrieved"),
        ("Look ![here](track.png) now.", "not retrieved"),
    ],
)
def test_what_is_not_is_taken_out_alone(sentence, why):
    written = checked(f"Before it.\n\n{sentence} That is why. It is so [cell 5]. So.")
    assert [p.text for p in written.passages] == ["Before it.", "It is so [cell 5]. So."]
    assert len(written.removed) == 1 and why in written.removed[0]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Tea has 2.4%. [Cell 2] So.", "Tea has 2.4% [cell 2]. So."),
        ("Tea has 2.4% (cell 2).", "Tea has 2.4% [cell 2]."),
        ("Tea has 2.4%[cell 2][source 1].", "Tea has 2.4% [cell 2] [source 1]."),
        ("It is so [cells 1, 2; source 1].", "It is so [cell 1] [cell 2] [source 1]."),
        ("Tea has 2.4%. Latte leads [cell 2].", "Tea has 2.4% [cell 2]. Latte leads [cell 2]."),
        ("There were 3,636 sales.", "There were 3,636 sales [cell 1]."),
        ("[A cup](https://prices.example/2025) cost 4.85.", "A cup [source 1] cost 4.85."),
        ("**Good. It is 9.9. Fine [cell 2].** So *far*.", "**Good.** **Fine [cell 2].** So far."),
    ],
)
def test_citations_take_one_form_and_each_figure_gets_its_own(written, kept):
    assert body(written) == [kept]


def test_the_form_of_a_draft():
    written = checked(
        "Here it is:\n\n```markdown\n# The year\n\n## Drinks\n\n1. Keep Latte\n   - It leads\n\n"
        "   Truly.\n2. Drop Tea\n\n### Up 93%\n\n> Quoted\n\n## Empty\n\nIt is 9.9.\n\n"
        "| a | b |\n|---|---|\n| Tea | 5.5 |\n\n**References**\n\n- [cell 2] Drinks\n- A book\n```"
    )
    assert as_markdown(written.title, written.passages) == (
        "# The year\n\n## Drinks\n\n1. Keep Latte. It leads. Truly.\n2. Drop Tea\n\n"
        "### Findings\n\nQuoted"
    )
    assert len(written.removed) == 3


def test_nothing_but_a_greeting_and_a_list_of_references_is_dropped():
    draft = "Tea is last [cell 2].\n\n# Actions\n\nKeep it.\n\n**Sources**\n\n- A book\n\n"
    draft += "A caveat.\n\nLet me know if you want more!"
    assert body(draft) == ["Tea is last [cell 2].", "Actions", "Keep it.", "A caveat."]


def test_a_list_rests_on_its_lead_and_a_heading_on_all_below_it():
    draft = "## Tea has 2.4%\n\n### Finding 2: drinks\n\nThe drinks [cell 2]:\n\n- Latte: 27,866"
    assert body(draft)[::3] == ["Tea has 2.4%", "Latte: 27,866 [cell 2]"]
    assert not checked(draft).removed


def test_a_section_about_sources_of_the_data_stays():
    assert body("## Sources\n\nLatte leads [cell 2].\n\n- A book") == [
        "Sources",
        "Latte leads [cell 2].",
    ]


def test_a_title_with_an_invented_figure_gives_way_to_the_topic():
    assert checked("# Up 93%\n\nTea has 2.4% [cell 2].").title == "Did we reach 50,000?"
    assert checked("# Tea has 2.4%\n\nTea has 2.4% [cell 2].").title == "Tea has 2.4%"


def test_a_chart_is_set_once_and_unasked_if_the_writer_set_none():
    def kinds(markdown):
        return [passage.kind for passage in checked(markdown).passages]

    assert kinds("[chart: cell 3]\n\n[chart: cell 3]\n[chart: cell 2]") == ["chart"]
    assert kinds("- So [cell 3].\n- And so.\n\nEnd.") == ["bullet", "bullet", "chart", "paragraph"]
    assert kinds("1. A\n\n[chart: cell 3]\n\n2. B") == ["numbered", "numbered", "chart"]
    assert "is not among" in checked("[chart: cell 9]").removed[0]


PIECES = [
    *("\n", "\n\n", " ", ". ", "# ", "## ", "- ", "1. ", "> ", "**", "*", "`", "```", "|", "<b>"),
    *("[", "]", "(", ")", "!", "[cell 2]", "[cell 44]", "[source 1]", "[source 5]", "Latte", "vs."),
    *("[chart: cell 3]", "[table: cell 55]", " 24.1 ", " 61,234.77 ", " https://made.example/x "),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_nothing_invented_survives_any_markdown_and_a_true_sentence_does(markdown):
    written = checked(f"Tea earned 2,814.28 [cell 2].\n\n## More\n\n{markdown}")
    text = as_markdown(written.title, written.passages)
    assert "Tea earned 2,814.28 [cell 2]." in text
    alone = checked(markdown)
    text += as_markdown(alone.title, alone.passages)
    assert not re.search(r"234\.77|made\.example|cell (44|55)|source 5", text)
