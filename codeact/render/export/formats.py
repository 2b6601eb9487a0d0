"""The formats of an export. To add one, write its function and give it a line in `FORMATS`.

A function returns the file's content, with its `seal` somewhere that no reader minds, such as a
comment. By that seal a later export knows that nobody has edited the file.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from codeact.core.table.record import Table
from codeact.core.trails import Trail
from codeact.core.values.large import widened
from codeact.core.values.wire import Frame
from codeact.records import SavedRun
from codeact.render.code.notebook import notebook
from codeact.render.code.program import Program
from codeact.render.code.script import script
from codeact.render.document.blocks import Document
from codeact.render.document.markdown import markdown
from codeact.render.html.templates import html_page

MAX_SHEET_ROWS = 1_048_575
"""The rows that a spreadsheet has below a header."""


@dataclass(frozen=True)
class Data:
    """What an export may know of a run's data, which the run itself does not hold."""

    tables: Mapping[str, Table] = field(default_factory=dict)
    outdated: int = 0
    """How many of the first questions were asked of other data than these tables."""
    frames: Mapping[str, Path] = field(default_factory=dict)
    """The Arrow files of the tables that came from no file."""
    trails: Mapping[int, Mapping[int, Trail]] = field(default_factory=dict)
    """The figures' trails, by a question's number and then by a citation's index."""
    whole: Mapping[str, Frame] = field(default_factory=dict)
    """The large tables among the answers, with all their rows, by their digests."""

    def all_rows(self, frame: Frame) -> Frame:
        """Return a table of an answer with as many rows as are known, and fit on a sheet."""
        held = self.whole.get(frame.whole.digest) if frame.whole else None
        wide = widened(held, MAX_SHEET_ROWS)
        return wide if isinstance(wide, Frame) else frame


@dataclass(frozen=True)
class DocumentFormat:
    """A format for reading. It serves runs and reports alike."""

    write: Callable[[Document, str], str | bytes]


@dataclass(frozen=True)
class ProgramFormat:
    """A format that runs the cells again."""

    write: Callable[[Program, str], str | bytes]


@dataclass(frozen=True)
class RunFormat:
    """A format that is made from the saved run itself."""

    write: Callable[[SavedRun, Data, str], str | bytes]


def _word(document: Document, seal: str) -> bytes:
    from codeact.render.document.word import word  # python-docx is slow to import.

    return word(document, seal)


def _workbook(run: SavedRun, data: Data, seal: str) -> bytes:
    from codeact.render.workbook import workbook  # It imports pandas and XlsxWriter.

    return workbook(run, data.trails, data.all_rows, seal)


def _clean_workbook(run: SavedRun, data: Data, seal: str) -> bytes:
    from codeact.render.workbook.answers import answers_workbook

    return answers_workbook(run.questions, data.all_rows, seal)


FORMATS: dict[str, DocumentFormat | ProgramFormat | RunFormat] = {
    ".ipynb": ProgramFormat(notebook),
    ".py": ProgramFormat(script),
    ".md": DocumentFormat(markdown),
    ".html": DocumentFormat(html_page),
    ".docx": DocumentFormat(_word),
    ".xlsx": RunFormat(_workbook),
    ".jsonl": RunFormat(lambda run, data, seal: run.path.read_bytes()),
}
DOCUMENTS = {suffix: kind for suffix, kind in FORMATS.items() if isinstance(kind, DocumentFormat)}
CLEAN: dict[str, DocumentFormat | RunFormat] = {**DOCUMENTS, ".xlsx": RunFormat(_clean_workbook)}
"""The formats that have a clean copy."""


def either(suffixes: Iterable[str]) -> str:
    """Return the suffixes as a message lists them: `.md, .html or .docx`."""
    *others, last = suffixes
    return f"{', '.join(others)} or {last}"
