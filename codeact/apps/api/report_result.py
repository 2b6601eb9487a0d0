"""The report that `codeact.report` returns, and its delivery to files and to Google Docs."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from codeact.apps.api.answer import Answer
from codeact.core.errors import CodeactError, InputError
from codeact.core.events import Cell, Page, Usage
from codeact.records import ReportState, Transcript
from codeact.render.clean import clean_copy
from codeact.render.document.markdown import markdown
from codeact.render.document.text import plain_text
from codeact.render.export import rendered
from codeact.render.export.formats import DOCUMENTS
from codeact.render.export.report import report_document
from codeact.render.sealing import write_export
from codeact.workflows.report.job import ReportJob
from codeact.workflows.report.request import AnyPath, document_path


class Report:
    """A report, with what it rests on. Printing it gives its text."""

    def __init__(self, state: ReportState, transcript: Transcript, clean: bool = False) -> None:
        answer = Answer(transcript)
        self._document, self._answer = report_document(state, clean), answer
        self._events = [event for one in state.transcripts for event in one.events]
        self.status: str = "limit" if state.reservation else "answered"
        self.title: str = self._document.title
        self.text: str = plain_text(self._document)
        self.accepted: bool | None = state.is_accepted
        self.objections: list[str] = [*state.objections]
        self.revisions: int = state.revisions
        self.cells: dict[int, Cell] = {
            cell.number: cell.event for finding in state.cited_findings for cell in finding.cells
        }
        self.sources: list[Page] = [state.sources[n].page for n in state.cited_sources]
        self.warnings: list[str] = [*answer.warnings]
        self.files: list[Path] = []
        self.url: str | None = None
        self.usage: Usage = answer.usage
        self.model: str | None = answer.model
        self.sandbox: str | None = answer.sandbox if state.loaded.tables else None
        self.seconds: float = answer.seconds

    def save(self, out: AnyPath, *, force: bool = False, clean: bool = False) -> Path:
        """Write the report in the format that `out` ends in, and return the file's path."""
        for line in self._write(path := document_path(out), force, clean):
            warnings.warn(line, stacklevel=2)
        return path

    def _write(self, path: Path, force: bool, clean: bool = False) -> list[str]:
        """Write the report, and return a line on where an earlier one was kept, if one was."""
        write = DOCUMENTS[path.suffix.lower()].write
        document = clean_copy(self._document) if clean else self._document
        return write_export(path, lambda seal: write(document, seal), self._events, force)

    def _deliver(self, job: ReportJob) -> list[CodeactError]:
        """Write the job's files and upload it. Return the failures, which stop nothing else."""
        failures: list[CodeactError] = []
        for out in job.outs:
            try:
                for line in self._write(out, job.request.force):
                    job.say(line)
                self.files.append(out)
            except InputError as failure:
                failures.append(failure)
        try:
            if job.drive:
                self.url = job.drive.upload(self.title, rendered(self._document, ".docx"))
        except CodeactError as failure:
            failures.append(failure)
        self.warnings += map(str, failures)
        return failures

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `codeact report --json` prints."""
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return public | {
            "cells": [{"number": number, **asdict(cell)} for number, cell in self.cells.items()],
            "sources": [*map(asdict, self.sources)],
            "files": [*map(str, self.files)],
            "usage": asdict(self.usage),
        }

    def _repr_markdown_(self) -> str:
        return markdown(self._document)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Report(status={self.status!r}, title={self.title!r})"


class DeliveryError(CodeactError):
    """A report is finished, but a file or the upload failed. `report` holds it all the same."""

    report: Report
