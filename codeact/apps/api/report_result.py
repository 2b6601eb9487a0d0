"""What `codeact.report` returns."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from codeact.apps.api.answer import Answer
from codeact.core.errors import InputError
from codeact.core.events import Cell, Page, Usage
from codeact.records import Dossier
from codeact.render.document.markdown import markdown
from codeact.render.document.text import plain_text
from codeact.render.export import DOCUMENTS, rendered
from codeact.render.export.report import report_in
from codeact.render.export.sealing import write


class Report:
    """A report, with what it rests on. Printing it gives its text."""

    def __init__(self, dossier: Dossier, answer: Answer) -> None:
        self._document, self._answer = report_in(dossier), answer
        self.status: str = "limit" if dossier.reservation else "answered"
        self.title: str = self._document.title
        self.text: str = plain_text(self._document)
        self.accepted: bool | None = dossier.is_accepted
        self.objections: list[str] = [*dossier.objections]
        self.revisions: int = dossier.revisions
        self.cells: dict[int, Cell] = {
            ran.number: ran.cell for finding in dossier.cited_findings for ran in finding.cells
        }
        self.sources: list[Page] = [dossier.sources[n].page for n in dossier.cited_sources]
        self.warnings: list[str] = [*answer.warnings]
        self.files: list[Path] = []
        self.url: str | None = None
        self.usage: Usage = answer.usage
        self.model: str | None = answer.model
        self.sandbox: str | None = answer.sandbox if dossier.loaded.tables else None
        self.seconds: float = answer.seconds

    def save(self, out: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write it as .md, .html or .docx."""
        path = document_path(out)
        write(path, rendered(self._document, path.suffix.lower()), force)
        return path

    def to_dict(self) -> dict[str, Any]:
        """The object that `codeact report --json` prints."""
        return {
            "status": self.status,
            "title": self.title,
            "text": self.text,
            "accepted": self.accepted,
            "objections": self.objections,
            "revisions": self.revisions,
            "cells": [{"number": number, **asdict(cell)} for number, cell in self.cells.items()],
            "sources": [*map(asdict, self.sources)],
            "warnings": self.warnings,
            "files": [*map(str, self.files)],
            "url": self.url,
            "usage": asdict(self.usage),
            "model": self.model,
            "sandbox": self.sandbox,
            "seconds": self.seconds,
        }

    def _repr_markdown_(self) -> str:
        return markdown(self._document)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Report(status={self.status!r}, title={self.title!r})"


def document_path(out: str | os.PathLike[str]) -> Path:
    path = Path(os.path.expanduser(out))  # noqa: PTH111
    if path.suffix.lower() not in DOCUMENTS:
        raise InputError(f"A report is written as .md, .html or .docx, and {path} is none of them.")
    return path
