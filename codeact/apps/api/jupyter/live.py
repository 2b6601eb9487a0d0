"""A question's progress in its notebook cell, which then gives way to the answer.

Events come from other threads, which Jupyter may credit to any cell. So they only queue up, and
the thread that runs the cell does the showing, and the asking for --confirm.
"""

import collections
import concurrent.futures
import time
import uuid
import warnings
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

from codeact.apps.api.answer import STAND_INS, Answer
from codeact.apps.api.confirm import ask_in_a_notebook
from codeact.apps.api.jupyter.shell import current_shell, notes_bundle, say
from codeact.core.events import (
    Cell,
    Closed,
    Drafted,
    Event,
    Loaded,
    Notice,
    Planned,
    Progress,
    Prompted,
    Proposed,
    Replied,
    Started,
)
from codeact.core.text import printable
from codeact.core.threads import blocking
from codeact.models.model import describe_model
from codeact.render.html import Card, render

T = TypeVar("T")

LAST_STEPS = 4
MAX_NAMED = 4


class Live:
    def __init__(self) -> None:
        self._events = collections.deque[Event]()
        self._proposals = collections.deque[tuple[str, concurrent.futures.Future[str | None]]]()
        self._is_introduced = False
        self._notes: tuple[str, ...] = ()
        self._told = frozenset[str]()
        # The hub's client asks for widgets as it is imported, for a bar that is never shown.
        warnings.filterwarnings("ignore", "IProgress not found")

    def __call__(self, event: Event) -> None:
        if isinstance(event, Loaded):
            self._notes = tuple(f": {note}" for table in event.tables for note in table.notes)
        self._events.append(event)

    def warn(self, texts: Sequence[str]) -> None:
        """For a result that is no answer, and so has no card."""
        if texts:
            say(*(f"Warning: {text}" for text in texts))

    def confirm(self, code: str) -> str | None:
        word = concurrent.futures.Future[str | None]()
        self._proposals.append((code, word))
        return word.result()

    def watch(self, work: Coroutine[Any, Any, T]) -> T:
        view = _View(self._is_introduced)
        try:
            result = blocking(work, meanwhile=lambda: self._attend(view))
        except BaseException:
            self._catch_up(view)
            view.leave_the_work()
            raise
        finally:
            while self._proposals:
                self._proposals.popleft()[1].set_result(None)
            self._catch_up(view)
            self._is_introduced = view.is_introduced
        if isinstance(result, Answer):
            result._card.told = self._told
            self._told |= {one for one in result.warnings if one.endswith(self._notes)}
        view.end(result if isinstance(result, Answer) else None)
        return result

    def _catch_up(self, view: "_View") -> None:
        while self._events:
            view.add(self._events.popleft())

    def _attend(self, view: "_View") -> None:
        is_waiting = bool(self._proposals)  # before catching up, so that its cell is shown
        self._catch_up(view)
        view.paint()
        if is_waiting:
            code, word = self._proposals[0]
            word.set_result(ask_in_a_notebook(code))
            self._proposals.popleft()


class _View:
    """One output of the running cell."""

    def __init__(self, is_introduced: bool) -> None:
        self.is_introduced = is_introduced
        self._shell, self._id, self._began = current_shell(), uuid.uuid4().hex, time.monotonic()
        self._card = Card()
        self._notes: list[str] = []
        self._thinking: dict[int, Drafted | None] = {}
        self._doing: str | None = None
        self._progress: Progress | None = None
        self._shown: dict[str, str] | None = None

    def add(self, event: Event) -> None:
        self._progress = event if isinstance(event, Progress) else None
        match event:
            case Notice():
                self._notes.append(event.text)
                return
            case Started() if not self.is_introduced:
                self._notes.append(_introduction(event))
                self.is_introduced = True
            case Prompted():
                self._thinking[event.span] = None
            case Drafted():
                self._thinking[event.span] = event if event.prose or event.code else None
            case Replied() | Closed():
                self._thinking.pop(event.span, None)
            case Proposed():
                self._doing = f"Cell {event.number} waits for your word"
            case Planned():
                self._doing = f"Running cell {event.number}"
            case Cell():
                self._doing = None
        self._card.add(event)

    def paint(self) -> None:
        share, seconds = None, time.monotonic() - self._began
        if self._progress and self._progress.total:
            share = round(min(1, self._progress.done / self._progress.total), 2)
        status = f"{self._status()}{'' if share is None else f': {share:.0%}'} · {seconds:.0f} s"
        # A draft shows only while it is the one thing under way: several would flicker.
        drafts = [*self._thinking.values()]
        self._show_work(status, share, drafts[0] if len(drafts) == 1 else None)

    def leave_the_work(self) -> None:
        """After an error or an interrupt, it shows how far the question got."""
        if self._card.steps:
            self._show_work("", None, None)
        else:
            self.end(None)

    def end(self, answer: Answer | None) -> None:
        """The answer shows even if it is assigned or printed, or its warnings would go unseen. If
        this cell goes on to display it, it is taken from here."""
        shell, name, count = self._shell, self._id, self._shell.execution_count
        notes = notes_bundle(self._notes)
        if answer is None:
            if self._shown:
                self._show(notes)
            elif self._notes:
                say(*self._notes)
            return

        def withdraw() -> None:
            if shell.execution_count == count:
                shell.display_pub.publish(notes, transient={"display_id": name}, update=True)

        whole = {"text/plain": answer._card.text(), "text/html": answer._card.html()}
        self._show({kind: f"{notes[kind]}\n{whole[kind]}".lstrip() for kind in whole})
        STAND_INS[answer] = withdraw

    def _status(self) -> str:
        if self._progress:
            return self._progress.task
        if not self._card.started:
            return "Starting"
        roles = [*filter(None, map(self._card.role, self._thinking))]
        more = f" and {len(roles) - MAX_NAMED} more" * (len(roles) > MAX_NAMED)
        verb = "Writing" if any(self._thinking.values()) else "Thinking"
        thinking = f"{verb}: {', '.join(roles[:MAX_NAMED])}{more}" if roles else verb
        parts = (self._doing, thinking if self._thinking else None)
        return " · ".join(filter(None, parts)) or "Checking"

    def _show_work(self, status: str, share: float | None, draft: Drafted | None) -> None:
        steps = self._card.steps[-LAST_STEPS:]
        html = render(
            "progress",
            notes=self._notes,
            earlier=len(self._card.steps) - len(steps),
            steps=steps,
            draft=draft,
            status=status,
            share=share,
        )
        lines = [*self._notes, *(step.code or step.text for step in steps), status]
        self._show({"text/plain": printable("\n".join(lines)), "text/html": html})

    def _show(self, bundle: dict[str, str]) -> None:
        if bundle != self._shown:
            is_update, self._shown = self._shown is not None, bundle
            transient = {"display_id": self._id}
            self._shell.display_pub.publish(bundle, transient=transient, update=is_update)


def _introduction(event: Started) -> str:
    model = describe_model(str(event.model), event.host, event.private)
    how = f" · strategy: {event.strategy}" * (event.strategy != "act")
    return f"Model: {model} · sandbox: {event.sandbox}{how}"
