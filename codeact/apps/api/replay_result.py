"""The result of a replay, as Python programs and notebooks get it."""

from pathlib import Path
from typing import Any

from codeact.apps.api.answer import Answer
from codeact.core.values.changes import Change
from codeact.workflows.replay import ReplayedAnswer, ReplayResult

_KEYS = ("status", "answer", "value", "warnings", "files")


class NewAnswer(Answer):
    """One question's answer in a replay."""

    def __init__(self, replayed: ReplayedAnswer) -> None:
        super().__init__(replayed.transcript)
        self.question: str = replayed.question
        self.changes: list[Change] = [one for one in replayed.changes if one.is_changed]
        """The figures that differ from those of the saved run."""


class Replay(Answer):
    """A replay's last answer, with all of them in `answers`."""

    def __init__(self, result: ReplayResult) -> None:
        super().__init__(result.transcript)
        self.answers: list[NewAnswer] = [*map(NewAnswer, result.answers)]
        self.is_whole: bool = result.is_whole
        """Whether every answer that could be trusted in the saved run still can be."""
        self.exports: list[Path] = result.written

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `codeact replay --json` prints."""
        return super().to_dict() | {"answers": [*map(_entry, self.answers)]}


def _entry(answer: NewAnswer) -> dict[str, Any]:
    whole = answer.to_dict()
    changes = [{"label": c.label, "before": c.before, "now": c.now} for c in answer.changes]
    return {"question": answer.question, **{key: whole[key] for key in _KEYS}, "changes": changes}
