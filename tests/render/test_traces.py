"""How a strategy's spans are shown: in the terminal, in exports and in a comparison."""

import base64
import io
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image
from rich.console import Console
from scripted import block

from codeact.apps.api.answer import Answer
from codeact.apps.api.terminal import Terminal
from codeact.apps.api.terminal.tree import tree
from codeact.apps.api.terminal.views import at_work
from codeact.apps.cli.compare import screen
from codeact.core.events import (
    Cell,
    Citation,
    Closed,
    Doubted,
    Drafted,
    Drew,
    Finished,
    Loaded,
    Noted,
    Opened,
    Planned,
    Prompted,
    Proposed,
    Replied,
    Started,
    Usage,
)
from codeact.core.settings.options import Settings
from codeact.records import SavedRun, questions_in
from codeact.records.transcript import Transcript
from codeact.render.export import rendered
from codeact.render.export.formats import Data
from codeact.render.export.run import run_document
from codeact.workflows.compare.page import page
from codeact.workflows.compare.plan import TrialPlan
from codeact.workflows.compare.questions import EvalQuestion
from codeact.workflows.compare.summary import summarise
from codeact.workflows.compare.trials import Trial, Variant

HOSTILE = "[red]<script>\x1b[2J[a](http://x.test)\n```\n# b"
START = Started("How much?", "m", "host", "docker", False, "lats")
END = Finished("answered", "7", seconds=4)


def png(width):
    Image.new("1", (width, 1)).save(content := io.BytesIO(), "PNG")
    return base64.b64encode(content.getvalue()).decode()


def node(number, after=()):
    return [
        Opened(number, 0, f"node {number}", "node", after, at=number - 1),
        Replied("reply", Usage(1, 1000, 50), span=number),
        Planned(f"x = {number}", "", number, number),
        Cell(f"x = {number}", "", None),
        Drew(f"chart-{number}", png(number)),
        Closed(number, 1),
        Opened(10 + number, number, "judge"),
        Replied("verdict", Usage(1, 100, 50), span=10 + number),
        Closed(10 + number, 0.5),
        Noted(number, f"score 0.{number} (judge 1)"),
    ]


SEARCH = [
    START,
    *node(1),
    *node(2),
    *node(3, (1,)),
    replace(END, abandoned=(2,), citations=(Citation("7", "cell", 3, 1),)),
]
TASKS = [
    replace(START, strategy="compiler"),
    Opened(1, 0, "planner"),
    Opened(2, 0, "$1", "task"),
    Planned("x", "", 1, 2),
    Noted(1, "Two tasks."),
    Cell("x", "", "NameError"),
    Closed(2, 0.2, failed=True),
    Opened(3, 0, "$2", "task", (2,)),
    Noted(3, "skipped"),
    Closed(3, 0, failed=True),
    Replied("", Usage(1, None, None), span=1),
    END,
]


def exported(events, suffix):
    run = SavedRun(Path("run"), None, Loaded((), (), {}), questions_in(events), events, 0)
    return rendered(run_document(run, Data()), suffix).decode()


@pytest.fixture
def printed(capsys):
    def printed(events):
        terminal = Terminal()
        for event in events:
            terminal(event)
        if isinstance(events[-1], Finished):
            terminal.footer(Answer(Transcript(events)))
        return capsys.readouterr().err

    return printed


def test_the_footer_shows_the_search_tree_and_the_kept_path(printed):
    lines = printed(SEARCH).splitlines()
    assert lines[0].endswith("strategy: lats") and "▸ node 3 (after node 1)" in lines
    assert lines[-5:-1] == [
        "lats         time  calls  tokens  cells",
        "├ node 1    1.0 s      2   1,200  1      score 0.1 · kept",
        "│ └ node 3  1.0 s      2   1,200  3      score 0.3 · kept",
        "└ node 2    1.0 s      2   1,200  2      score 0.2",
    ]


def test_no_note_comes_between_a_cell_and_its_output(printed):
    text = printed(TASKS)
    assert "▸ $1\n╭ cell 1\n│ x\n  NameError\n\n▸ planner: Two tasks.\n" in text
    assert re.search(r"├ planner +– +1 +\? +unfinished\n", text)
    assert re.search(r"└ \$2 .* skipped · after \$1\n", text)


def test_notes_wait_while_the_user_is_asked(printed):
    asked = [START, Opened(1, 0, "a"), Opened(2, 0, "b"), Proposed("x", "", 1, 1), Noted(2, "Hm.")]
    assert "Hm." not in printed(asked)
    assert "Hm." in printed([*asked, Prompted((), 1)])


def test_a_draft_shows_only_while_one_span_writes():
    def shown(*drafts):
        console = Console(width=80)
        with console.capture() as captured:
            console.print(at_work(Transcript([Opened(1, 0, "one"), Opened(2, 0, "two"), *drafts])))
        return captured.get()

    one, two = Drafted("Let me see.", "", 1), Drafted("And me.", "", 2)
    assert "Let me see." in shown(one)
    assert shown(one, two).endswith(" Writing: one, two\n")


def test_the_tree_fits_a_narrow_screen():
    events = [Opened(n, n - 1, "a long name " * 5, model="a long model " * 5) for n in range(1, 99)]
    rows = tree(Transcript(events).root, 60)
    assert max(row.cell_len for row in rows[:-1]) <= 60 and "48 more" in rows[-1]


def test_the_page_keeps_abandoned_work_out_of_the_answer():
    text = exported(SEARCH, ".html")
    answer, work = text.split("How it was worked out")
    assert re.findall(r'alt="(.*?)"', answer) == ["chart-1", "chart-3"]
    assert re.findall(r'alt="(.*?)"', work) == ["chart-2"]
    labels = re.findall(r">(Cell .*?)</p>", work)
    assert labels == ["Cell 1: node 1", "Cell 2: node 2 (abandoned)", "Cell 3: node 3"]
    assert re.findall(r'href="#(.*?)"', answer) == ["cell-3"] and ' id="cell-3"' in work
    assert "margin-left: 50.0%; width: 25.0%" in work


def test_markdown_has_the_tree_as_a_table_and_as_a_chart():
    text = exported(SEARCH, ".md")
    assert "\n| · node 3 | 1.0 s | 2 | 1,200 | 3 | kept · score 0.3 |\n" in text
    assert "```mermaid\nflowchart TD" in text and "n2 --> n3" in text
    assert "Cell 2: node 2 (abandoned)\n" in text
    assert "\n> node 2: score 0.2 (judge 1)\n" in text


def test_names_and_notes_stay_text(printed):
    opened = Opened(1, 0, HOSTILE, "task", model=HOSTILE)
    work = [Planned("x", "", 1, 1), Cell("x", "", None), Noted(1, HOSTILE)]
    events = [replace(START, strategy=HOSTILE), opened, *work, END]
    assert "[red]<script>" in (text := printed(events)) and "\x1b" not in text
    assert "<script" not in exported(events, ".html")
    shown = MarkdownIt().render(exported(events, ".md"))
    assert not re.search("<script|<a href", shown) and shown.count("<h1") == 1


NUMBERS = st.integers(-1, 5)
ANY_EVENT = st.one_of(
    st.builds(
        Opened,
        NUMBERS,
        NUMBERS,
        st.text(max_size=3),
        st.sampled_from(["role", "node", "task"]),
        st.lists(NUMBERS, max_size=3).map(tuple),
        at=st.floats(),
    ),
    st.builds(Closed, NUMBERS, st.floats(), st.booleans()),
    st.builds(Noted, NUMBERS, st.text(max_size=3)),
    st.builds(Doubted, st.just(("Hm.",)), st.booleans(), NUMBERS),
    st.builds(Planned, st.just("x"), st.just(""), NUMBERS, NUMBERS),
    st.just(Cell("x", "", None)),
)


@settings(max_examples=50)
@given(st.lists(ANY_EVENT, max_size=25), st.lists(NUMBERS).map(tuple))
def test_a_damaged_run_shows_every_cell_once(events, abandoned):
    run = [START, *events, replace(END, abandoned=abandoned)]
    cells = sum(isinstance(event, Cell) for event in events)
    assert (
        exported(run, ".html").count(">Cell ") == exported(run, ".md").count("```python") == cells
    )


def test_thousands_of_spans_are_listed_and_not_drawn():
    events = [Opened(n, 0, "t", "task", (n - 1, n // 2)) for n in range(1, 3001)]
    text = exported([START, *events, END], ".md")
    assert text.count("\n| t |") == 3000 and "mermaid" not in text


def test_twelve_strategies_compare_on_one_screen_and_traces_name_their_roles():
    names = ["act", *(f"strategy-{n}" for n in range(11))]
    question = EvalQuestion(id="q", question="How much?", files=["t.csv"], answer=7)
    variants = [Variant("code", name, "m") for name in names]
    trace = [event for event in SEARCH if isinstance(event, Opened | Replied | Cell | Noted)]
    trials = [Trial(question, variant, 1, SEARCH[-1], True, trace) for variant in variants]
    plan = TrialPlan([question], ["code"], names, ["m"], 1, Settings(), None)
    summary = summarise(plan, variants, trials, {}) | {"error": None}
    lines = screen.lines(summary, 80)
    assert max(line.cell_len for line in lines) <= 80 and sum(" − " in n for n in lines) == 11
    text = page(summary, [question], trials)
    assert len({*re.findall(r'class="trace (colour-\d+)', text)}) == 12
    assert "<h5>cell 2 (abandoned)</h5>" in text
    assert '<h5>node 1 › judge</h5>\n<pre class="code">verdict</pre>' in text


def test_a_real_vote_is_shown_and_exported(cli, ready, model, sales, tmp_path):
    model.says(block("final_answer(df.paid.sum())"))
    asked = cli("ask", "How much?", sales, "--strategy", "vote")
    assert asked.stdout == "13.25\n" and len(re.findall("[├└] attempt", asked.stderr)) == 3
    assert cli("export", "last", "run.html").returncode == 0
    assert (tmp_path / "run.html").read_text().count("(abandoned)</p>") == 2
