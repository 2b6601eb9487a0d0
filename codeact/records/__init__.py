"""Saved runs: JSON lines, written as the run goes, so that a crash keeps what was done."""

from codeact.records.read import SavedRun, read_run
from codeact.records.recipe import (
    Question,
    Step,
    calls_in,
    later_tables,
    questions_in,
    recorded_line,
)
from codeact.records.record import Record
from codeact.records.report_state import Finding, ReportState
from codeact.records.transcript import Transcript
from codeact.records.write import RunWriter

__all__ = [
    "Finding",
    "Question",
    "Record",
    "ReportState",
    "RunWriter",
    "SavedRun",
    "Step",
    "Transcript",
    "calls_in",
    "later_tables",
    "questions_in",
    "read_run",
    "recorded_line",
]
