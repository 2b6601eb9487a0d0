"""The formats of an export. To add one, write its function and give it a line in `FORMATS`.

A function returns the file's content, with its `seal` somewhere that no reader minds, such as a
comment. By that seal a later export knows that nobody has edited the file.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from codeact.records import SavedRun
from codeact.render.code.notebook import notebook
from codeact.render.code.program import Program
from codeact.render.code.script import script
from codeact.render.document.blocks import Document
from codeact.render.document.markdown import markdown
from codeact.render.html.templates import html_page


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

    write: Callable[[SavedRun, str], str | bytes]


def _word(document: Document, seal: str) -> bytes:
    from codeact.render.document.word import word  # python-docx is slow to import.

    return word(document, seal)


FORMATS: dict[str, DocumentFormat | ProgramFormat | RunFormat] = {
    ".ipynb": ProgramFormat(notebook),
    ".py": ProgramFormat(script),
    ".md": DocumentFormat(markdown),
    ".html": DocumentFormat(html_page),
    ".docx": DocumentFormat(_word),
    ".jsonl": RunFormat(lambda run, seal: run.path.read_bytes()),
}
DOCUMENTS = {suffix: kind for suffix, kind in FORMATS.items() if isinstance(kind, DocumentFormat)}


def either(suffixes: Iterable[str]) -> str:
    """Return the suffixes as a message lists them: `.md, .html or .docx`."""
    *others, last = suffixes
    return f"{', '.join(others)} or {last}"
