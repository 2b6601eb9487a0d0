"""A conversation as the terminal shows it."""

import itertools
import shlex
from collections.abc import Sequence

from rich.text import Text

from codeact.agent.conversation import Conversation
from codeact.apps.api.answer import Answer
from codeact.apps.api.terminal import ErrorConsole, Terminal
from codeact.apps.cli.output import ANSWERED, UNTRUSTED, show, stdout_kept_clear, to_stdout
from codeact.core.events import Event, Replied, Usage
from codeact.core.table.record import Table
from codeact.core.text import counted, listed, printable
from codeact.core.threads import blocking
from codeact.records import Question, Transcript

RECALLED = 3
"""How many saved questions are shown again."""
MAX_RECALLED_LINES = 6
MAX_LISTED_TABLES = 20
MAX_COLUMN_CHARS = 300
MAX_WARNINGS = 3
"""The list of tables shows at most this much of each table's column names and warnings."""


class ChatScreen:
    """Shows a conversation, and counts its model calls and time for /usage."""

    conversation: Conversation

    def __init__(self) -> None:
        self.terminal, self._console = Terminal(), ErrorConsole()
        self.usage, self.last_usage, self.seconds = Usage(), Usage(), 0.0
        self.code: dict[int, str] = {}
        """Each question's code, by its number. Answers are not kept, as a value may be large."""
        self.last: Transcript | None = None
        """The last question, whose figures /rows opens."""

    def notice(self, event: Event) -> None:
        """Show the event. Usage is counted here, since a question that fails has cost calls too."""
        if isinstance(event, Replied):
            self.usage += event.usage
        self.terminal(event)

    def open(self, conversation: Conversation) -> None:
        self.conversation = conversation
        if labels := conversation.definitions.labels:
            self.terminal.line(f"Definitions: {listed(labels)}", "dim")
        self.list_tables(conversation.tables)
        if saved := conversation.state.saved:
            self._recall(saved.questions)
        blocking(conversation.start())
        self.terminal.settle()
        for warning in conversation.state.warnings:
            self.say(f"Warning: {warning}", "yellow")
        if conversation.record and (path := conversation.record.path):
            self.say(f"Saving to {path}.", "dim")
        self.say("Ask in plain words. Tab completes a name, /help lists the commands.", "dim")

    def close(self) -> None:
        conversation, record = self.conversation, self.conversation.record
        if conversation.state.asked and record and (run := record.name):
            self.say(f"To go on later: codeact chat --resume {shlex.quote(run)}", "dim")

    def ask(self, question: str) -> int:
        with stdout_kept_clear():
            self.last = blocking(self.conversation.ask(question))
        answer = Answer(self.last)
        self._note(self.conversation.state.asked, answer)
        self.last_usage = answer.usage
        status = show(answer, as_json=False)
        self.terminal.footer(answer)
        return status

    def run(self, code: str) -> int:
        with stdout_kept_clear():
            answer = Answer(blocking(self.conversation.run(code)))
        self._note(self.conversation.state.asked, answer)
        (cell,) = answer.cells
        if shown := "\n".join(filter(None, (cell.output, "" if cell.error else answer.text))):
            with to_stdout():
                print(printable(shown))
        if cell.error:
            self.say(cell.error, "red")
        self.terminal.handed_over(answer.files, answer.warnings)
        return UNTRUSTED if cell.error else ANSWERED

    def list_tables(self, tables: Sequence[Table]) -> None:
        first = self.conversation.tables[0]
        stored = [table.name for table in tables if table.catalog]
        if len(stored) > MAX_LISTED_TABLES:
            self.say(f"{len(stored):,} tables: {listed(stored, MAX_LISTED_TABLES)}")
            tables = [table for table in tables if not table.catalog]
        for table in tables:
            names = table.data.column_names
            rows = table.catalog.size(table.rows) if table.catalog else counted(table.rows, "row")
            size = f"{rows}, {counted(len(names), 'column')}"
            facts = f" (df)  {size}" if table is first and not table.catalog else f"  {size}"
            self._console.print(Text.assemble((printable(table.name), "bold"), facts))
            ends = itertools.accumulate(len(name) + 2 for name in names)
            shown = max(1, sum(end <= MAX_COLUMN_CHARS for end in ends))
            more = f" and {len(names) - shown} more" if len(names) > shown else ""
            self.say(", ".join(names[:shown]) + more, "dim", indent=2)
            warnings = [f"Warning: {warning}" for warning in table.warnings]
            if len(warnings) > MAX_WARNINGS + 1:
                left = len(warnings) - MAX_WARNINGS
                warnings[MAX_WARNINGS:] = [f"{left} more warnings: type /tables {table.name}"]
            for warning in warnings:
                self.say(warning, "yellow", indent=2)

    def say(self, text: str, style: str = "", indent: int = 0) -> None:
        lines = Text(printable(text), style).wrap(self._console, self._console.width - indent)
        for line in lines or [Text()]:
            line.rstrip()
            self._console.print(Text(" " * indent) + line)

    def _note(self, number: int, answer: Answer) -> None:
        self.code[number] = answer.code
        self.seconds += answer.seconds

    def _recall(self, questions: Sequence[Question]) -> None:
        """Count a resumed conversation's questions, and show the last few again."""
        for number, question in enumerate(questions, 1):
            answer = Answer(question.transcript)
            self._note(number, answer)
            self.last = self.last if question.started.is_code else question.transcript
            self.usage += answer.usage
            if number > len(questions) - RECALLED:
                lines = answer.text.splitlines()
                if len(lines) > MAX_RECALLED_LINES:
                    lines[MAX_RECALLED_LINES:] = ["…"]
                asked = question.started.question
                if question.started.is_code:
                    asked = f"/py {asked}"
                self.say("\n".join([f"\n{number} › {asked}", *lines]), "dim")
        self.say("")
