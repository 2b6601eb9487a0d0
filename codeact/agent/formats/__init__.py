"""How a plan is written: instructions for the model, a parser, and a way to show results."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from codeact.agent.formats.actions import Action, PastCell, Plan
from codeact.agent.formats.code import CodeFormat
from codeact.agent.formats.json_plan import JsonSyntax
from codeact.agent.formats.steps import StepFormat
from codeact.agent.formats.text_plan import TextSyntax
from codeact.agent.formats.toolbox import Toolbox
from codeact.agent.formats.xml_plan import XmlSyntax
from codeact.models.reply import Draft


class Format(Protocol):
    is_code: bool
    """Whether plans are Python. The prompts are worded by it."""
    noun: str
    """What a message to the model calls a plan."""
    one_plan: str

    def instructions(self) -> str: ...

    def draft(self, reply: str) -> Draft:
        """What an unfinished reply holds so far."""

    def parse(self, reply: str, truncated: bool) -> Action:
        """What a reply asks for. `truncated` says that it hit a length limit."""

    def cells(self, plan: Plan, earlier: Iterable[PastCell]) -> list[str]:
        """The cells that carry out a plan. Raises `BadStep` if it cannot run."""

    def written(self, cell: str) -> str:
        """A cell as the model is shown it."""

    def show(self, outputs: Sequence[tuple[str, str]]) -> str:
        """The output of a plan, given the code and the output of each cell that printed."""

    def show_error(self, cell: str, error: str, line: int | None) -> str:
        """A cell's error, in terms of what the model wrote."""

    def advice_after(self, cells: Sequence[str]) -> str:
        """What a role must know before it plans in a kernel where others have run these cells."""


FORMATS: dict[str, Callable[[Toolbox], Format]] = {
    "code": lambda _: CodeFormat(),
    "json": lambda toolbox: StepFormat(JsonSyntax(toolbox), toolbox),
    "xml": lambda toolbox: StepFormat(XmlSyntax(), toolbox),
    "text": lambda toolbox: StepFormat(TextSyntax(toolbox), toolbox),
}
