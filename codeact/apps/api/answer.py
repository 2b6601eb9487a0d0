"""The result of one question, as Python programs and notebooks get it."""

import functools
from collections.abc import Callable, Collection, Container
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from codeact.core.errors import InputError, check_choice
from codeact.core.events import Cell, Citation, Status, Usage
from codeact.core.trails import Trail
from codeact.core.values import to_json, to_python
from codeact.records.transcript import Transcript
from codeact.render.figures import for_people

if TYPE_CHECKING:
    import pandas as pd

CellWriter = Callable[[Container[str]], str]
"""Returns an answer's code as a notebook cell, given the names that the notebook has."""


@dataclass(frozen=True)
class CitedFigure(Citation):
    """A figure of an answer with its source, and with its rows if they were traced."""

    trail: Trail | None = field(default=None, repr=False, compare=False)

    @property
    def rows(self) -> list[dict[str, Any]] | None:
        """For each table or file: its name, the count of its rows, and their first lines."""
        return self.trail.to_json() if self.trail else None

    @property
    def steps(self) -> str | None:
        """How the figure was computed, in plain words."""
        return self.trail.text if self.trail else None

    def to_frame(self, table: str | None = None) -> "pd.DataFrame":
        """Return the figure's rows, indexed by their line in the file. A join has several tables;
        the default is the first."""
        found = {rows.table.name: rows for rows in self.trail.rows} if self.trail else {}
        if not found:
            raise InputError(f"The rows behind {self.figure} were not traced. See its cell.")
        check_choice("table", table := table or next(iter(found)), found)
        return found[table].to_frame()

    def to_dict(self) -> dict[str, Any]:
        cited = {one.name: getattr(self, one.name) for one in fields(Citation)}
        return cited | {"steps": self.steps, "rows": self.rows}


class Answer:
    """The answer to one question, with the work behind it. Printing it gives its text."""

    def __init__(
        self,
        transcript: Transcript,
        write_cell: CellWriter | None = None,
        seen_warnings: Collection[str] = (),
        on_display: Callable[[], None] | None = None,
    ) -> None:
        """A display plays down `seen_warnings`, and calls `on_display` before it shows anything."""
        self._transcript, self._write_cell = transcript, write_cell
        self._seen_warnings, self._on_display = seen_warnings, on_display
        started, end = transcript.started, transcript.end
        self.status: Status = end.status
        self.text: str = end.text
        self.cells: list[Cell] = [cell.event for cell in transcript.cells]
        self.code: str = transcript.code
        """The cells that succeeded, in order, without those on branches that were left."""
        self.abandoned: list[int] = list(end.abandoned)
        trails = {at: trail for at, trail in transcript.trails.items() if trail.rows}
        self.citations: list[CitedFigure] = [
            CitedFigure(**vars(citation), trail=trails.get(at))
            for at, citation in enumerate(end.citations)
        ]
        self.verified: bool | None = end.verified
        self.warnings: list[str] = [str(warning) for warning in end.warnings]
        self.notes: list[str] = [*end.notes]
        """The changes made in reading that moved this result, such as totals that are set aside."""
        self.files: list[Path] = [Path(name) for name in end.files]
        self.usage: Usage = transcript.usage
        self.model: str | None = started.model if started else None
        self.sandbox: str | None = started.sandbox if started else None
        self.seconds: float = end.seconds

    @functools.cached_property
    def value(self) -> Any:
        """What `final_answer` was given, with its type, or None."""
        return to_python(self._transcript.end.value)

    @property
    def formatted(self) -> str:
        """The text as people are shown it, with shares, money and thousands formatted."""
        return for_people(self._transcript.end).text

    @property
    def figures(self) -> list[Path]:
        """The pictures among `files`."""
        return [path for path in self.files if path.suffix in (".png", ".jpg", ".jpeg", ".svg")]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `codeact ask --json` prints."""
        return {
            "status": self.status,
            "answer": self.text,
            "value": to_json(self._transcript.end.value),
            "cells": [asdict(cell) for cell in self.cells],
            "abandoned": self.abandoned,
            "citations": [citation.to_dict() for citation in self.citations],
            "verified": self.verified,
            "warnings": self.warnings,
            "notes": self.notes,
            "files": [str(path) for path in self.files],
            "usage": asdict(self.usage),
            "model": self.model,
            "sandbox": self.sandbox,
            "seconds": self.seconds,
        }

    def to_cell(self) -> None:
        """Put the code into a new cell of this notebook, without running it."""
        from IPython.core.getipython import get_ipython

        if not (shell := get_ipython()):
            raise InputError("to_cell needs a notebook or IPython. Here, use `.code`.")
        if not self._write_cell:
            raise InputError("This answer is from a saved run. `codeact.export` writes its code.")
        shell.set_next_input(self._write_cell(shell.user_ns))

    def _repr_html_(self) -> str:
        from codeact.render.html.card import answer_card  # Only notebooks need the templates.

        if self._on_display:
            self._on_display()
        return answer_card(self._transcript, self._seen_warnings)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Show the whole answer in IPython, but one line inside a list or a dict."""
        from codeact.render.html.card import answer_text

        is_nested = len(printer.stack) > 1
        printer.text(
            repr(self) if is_nested else answer_text(self._transcript, self._seen_warnings)
        )

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Answer(status={self.status!r}, text={self.text!r})"
