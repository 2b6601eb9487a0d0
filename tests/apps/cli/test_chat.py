"""`codeact chat`, on a pseudo-terminal whose screen is emulated, and from a pipe."""

import os
import signal
import stat
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pexpect
import pyte
import pytest
from processes import hear_signals
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from scripted import Stream, block, refusal

from codeact.agent.conversation import Conversation
from codeact.agent.state import Setup
from codeact.agent.strategies import Strategy
from codeact.agent.workspace import Sources
from codeact.apps.cli.chat.completion import ChatCompleter
from codeact.apps.cli.chat.screen import ChatScreen
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.notes import Note
from codeact.core.threads import blocking
from codeact.tables import read_tables

UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"


class Window:
    def __init__(self, *arguments):
        self._screen = pyte.Screen(100, 200)
        self._stream = pyte.Stream(self._screen)
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "codeact", "chat", *map(str, arguments)],
            dimensions=(200, 100),
            env={**os.environ, "TERM": "xterm-256color"},
            encoding="utf-8",
            preexec_fn=hear_signals,
        )
        self._screen.write_process_input = self.child.send  # where the cursor is

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip()

    def press(self, keys, until):
        """Until the screen holds this text; with ^ before it, until the cursor follows it."""
        self.child.send(keys)
        deadline = time.monotonic() + 60
        while not self._shows(until):
            assert time.monotonic() < deadline, self.text
            try:
                self._stream.feed(self.child.read_nonblocking(2**16, 0.1))
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                pytest.fail(self.text)
        return self.text

    def _shows(self, text):
        if not text.startswith("^"):
            return text in self.text
        cursor = self._screen.cursor
        return self._screen.display[cursor.y][: cursor.x] == text[1:]

    def status(self):
        self.child.expect(pexpect.EOF, timeout=60)
        self._stream.feed(self.child.before)
        self.child.close()
        return self.child.exitstatus, self.child.signalstatus


@pytest.fixture
def window(ready):
    opened = []
    yield lambda *arguments: opened.append(Window(*arguments)) or opened[-1]
    for one in opened:
        one.child.close(force=True)


def test_an_afternoon_at_the_terminal(window, model, sales, tmp_path):
    chat = window(sales)
    assert "sales (df)  4 rows, 4 columns" in chat.press("", "^1 › ")

    model.says(block("by = df.groupby('drink').paid.sum()\nfinal_answer(by)"))
    chat.press("Total pa\t", "^1 › Total paid")
    chat.press(" by dr\t", "^1 › Total paid by drink")
    assert "Latte: 7.25" in chat.press(f"?{LEFT}s\r", "^2 › ")
    assert model.heard() == "Total paid by drinks?"

    model.says(Stream("Let me think this over", finish=None, then="alive"))
    chat.press("Why?\r", "Let me think this over")
    assert "Stopped." in chat.press(f"ahead{CTRL_C}", "^3 › ") and "ahead" not in chat.text
    model.says(block("import time\ntime.sleep(600)"))
    chat.press("Slowly?\r", "Running")
    chat.press(CTRL_C, "^4 › ")
    model.says(refusal(401, "No such key"))
    assert "Error: " in chat.press("Refused?\r", "^5 › ")

    chat.press("/py for n in (1, 2):\r", "^" + " " * 8)
    assert "\n14.5\n" in chat.press("vat = 0.2; print(by.max() * n)\r\r", "^6 › ")
    chat.press("half a thought" + CTRL_C, "half a thought\n\n6 ›")
    model.says(block(f"final_answer(by.sum() * vat, note='{'Roughly speaking ' * 7}')"))
    assert "Roughly\nspeaking Roughly speaking\nFrom cell 1: 2.65" in chat.press(
        "The tax?\r", "^7 › "
    )
    assert "vat = 0.2" in str(model.requests[-1]) and "half a" not in str(model.requests)
    chat.press("/save my talk.jsonl\r", "--resume 'my talk.jsonl'")
    chat.press("", "^7 › ")
    chat.child.send(CTRL_D)
    assert chat.status() == (0, None) and "Traceback" not in chat.text
    assert stat.S_IMODE((tmp_path / "state/codeact/history").stat().st_mode) == 0o600

    chat = window("--resume", "my talk.jsonl", "--confirm")
    assert "6 › The tax?\n2.65" in chat.press("", "^7 › ")
    chat.press(UP + UP, "^7 › The tax?")
    chat.press("\r", "^Run this cell? [r]un, [e]dit, [s]top: ")
    assert "Stopped before cell 1 ran" in chat.press(CTRL_C, "^8 › ")
    chat.press("Again?\r", "^Run this cell? [r]un, [e]dit, [s]top: ")
    assert "From cell 1: 2.65" in chat.press("r\r", "^9 › ")
    chat.child.kill(signal.SIGTERM)
    assert chat.status() == (None, signal.SIGTERM)
    assert not [*(tmp_path / "cache/codeact/scratch").iterdir()]


def test_the_commands_from_a_pipe(cli, ready, model, sales):
    Path("our costs.csv").write_text("drink,since,cost\nLatte,01/02/2025,1\nTea,03/02/2025,2\n")
    Path("notes.md").write_text("Mine")
    model.says(block("final_answer(tables['our costs'].cost.sum())"))
    lines = [
        *("/code", "/export a.ipynb", "/tabels", "/load", "/load gone.csv", "/load a --shet 1"),
        *("/load our costs.csv", "/tables", "/tables sales", "", "Costs?", "/code", "/code 7"),
        *("/py secret = 'Mocha'; len(df)", "/py 1 / 0", "/vars", "And again?", "/usage"),
        *("/save sales.csv", "/export notes.md", "/export all.ipynb", "/export all.html"),
        *("/help", "/quit", "Never asked"),
    ]
    done = cli("chat", sales, "--private", typed="\n".join(lines))
    errors = [line[7:] for line in done.stderr.splitlines() if line.startswith("Error: ")]
    starts = ["No code", "There is nothing", "There is no command /tabels. Did you mean /tables?"]
    starts += ["Type: /load FILE", "", "No such option '--shet'", "Question 7", "Cannot write"]
    assert all(map(str.startswith, errors, [*starts, "notes.md exists"])) and len(errors) == 9
    assert done.returncode == 2 and Path("notes.md").read_text() == "Mine"
    assert done.stdout.endswith("3\nfinal_answer(tables['our costs'].cost.sum())\n4\n3\n")
    for said in ("secret  str", "ZeroDivisionError", "In all: 2 model calls", "--resume last"):
        assert said in done.stderr
    assert "Still in doubt" not in done.stderr  # The dates are in doubt, and no answer uses them.
    assert "Mocha" not in str(model.requests) and "secret (str)" in model.heard()
    assert "secret = 'Mocha'; len(df)" in [c.source for c in nbformat.read("all.ipynb", 4).cells]
    for part in Path("all.html").read_text().split("</main>"):  # The answers, and then the work.
        assert part.count("A cell of your own") == 2
    assert cli("replay", "last").stdout == "Costs?\n3\n\nAnd again?\n3\n"


def test_a_wide_and_doubtful_table_is_listed_briefly(capsys):
    rows = [[f"measurement {n}" for n in range(100)], *[["01/02/2025"] * 100] * 2]
    Path("wide.csv").write_text("\n".join(map(",".join, rows)))
    (table,) = read_tables(["wide.csv"], {}, ReadOptions())
    table = replace(table, notes=[Note(f"Doubt {n}.", doubt=True) for n in range(9)])
    screen = ChatScreen()
    screen.conversation = SimpleNamespace(tables=[table])
    screen.list_tables([table])
    listed = capsys.readouterr().err
    assert "measurement 18 and 81 more" in listed and listed.count("Warning") == 3
    assert "6 more warnings: type /tables wide" in listed


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("/ta", "/tables"),
        ("Average unit p", "Average Unit price (€)"),
        ("Average (pri", "Average (Unit price (€)"),
        ("Only flat w", "Only Flat White"),
        ("Only 抹", "Only 抹茶"),
        ("/tables sh", "/tables shop"),
        ("/py tab", "/py tables"),
        ("/py df['dr", "/py df['drink"),
        ("/load my", "/load my\\ files/"),
        ("/load my\\ files/a", "/load my\\ files/april.csv"),
        ("Only esc", None),
    ],
)
def test_completion(typed, first):
    Path("shop.csv").write_text("drink,Unit price (€)\nFlat White,3\n抹茶,4\nesc\x1b[2J,5\n")
    Path("my files").mkdir()
    Path("my files/april.csv").touch()
    screen = ChatScreen()
    opening = Conversation.open(Sources(["shop.csv"]), Setup(Settings(), Strategy("act")))
    screen.conversation = blocking(opening)
    offers = ChatCompleter(screen).get_completions(Document(typed), CompleteEvent(False, True))
    whole = (typed[: len(typed) + offer.start_position] + offer.text for offer in offers)
    assert next(whole, None) == first
    blocking(screen.conversation.close())
