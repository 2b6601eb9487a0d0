"""A comparison's progress on stderr: a bar on a terminal, and a line at each tenth in a log."""

import datetime
import time
from typing import Self

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.text import Text

from codeact.apps.api.terminal import ErrorConsole
from codeact.core import events
from codeact.core.text import counted, printable
from codeact.workflows.compare.trials import Trial


class ProgressBar:
    """Counts the finished trials, and estimates the time that is left."""

    def __init__(self, total: int) -> None:
        self._console = ErrorConsole()
        self._bar = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
            disable=not self._console.is_interactive,
        )
        self._task = self._bar.add_task("", total=total)
        self._total, self._began = total, time.monotonic()
        self._done = self._reused = self._right = self._scored = 0

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_interactive:
            self._bar.stop()
        if self._reused:
            reused = counted(self._reused, "trial")
            self.say(f"Taken from the folder, and not asked again: {reused}.")

    def say(self, text: str, style: str = "dim") -> None:
        self._console.print(Text(printable(text), style), soft_wrap=True)

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.Notice):
            self.say(event.text)
        elif isinstance(event, events.Progress):
            share = f" {event.done / event.total:.0%}" if event.total else ""
            self._bar.update(self._task, description=printable(event.task) + share)

    def count(self, trial: Trial, is_reused: bool) -> None:
        self._done, self._reused = self._done + 1, self._reused + is_reused
        self._right += trial.right is True
        self._scored += trial.right is not None
        facts = [f"{self._right} of {self._scored} right"] if self._scored else []
        if (asked := self._done - self._reused) and self._done < self._total:
            left = (time.monotonic() - self._began) / asked * (self._total - self._done)
            facts.append(f"about {datetime.timedelta(seconds=round(left))} left")
        self._bar.update(self._task, completed=self._done, description=" · ".join(facts))
        is_tenth = self._done * 10 // self._total > (self._done - 1) * 10 // self._total
        if is_tenth and not is_reused and not self._console.is_interactive:
            self.say(" · ".join([f"{self._done}/{self._total}", *facts]))
