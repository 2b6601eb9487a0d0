"""A comparison's folder. Each trial is a saved run, so a killed comparison goes on from there."""

import contextlib
import itertools
import json
import re
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.events import Event, Replied
from codeact.core.files import cannot_write, write_keeping_earlier, write_whole
from codeact.kernel.output_files import OUT_DIR
from codeact.records import read_run

REPORTS = ("comparison.json", "comparison.csv", "trials.csv", "comparison.html")
_VERSION = version("codeact")
_STATE = Path("runs", ".state")
"""A running comparison locks this file, which holds its plan's key until it is finished."""


class Folder:
    def __init__(self, path: Path | None, plan: str) -> None:
        """Lock the folder. The default is the unfinished one with this plan, or a new one."""
        import fcntl  # Windows has none, and must still be able to show the help.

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

    def run_path(self, question: str, plan_format: str, key: str, stamp: str) -> Path:
        """Return a trial's file. The first stamp gets the plain name, and any other its own."""
        name = re.sub(r"[^A-Za-z0-9-]+", "_", question)[:40].lstrip("-")
        run = self.path / "runs" / f"{name}-{plan_format}-{key}.jsonl"
        return run if _read_stamp(run)[0] in ("", stamp) else run.with_stem(f"{run.stem}-{stamp}")

    def stamp(self, run: Path, stamp: str, is_reused: bool) -> bool:
        """Note a trial's stamp beside it, and return whether another version of codeact ran it."""
        ran_by = _read_stamp(run)[1] if is_reused else _VERSION
        self.write(f"runs/{run.stem}.stamp", f"{stamp} {ran_by}")
        return ran_by != _VERSION

    def write(self, name: str, text: str) -> Path:
        try:
            write_whole(self.path / name, text.encode(errors="replace"))
        except OSError as error:
            raise cannot_write(self.path / name, error) from error
        return self.path / name

    def write_reports(self, texts: Sequence[str], say: Callable[[str], None]) -> list[Path]:
        """Write `REPORTS`. Earlier ones stay beside them if they cover a trial that these lack."""
        summary, copies = self.path / REPORTS[0], []
        loses_trials = summary.exists() and not _covers(texts[0], summary)
        for name, text in zip(REPORTS, texts, strict=True):
            if not (loses_trials and (path := self.path / name).exists()):
                self.write(name, text)
                continue
            try:
                copies.append(write_keeping_earlier(path, text.encode(errors="replace")).name)
            except OSError as error:
                raise cannot_write(path, error) from error
        if copies:
            say(f"The earlier comparison in {self.path} is kept as {', '.join(copies)}.")
        return [self.path / name for name in REPORTS]

    def close(self, is_finished: bool) -> None:
        if is_finished:
            self._state.truncate(0)
        self._state.close()


def events_in(run: Path) -> list[Event]:
    """Return a run's events, or none if it is missing or was cut off before its question."""
    with contextlib.suppress(InputError):
        return read_run(run).questions[0].events
    return []


def set_aside(run: Path) -> list[Event]:
    """Return the longest unfinished start of a trial, and keep it until the trial is finished."""
    aside = run.with_suffix(".part")
    newer, older = events_in(run), events_in(aside)
    if _replies(newer) > _replies(older):
        run.replace(aside)
        return newer
    run.unlink(missing_ok=True)
    return older


def _covers(summary: str, earlier: Path) -> bool:
    """Whether a summary names every trial's run that the earlier one does."""
    try:
        new, old = (
            {t["run"] for t in json.loads(s)["trials"]} for s in (summary, earlier.read_bytes())
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return all(run in new for run in old if run)


def _read_stamp(run: Path) -> tuple[str, str]:
    """Return a trial's stamp and its version of codeact. The first release wrote neither."""
    path = run.with_suffix(".stamp")
    stamp, _, ran_by = (path.read_text(errors="replace") if path.exists() else "").partition(" ")
    return stamp, ran_by


def _replies(events: list[Event]) -> int:
    return sum(isinstance(event, Replied) for event in events)


def _default(plan: str) -> Path:
    for state in sorted(OUT_DIR.glob(f"comparison*/{_STATE}")):
        if state.read_bytes().strip() == plan.encode():
            return state.parent.parent
    names = itertools.chain(["comparison"], (f"comparison-{n}" for n in itertools.count(2)))
    return next(path for name in names if not (path := OUT_DIR / name).exists())
