"""What a question comes to, read off its events."""

import functools
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from codeact.events import Cell, Citation, Event, Finished, Replied, Started, Status, Usage
from codeact.values import to_json, to_python


class Answer:
    """The answer to one question, with the work behind it. Printing it gives its text."""

    def __init__(self, events: Sequence[Event]) -> None:
        start = next((event for event in events if isinstance(event, Started)), None)
        end = next(event for event in reversed(events) if isinstance(event, Finished))
        self._value = end.value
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

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Answer(status={self.status!r}, text={self.text!r})"
