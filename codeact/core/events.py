"""Typed records of what happened: the only thing that displays and saved runs read.

Saved runs hold these fields by name, so read records/format.py before you change one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal

from codeact.core.citations import Citation as Citation
from codeact.core.citations import FigureRows as FigureRows
from codeact.core.citations import FirstRows as FirstRows

# These two are defined apart, so that a sandbox can start before pydantic is imported.
from codeact.core.progress import Notice as Notice
from codeact.core.progress import Progress as Progress
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.sketch import Fitting, Sketch
from codeact.core.values import Value
from codeact.core.values.formats import Kind

if TYPE_CHECKING:
    from codeact.core.trails import Trail

Status = Literal["answered", "unanswerable", "ungrounded", "limit", "error"]
Basis = Literal["computed", "copied", "words", "outputs"]
"""How an answer came about. A replay gives a computed one's value, and for any other the cells'
fresh outputs."""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Usage:
    """What model calls cost. A token count is None, not zero, if it was not reported."""

    calls: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0

    def __add__(self, other: "Usage") -> "Usage":
        def total(first: int | None, second: int | None) -> int | None:
            return None if first is None or second is None else first + second

        return Usage(
            self.calls + other.calls,
            total(self.prompt_tokens, other.prompt_tokens),
            total(self.completion_tokens, other.completion_tokens),
        )


@dataclass(frozen=True)
class FileRead:
    name: str
    """The file's name in the sandbox's `data/`."""
    path: str | None
    """Where the file lay, or None for a stream."""
    sha256: str
    in_folder: bool
    """Whether the user named its folder."""

    @property
    def own_name(self) -> str:
        """What the user calls the file. In a replay, `name` is that of the file it stands for."""
        return PurePath(self.path or self.name).name


@dataclass(frozen=True)
class Member:
    """One of the files or sheets of a stacked table."""

    file: str
    sheet: str | None


@dataclass(frozen=True)
class TableRead:
    name: str
    file: str | None
    """The name of the table's file, or None for a stack, and for a DataFrame, which has a
    `sha256` of its own."""
    rows: int
    columns: dict[str, str]
    format: str
    sheet: str | None
    encoding: str | None
    delimiter: str | None
    header_lines: tuple[int, ...]
    date_order: str | None
    decimal: str | None
    last_dates: dict[str, date]
    notes: tuple[str, ...]
    sha256: str | None
    reading: ReadOptions | None = None
    """The reading options of a table that was added later with its own."""
    held: str = "pandas"
    """The name of the table's engine, unless it was a DataFrame."""
    source: str | None = None
    """The table's database, with no secret; or its own name or path on a cluster."""
    position: int | None = None
    """The table's index in what `load_all` returns for its file, if that holds several tables."""
    totals_of: str | None = None
    members: tuple[Member, ...] = ()
    fitting: Fitting = field(default_factory=Fitting)
    sketches: dict[str, Sketch] = field(default_factory=dict)

    @property
    def files(self) -> list[str]:
        """The names of the files that its rows come from."""
        return [self.file] if self.file else [*dict.fromkeys(one.file for one in self.members)]

    @property
    def is_sql(self) -> bool:
        """Whether cells reached it by SQL, and not as a DataFrame."""
        return self.held != TableRead.held

    @property
    def database(self) -> str | None:
        """The file, the name or the address of the database that the table lay in, if any."""
        return None if self.held == "spark" else self.source

    @property
    def is_relation(self) -> bool:
        """Whether cells reached it by SQL as a large file, and not in a database or a cluster."""
        return self.is_sql and not self.source


@dataclass(frozen=True)
class Loaded:
    """The data that the cells run on. It comes before the first question, and after each change."""

    files: tuple[FileRead, ...]
    tables: tuple[TableRead, ...]
    libraries: dict[str, str]
    reading: ReadOptions | None = None
    """The reading options, if the user has corrected those with which the run began."""
    is_reread: bool = False
    """Whether a correction has just changed the tables, so that earlier answers may not hold."""

    def files_of(self, table: TableRead) -> list[str]:
        """What the user calls the files that a table's rows come from."""
        wanted = set(table.files)
        return [file.own_name for file in self.files if file.name in wanted]


@dataclass(frozen=True)
class Replayed:
    """The run is a replay. It carries the run in which the code was written."""

    lines: tuple[str, ...]
    """The lines of that run's file, without its prompts, replies and pictures."""


@dataclass(frozen=True)
class DefinitionsFile:
    """The user's own file of definitions, a `codeact.md`, or the file of --describe."""

    kind: Literal["personal", "house", "describe"]
    path: str
    text: str


@dataclass(frozen=True)
class Started:
    """A question begins."""

    question: str
    model: str | None
    """The model's name, or None in a replay."""
    host: str | None
    """Where prompts go, or None for a model inside codeact."""
    sandbox: str
    private: bool
    strategy: str = "act"
    number: int = 0
    """The question's place in its conversation, from 1; or 0 if that is not recorded."""
    is_code: bool = False
    """Whether the question is a cell of the user's own, which no model answers."""
    keeps_changes: bool = False
    """Whether every change to a table outlives the question, as in runs of version 1."""
    day: date | None = None
    """When the question was asked. Runs of version 1 do not say."""
    definitions: tuple[DefinitionsFile, ...] = ()
    """The definitions under which the question was asked."""


@dataclass(frozen=True)
class Opened:
    """A part of a strategy's work begins. Events name it by `span`; 0 is the question itself."""

    span: int
    """The span's number within its question, from 1."""
    parent: int
    name: str
    kind: Literal["role", "node", "task"] = "role"
    """A node of a search tree, and a task of a graph, come `after` others of the same parent."""
    after: tuple[int, ...] = ()
    model: str | None = None
    """The span's model, if that is not the question's."""
    at: float = 0
    """Seconds since the question began."""


@dataclass(frozen=True)
class Closed:
    span: int
    seconds: float
    failed: bool = False


@dataclass(frozen=True)
class Noted:
    """What a span decided, or how it was scored. It may come after the span has closed."""

    span: int
    text: str


@dataclass(frozen=True)
class Prompted:
    """Exactly what was sent to the model."""

    messages: tuple[Message, ...]
    span: int = 0


@dataclass(frozen=True)
class Drafted:
    """The reply so far, while it streams in."""

    prose: str
    code: str
    span: int = 0


@dataclass(frozen=True)
class Replied:
    """The model's whole reply. `finish` says why it ended."""

    text: str
    usage: Usage
    finish: str = "stop"
    seconds: float = 0
    span: int = 0


@dataclass(frozen=True)
class Refused:
    """A reply of which nothing ran, and what the model was told of it."""

    problem: str
    cause: Literal["parse", "tool", "limit"]
    span: int = 0


@dataclass(frozen=True)
class Proposed:
    """A cell that waits for the user's word."""

    code: str
    preface: str
    number: int
    span: int = 0


@dataclass(frozen=True)
class Planned:
    """A cell that is about to run."""

    code: str
    preface: str
    number: int
    """The cell's place among its question's cells, from 1."""
    span: int = 0


@dataclass(frozen=True)
class Cell:
    """The cell that was last planned has run. A question runs one at a time."""

    code: str
    output: str
    error: str | None


@dataclass(frozen=True)
class ToolCall:
    tool: str
    given: list[Value]
    named: dict[str, Value]


@dataclass(frozen=True)
class Called:
    """What one of the user's own tools replied to the last cell."""

    call: ToolCall
    value: Value
    error: str | None


@dataclass(frozen=True)
class Drew:
    """A PNG picture from the last cell."""

    name: str
    base64: str
    caption: str = ""
    """What the picture shows, for a reader who cannot see it."""
    is_doubted: bool = False
    """Whether it shows values that are not from the tables."""


@dataclass(frozen=True)
class Reused:
    """A statement that ran in a failed cell, and that the last cell builds on."""

    cell: int
    """The failed cell's place among all the run's cells, from 1."""
    line: int
    code: str


@dataclass(frozen=True)
class Doubted:
    """What grounding or the checks told the model."""

    doubts: tuple[str, ...]
    sent_back: bool
    """Whether an answer was held back for it."""
    span: int = 0


@dataclass(frozen=True)
class Clarified:
    """A question that was put to the user within their own, and its reply."""

    question: str
    choices: tuple[str, ...]
    reply: str
    asker: Literal["model", "loader"] = "model"
    is_assumed: bool = False
    """Whether nobody replied, so that the reply is the first choice, if there is one."""


class ReadingDoubt(str):
    """A warning about how a file was read. Many answers may have it, so a display shows it once.

    A warning's class is its kind, by which code tells it from others. In JSON, in a saved run and
    on an `Answer` it is a plain string.
    """


class PromptCutShort(str):
    """A warning that the endpoint seems not to have read all of a prompt."""


@dataclass(frozen=True)
class Finished:
    """A question ends, with or without an answer."""

    status: Status
    text: str
    value: Value = None
    warnings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    seconds: float = 0
    citations: tuple[Citation, ...] = ()
    basis: Basis | None = None
    fixed: tuple[str, ...] = ()
    """Dates and other constants in the code, which may not fit newer data."""
    verified: bool | None = None
    """Whether a clean run on the same data gave the same; None if none was made."""
    abandoned: tuple[int, ...] = ()
    """The numbers of the cells on branches that the strategy left. Nothing rests on them."""
    repeatable: bool = True
    """False if the answer rests on work that running its successful cells would not repeat."""
    notes: tuple[str, ...] = ()
    """The settled changes in reading that moved the result, such as totals that are set aside."""
    kinds: dict[str, Kind] = field(default_factory=dict)
    """Which of the value's measures are shares, money or amounts. People see them formatted."""
    sandbox: str | None = None
    """The sandbox that took over, if the one that `Started` names could start no kernel."""


@dataclass(frozen=True)
class Commissioned:
    """The question is the topic of a report. It comes again each time that is resumed.

    This and the events below are a report's checkpoints: each holds all that its stage came to."""

    day: date
    max_revisions: int
    is_plain: bool
    """Whether the user, or the size of the model, has ruled out its code and prose."""
    doubts: tuple[str, ...] = ()
    """The warnings about the files that belong to no one finding."""


@dataclass(frozen=True)
class Outlined:
    title: str
    sections: tuple[str, ...]


@dataclass(frozen=True)
class Breakdown:
    """A question of so fixed a form that codeact writes its cell, and its sentences."""

    table: str
    statistic: Literal["count", "total", "average"]
    what: str
    """The statistic and its measure, in words."""
    measure: str = ""
    unit: str = ""
    by: str = ""
    """The column to group by, or "" for an overview of the whole table."""
    part: Literal["", "year", "month", "day", "weekday", "hour"] = ""
    """The part of the dates in `by` to group by."""
    grouping: str = ""
    """`by` and `part`, in words."""


@dataclass(frozen=True)
class Assigned:
    """A round of research begins."""

    questions: tuple[str, ...] = ()
    queries: tuple[str, ...] = ()
    breakdowns: tuple[Breakdown, ...] = ()


@dataclass(frozen=True)
class Found:
    """What one question about the data came to. Its cells began on the tables as they were read."""

    question: str
    title: str
    """The question as a reader may see it: a model wrote it, and may have put claims into it."""
    end: Finished
    cells: tuple[int, ...]
    evidence: dict[int, str]
    """For each cell, what it showed that comes from the tables."""
    constants: str = ""
    """The constants that steered the cells, such as a threshold."""
    breakdown: Breakdown | None = None


@dataclass(frozen=True)
class Page:
    title: str
    url: str
    content: str


@dataclass(frozen=True)
class Searched:
    query: str
    day: date
    pages: tuple[Page, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class Passage:
    kind: Literal["heading", "subheading", "paragraph", "bullet", "numbered", "chart", "table"]
    text: str
    """Plain text with **bold**, [cell 3] and [source 2]. A chart or a table has just one [cell]."""


@dataclass(frozen=True)
class Written:
    """A draft, as it stands after the check."""

    title: str
    passages: tuple[Passage, ...]
    removed: tuple[str, ...] = ()
    """Why the check took out each part that it did."""
    is_plain: bool = False
    """Whether codeact set the findings down itself, with no writer."""


@dataclass(frozen=True)
class Reviewed:
    """The reviewer's objections to a draft."""

    objections: tuple[str, ...]


@dataclass(frozen=True)
class Decided:
    """The editor's decision on a draft."""

    is_accepted: bool
    objections: tuple[str, ...] = ()


@dataclass(frozen=True)
class RowsNamed:
    """The little that a saved run keeps of the rows of the answer that is about to end."""

    figures: tuple[FigureRows, ...]


@dataclass(frozen=True)
class Traced:
    """The trails of the answer that is about to end, by the indexes of its citations."""

    trails: "Mapping[int, Trail]"


Fleeting = Drafted | Progress | Proposed | Traced
"""The events that are shown as they happen, and never saved."""
_OfTheModel = Prompted | Replied | Refused | Doubted | Clarified
_OfCells = Planned | Cell | Called | Drew | Reused
_OfSpans = Opened | Closed | Noted
_OfReports = Commissioned | Outlined | Assigned | Found | Searched | Written | Reviewed | Decided
_OfQuestions = Started | _OfSpans | _OfTheModel | _OfCells | RowsNamed | Finished
Event = Notice | Loaded | Replayed | _OfQuestions | _OfReports | Fleeting
Emit = Callable[[Event], None]


def to_each(listeners: Sequence[Emit]) -> Emit:
    """Return one listener that passes every event on to all of these."""

    def emit(event: Event) -> None:
        for listener in listeners:
            listener(event)

    return emit
