"""Where a comparison is kept. Each trial is a saved run, so a killed one goes on from its files."""

import contextlib
import fcntl
import hashlib
import itertools
import json
import re
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.events import Event, Replied
from codeact.kernel.output_files import OUT_DIR
from codeact.records import read_run

REPORTS = ("comparison.json", "comparison.csv", "trials.csv", "comparison.html")
_STATE = Path("runs", ".state")
"""It is locked by a running comparison, and holds its fingerprint until it is finished."""


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:12]


class Folder:
    def __init__(self, path: Path | None, plan: str) -> None:
        """With no path: the unfinished folder of the same `plan`, or else a new one."""
        self.path = path = path or _default(plan)
        taken = [name for name in REPORTS if (path / name).exists()]
        if taken and not (path / _STATE).exists():
            raise InputError(f"{path / taken[0]} is from no comparison. Choose another --out.")
        try:
            (path / _STATE).parent.mkdir(parents=True, exist_ok=True)
            self._state = (path / _STATE).open("a", encoding="utf-8")
            fcntl.flock(self._state, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another comparison is running in {path}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot write in {path} ({error.strerror}). Choose another --out."
            ) from error
        self._state.truncate(0)
        print(plan, file=self._state, flush=True)

    def run(self, question: str, plan_format: str, key: str) -> Path:
        name = re.sub(r"[^A-Za-z0-9-]+", "_", question)[:40].lstrip("-")
        return self.path / "runs" / f"{name}-{plan_format}-{key}.jsonl"

    def write(self, name: str, text: str) -> Path:
        """Whole or not at all."""
        path, draft = self.path / name, self.path / "runs" / f".{name}"
        try:
            draft.write_text(text, encoding="utf-8", errors="replace", newline="")
            return draft.replace(path)
        except OSError as error:
            raise InputError(f"Cannot write {path} ({error.strerror}).") from error

    def close(self, is_finished: bool) -> None:
        if is_finished:
            self._state.truncate(0)
        self._state.close()


def events_in(run: Path) -> list[Event]:
    """None if it is missing, or was cut off before its question."""
    with contextlib.suppress(InputError):
        return read_run(run).questions[0].events
    return []


def set_aside(run: Path) -> list[Event]:
    """The longest of a trial's unfinished starts. It stays until the trial is finished."""
    aside = run.with_suffix(".part")
    newer, older = events_in(run), events_in(aside)
    if _replies(newer) > _replies(older):
        run.replace(aside)
        return newer
    run.unlink(missing_ok=True)
    return older


def _replies(events: list[Event]) -> int:
    return sum(isinstance(event, Replied) for event in events)


def _default(plan: str) -> Path:
    for state in sorted(OUT_DIR.glob(f"comparison*/{_STATE}")):
        if state.read_bytes().strip() == plan.encode():
            return state.parent.parent
    names = itertools.chain(["comparison"], (f"comparison-{n}" for n in itertools.count(2)))
    return next(path for name in names if not (path := OUT_DIR / name).exists())
