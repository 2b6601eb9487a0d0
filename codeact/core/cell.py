"""What a cell came to, as the sandbox reports it. Every field is bounded, since it is untrusted."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from codeact.core.events import Called, Finished, Started, ToolCall
from codeact.core.values import Value

MAX_FILES = 100
MAX_FILE_BYTES = 256 * 2**20
MAX_TEXT_CHARS = 10_000

Keeps = Literal["none", "marked", "all"]
"""Which changes to the tables outlive a question. Code marks one by calling `keep_table`."""


def kept_changes(started: Started, end: Finished) -> Keeps:
    """The one rule for live questions, reruns and exports: a failure changes no table, and the
    user's own cell needs no `keep_table`."""
    if started.keeps_changes:
        return "all"
    if end.status != "answered":
        return "none"
    return "all" if started.is_code else "marked"


class Ending(BaseModel, frozen=True):
    """A call of `final_answer` or `cannot_answer`."""

    status: Literal["answered", "unanswerable"]
    value: Value
    note: str = Field(max_length=MAX_TEXT_CHARS)
    line: int = 0


_Text = Annotated[str, Field(max_length=2000)]
_Texts = Annotated[list[_Text], Field(max_length=20, fail_fast=True)]


class Finding(BaseModel):
    """Something that pandas was seen to do. Every text in it may be a cell value."""

    kind: Literal[
        "matched",
        "dated",
        "unmatched",
        "unused",
        "empty",
        "unknown",
        "coerced",
        "unmapped",
        "ungrouped",
        "unjoined",
        "unfilled",
        "multiplied",
        "tie",
        "tie_first",
        "tie_last",
    ]
    line: int
    column: _Text = ""
    value: _Text = ""
    nearest: _Texts = []
    values: _Texts = []
    span: _Texts = []
    rows: int = 0
    total: int = 0
    fields: dict[_Text, _Texts] = Field({}, max_length=30)
    """The tied rows' labels, under "", and the distinct values of each of their columns."""


class Variable(BaseModel):
    kind: str = Field(max_length=100)
    shape: list[int] = Field(max_length=2)
    index: _Texts = []
    columns: _Texts = []
    """The first few column names. After a pivot, these are values from the data."""


class ChangedTable(BaseModel):
    """A table that questions no longer find as it was read. Its labels may be cell values."""

    name: _Text | None
    """None for a `df` that is none of the tables."""
    is_df: bool
    question: int
    """The number of the question, or cell of the user's own, that last changed it."""
    rows: int | None = None
    new_columns: _Texts = []
    dropped_columns: _Texts = []
    only_adds_columns: bool = False
    digest: int = 0
    """A hash of the cells, by which a restart knows that it has made the same table again."""


class TableReport(BaseModel):
    """The state of the tables once a question has ended."""

    changed: list[ChangedTable] = Field(max_length=1000, fail_fast=True)
    was_undone: bool
    """Whether the question made changes that did not stay."""


class Result(BaseModel):
    """What one cell came to."""

    id: int = 0
    output: str = Field("", max_length=MAX_TEXT_CHARS)
    outline: str = Field("", max_length=200)
    """The last expression's type and shape, with none of its values."""
    error: str | None = Field(None, max_length=MAX_TEXT_CHARS)
    error_kind: str | None = Field(None, max_length=200)
    """The exception's class, or None where the host itself worded the error."""
    error_line: int | None = None
    missing_module: str | None = Field(None, pattern=r"^[A-Za-z0-9_]{1,100}$")
    """The module that the cell failed to import, because the sandbox does not have it."""
    undone: list[_Text] = Field([], max_length=100, fail_fast=True)
    """The variables whose frames were put back, after a failed cell had changed them."""
    tables: TableReport | None = None
    ending: Ending | None = None
    reached: list[tuple[int, int]] = Field([], max_length=10_000, fail_fast=True)
    """The line and column of each top-level statement, and each block, that began to run."""
    printed: list[tuple[int, str]] = Field([], max_length=5000, fail_fast=True)
    """What Python printed of the output, in pieces, each with the line that printed it."""
    findings: list[Finding] = Field([], max_length=100, fail_fast=True)
    names: list[_Text] = Field([], max_length=100, fail_fast=True)
    """The variables that the cell made."""
    variables: dict[_Text, Variable] | None = Field(None, max_length=400, fail_fast=True)
    """An outline of each variable that cells have made."""
    threads: int = 0
    """How many threads the cell left running."""
    sizes: dict[_Text, Annotated[int, Field(ge=0)]] = Field(
        {}, max_length=MAX_FILES, fail_fast=True
    )
    files: dict[str, bytes] = Field({}, max_length=0, fail_fast=True)
    """The files' contents, which follow the reply's line as bytes of those sizes."""
    packed: int = 0
    """How many bytes of a large answer follow the files."""
    refused: _Texts = []
    """The names of files that stay in the sandbox: too large, too many, or not regular."""
    unfinished: list[str] = Field([], max_length=0, fail_fast=True)
    """The names of the files that a failed cell wrote. They may be cut short, so none is kept."""
    exit_status: int | None = None
    """The kernel's exit status, if it died."""
    spent: Literal["disk", "threads", "memory"] | None = None
    """What the cell has used up."""
    stopped: bool = False
    """Whether the cell was stopped by its time limit, or by the user."""
    restart: str | None = None
    """What became of the variables, if the sandbox was replaced. Only the host sets it."""
    call: ToolCall | None = None
    """A call of a host tool that the cell waits for. A line with one is not yet the result."""
    called: list[Called] = Field([], max_length=0, fail_fast=True)

    def withhold_files(self) -> None:
        """Drop the files of a failed cell, and say so in its output."""
        if self.sizes:
            self.unfinished, self.sizes, self.files = [*self.sizes], {}, {}
            remark = f"[a failed cell's files are not kept; write them again: {self.unfinished}"
            self.output = f"{self.output}\n{remark[:500]}]".lstrip()

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if sum(len(text) for _, text in self.printed) > MAX_TEXT_CHARS:
            raise ValueError("too much is printed")
        if sum(self.sizes.values()) > MAX_FILE_BYTES:
            raise ValueError("the files are too large")
        return self
