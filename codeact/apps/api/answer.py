"""What a question comes to, read off its events."""

import functools
import weakref
from collections.abc import Callable, Container, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from codeact.core.errors import InputError
from codeact.core.events import Cell, Citation, Event, Finished, Replied, Started, Status, Usage
from codeact.core.values import to_json, to_python
from codeact.render.html import Card

STAND_INS: "weakref.WeakKeyDictionary[Answer, Callable[[], None]]" = weakref.WeakKeyDictionary()
"""How to withdraw the copy of an answer that took its progress's place in a notebook."""


class Answer:
    """The answer to one question, with the work behind it. Printing it gives its text."""

    def __init__(self, events: Sequence[Event]) -> None:
        start = next((event for event in events if isinstance(event, Started)), None)
        end = next(event for event in reversed(events) if isinstance(event, Finished))
        self._value = end.value
        self._card = Card(events)
        self._cell: Callable[[Container[str]], str] | None = None
        """Set by an `Analyst`, which knows the earlier questions and where the tables are from."""
        self.status: Status = end.status
        self.text: str = end.text
        self.cells: list[Cell] = [event for event in events if isinstance(event, Cell)]
        self.abandoned: list[int] = list(end.abandoned)
        self.citations: list[Citation] = list(end.citations)
        self.verified: bool | None = end.verified
        self.warnings: list[str] = list(end.warnings)
        self.files: list[Path] = [Path(name) for name in end.files]
        self.usage: Usage = sum((e.usage for e in events if isinstance(e, Replied)), Usage())
        self.model: str | None = start.model if start else None
        self.sandbox: str | None = start.sandbox if start else None
        self.seconds: float = end.seconds

    @functools.cached_property
    def value(self) -> Any:
        """What `final_answer` was given, with its type, or None."""
        return to_python(self._value)

    @property
    def code(self) -> str:
        """The cells that succeeded, in order, without those on branches that were left."""
        kept = (cell for number, cell in enumerate(self.cells, 1) if number not in self.abandoned)
        return "\n\n".join(cell.code for cell in kept if cell.error is None)

    @property
    def figures(self) -> list[Path]:
        """The pictures among `files`."""
        return [path for path in self.files if path.suffix in (".png", ".jpg", ".jpeg", ".svg")]

    def to_dict(self) -> dict[str, Any]:
        """The object that `codeact ask --json` prints."""
        return {
            "status": self.status,
            "answer": self.text,
            "value": to_json(self._value),
            "cells": [asdict(cell) for cell in self.cells],
            "abandoned": self.abandoned,
            "citations": [asdict(citation) for citation in self.citations],
            "verified": self.verified,
            "warnings": self.warnings,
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
        if not self._cell:
            raise InputError("This answer is from a saved run. `codeact.export` writes its code.")
        shell.set_next_input(self._cell(shell.user_ns))

    def _repr_html_(self) -> str:
        if withdraw := STAND_INS.pop(self, None):
            withdraw()
        return self._card.html()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Inside a list or a dict, it keeps to its one line."""
        printer.text(repr(self) if len(printer.stack) > 1 else self._card.text())

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Answer(status={self.status!r}, text={self.text!r})"
