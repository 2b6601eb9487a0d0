"""A question's progress in its notebook cell, which then gives way to the answer.

Events come from other threads, which Jupyter may credit to any cell. So they only queue up, and
the thread that runs the cell does the showing, and the asking.
"""

import collections
import concurrent.futures
import contextlib
import functools
import time
import uuid
import warnings
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

from codeact.apps.api.answer import Answer, CellWriter
from codeact.apps.api.clarify import ask_to_choose
from codeact.apps.api.confirm import ask_in_a_notebook
from codeact.apps.api.jupyter.shell import current_shell, notes_bundle, say
from codeact.core.events import Event, Notice, Progress, Started
from codeact.core.threads import blocking
from codeact.records.transcript import Transcript
from codeact.render import captions
from codeact.render.html.card import answer_card, answer_text, progress_card

T = TypeVar("T")
_Prompt = tuple[Callable[[], str | None], concurrent.futures.Future[str | None]]
"""A function that asks the user something, and the reply that another thread waits for."""


class Live:
    """A listener that shows a conversation's questions in the notebook cells that ask them."""

    def __init__(self) -> None:
        self._events = collections.deque[Event]()
        self._prompts = collections.deque[_Prompt]()
        self._view = _View(is_introduced=False)
        self._seen_warnings = frozenset[str]()
        # The hub's client asks for widgets as it is imported, for a bar that is never shown.
        warnings.filterwarnings("ignore", "IProgress not found")

    def __call__(self, event: Event) -> None:
        self._events.append(event)

    def warn(self, texts: Sequence[str]) -> None:
        """Show the warnings of a result that is no answer, and so has no card."""
        if texts:
            say(*(f"Warning: {text}" for text in texts))

    def confirm(self, code: str) -> str | None:
        return self._asked(lambda: ask_in_a_notebook(code))

    def clarify(self, question: str, choices: Sequence[str]) -> str | None:
        def ask() -> str | None:
            with contextlib.suppress(EOFError, NotImplementedError):
                return ask_to_choose(question, choices, input)
            return None

        return self._asked(ask)

    def _asked(self, ask: Callable[[], str | None]) -> str | None:
        word = concurrent.futures.Future[str | None]()
        self._prompts.append((ask, word))
        return word.result()

    def watch(self, work: Coroutine[Any, Any, T]) -> T:
        """Run the work, and show its progress meanwhile. After an error, that stays in view."""
        self._view, has_failed = _View(self._view.is_introduced), True
        try:
            result = blocking(work, meanwhile=self._attend)
            has_failed = False
            return result
        finally:
            while self._prompts:
                self._prompts.popleft()[1].set_result(None)
            self._catch_up()
            self._view.end(keeps_work=has_failed)

    def present(self, transcript: Transcript, write_cell: CellWriter | None = None) -> Answer:
        """Show the answer where its progress was, and return it.

        It shows even if it is assigned or printed, or its warnings would go unseen. If the cell
        goes on to display the answer itself, this copy is withdrawn.
        """
        view, seen = self._view, self._seen_warnings
        self._seen_warnings |= captions.from_reading(transcript.end.warnings)
        notes = notes_bundle(view.notes)
        card = {
            "text/plain": answer_text(transcript, seen),
            "text/html": answer_card(transcript, seen),
        }
        view.show({kind: f"{notes[kind]}\n{card[kind]}".lstrip() for kind in card})
        withdraw = functools.partial(_withdraw, view.id, current_shell().execution_count, notes)
        return Answer(transcript, write_cell, seen, withdraw)

    def _catch_up(self) -> None:
        while self._events:
            self._view.add(self._events.popleft())

    def _attend(self) -> None:
        is_waiting = bool(self._prompts)  # This comes first, so that the cell is shown below.
        self._catch_up()
        self._view.paint()
        if is_waiting:
            ask, word = self._prompts[0]
            word.set_result(ask())
            self._prompts.popleft()


class _View:
    """One output of the running cell, which is updated in place."""

    def __init__(self, is_introduced: bool) -> None:
        self.is_introduced, self.id = is_introduced, uuid.uuid4().hex
        self.notes: list[str] = []
        self._transcript, self._began = Transcript(), time.monotonic()
        self._progress: Progress | None = None
        self._shown: dict[str, str] | None = None

    def add(self, event: Event) -> None:
        self._progress = event if isinstance(event, Progress) else None
        if isinstance(event, Notice):
            self.notes.append(event.text)
            return
        if isinstance(event, Started) and not self.is_introduced:
            self.notes.append(captions.introduction(event))
            self.is_introduced = True
        self._transcript.add(event)

    def paint(self) -> None:
        transcript, progress, share = self._transcript, self._progress, None
        if progress and progress.total:
            share = round(min(1, progress.done / progress.total), 2)
            doing = f"{progress.task}: {share:.0%}"
        elif progress:
            doing = progress.task
        else:
            doing = (
                (captions.activity(transcript) or "Checking") if transcript.started else "Starting"
            )
        status = f"{doing} · {time.monotonic() - self._began:.0f} s"
        self.show(progress_card(transcript, self.notes, status, share))

    def end(self, keeps_work: bool) -> None:
        """Take the progress away, and leave the notes. `keeps_work` leaves the cells too."""
        if keeps_work and (self._transcript.steps or self._transcript.pending):
            self.show(progress_card(self._transcript, self.notes, "", None))
        elif self._shown or self.notes:
            self.show(notes_bundle(self.notes))

    def show(self, bundle: dict[str, str]) -> None:
        if bundle != self._shown:
            is_update, self._shown = self._shown is not None, bundle
            transient = {"display_id": self.id}
            current_shell().display_pub.publish(bundle, transient=transient, update=is_update)


def _withdraw(display_id: str, execution_count: int, notes: dict[str, str]) -> None:
    """Replace an answer by its notes, if the cell that showed it is still running."""
    if (shell := current_shell()) and shell.execution_count == execution_count:
        shell.display_pub.publish(notes, transient={"display_id": display_id}, update=True)
