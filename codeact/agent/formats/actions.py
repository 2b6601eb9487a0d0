"""What a model's reply asks for. Every plan format parses to one of these."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Code:
    """A cell to run, and the words that came before it."""

    code: str
    preface: str = ""
    has_more: bool = False
    """Whether a further plan followed, which does not run."""

    @property
    def text(self) -> str:
        """The code as the model should have written it, for the history."""
        return f"<execute_python>\n{self.code}\n</execute_python>"


@dataclass(frozen=True)
class Query(Code):
    """A query in SQL, with the cell that runs it."""

    query: str = ""

    @property
    def text(self) -> str:
        return f"```sql\n{self.query}\n```"


class Bare(str):
    """A value that was written without quotes, so that only its place tells its type."""

    items: Any = None
    """The value as a list or a mapping, if it can be read as one."""
    is_compound = False
    """Whether the value must be read so: it is in brackets, or holds only references."""


@dataclass(frozen=True)
class Step:
    """A call of one tool, as it was written."""

    number: int
    tool: str
    named: dict[str, Any] = field(default_factory=dict)
    given: tuple[Any, ...] = ()
    """The arguments that have no names."""
    description: str = ""


@dataclass(frozen=True)
class Steps:
    """A plan of tool calls, each of which becomes a cell."""

    steps: tuple[Step, ...]
    text: str
    preface: str = ""
    has_more: bool = False


@dataclass(frozen=True)
class Prose:
    """An answer in words."""

    text: str


@dataclass(frozen=True)
class Unusable:
    """A reply that is neither a whole plan nor an answer."""

    problem: str
    cause: Literal["parse", "tool", "limit"] = "parse"
    text: str = ""
    """What the model must see again, to mend it."""


PastCell = tuple[str, bool, bool]
"""An earlier cell's code, whether it failed, and whether it ran for the open question."""
Plan = Code | Steps
Action = Plan | Prose | Unusable
