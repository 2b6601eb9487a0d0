"""What a replay gives: each answer, beside the saved one."""

import functools
from dataclasses import dataclass, field
from pathlib import Path

from codeact.core.events import Finished
from codeact.core.values.changes import Change, changes_between
from codeact.records import Transcript

_TRUSTED = ("answered", "unanswerable")


@dataclass(frozen=True)
class ReplayedAnswer:
    question: str
    transcript: Transcript
    before: Finished | None
    """The answer in the saved run, if that has one."""
    was_trusted: bool
    """Whether the question had a trusted answer when it was first asked."""

    @functools.cached_property
    def changes(self) -> list[Change]:
        """Every figure of the saved value and of this one, side by side."""
        end = self.transcript.end
        return changes_between(self.before.value if self.before else None, end.value, end.kinds)


@dataclass(frozen=True)
class ReplayResult:
    answers: list[ReplayedAnswer]
    transcript: Transcript
    """The last answer's transcript, or a whole report's."""
    path: Path | None = None
    """The replay's own run: the file that the user chose, or else the kept one."""
    written: list[Path] = field(default_factory=list)
    """The exports."""

    @property
    def is_whole(self) -> bool:
        """Whether the last answer can be trusted, and each other one that could be before."""
        owed = [answer.transcript for answer in self.answers if answer.was_trusted]
        return all(is_trusted(transcript.end) for transcript in (*owed, self.transcript))


def is_trusted(end: Finished) -> bool:
    return end.status in _TRUSTED
