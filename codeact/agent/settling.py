"""Asks the user about the loader's open doubts, if they bear on an answer."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from codeact.agent.run.clarifying import MAX_CHOICES, Clarification, Clarifier
from codeact.agent.state import State
from codeact.core.errors import InputError
from codeact.core.events import Notice
from codeact.core.settings.read_options import ReadOptions
from codeact.review.checks.reading import OpenDoubt
from codeact.review.reviewer import Outcome

MAX_QUESTIONS = 3
"""The loader asks about this many doubts in one turn. The others stay warnings."""


@dataclass
class Settler:
    """Settles the doubts of one turn."""

    state: State
    clarifier: Clarifier
    journal: Path | None
    _asked: set[str] = field(default_factory=set)

    async def settled(self, outcome: Outcome) -> Outcome | None:
        """Return the outcome without the doubts that the user has dispelled.

        Returns None if a reply has changed the tables, so that the question must be answered anew.
        """
        state, doubts = self.state, outcome.reading.doubts
        if not (self.clarifier.clarify and self.journal):
            return outcome
        reading, still_open = state.settings.reading, []
        for doubt in doubts:
            if corrected := await self._reply_to(doubt, reading):
                reading = corrected
            else:
                still_open.append(doubt)
        if len(still_open) == len(doubts):
            return outcome
        try:
            if await state.reread(reading, self.journal, self.clarifier.emit, is_mid_turn=True):
                return None
        except InputError as error:
            self.clarifier.emit(Notice(f"The files stay as they were read. {error}"))
            return outcome
        return replace(outcome, reading=replace(outcome.reading, doubts=tuple(still_open)))

    async def _reply_to(self, doubt: OpenDoubt, reading: ReadOptions) -> ReadOptions | None:
        """Ask about a doubt, and return the reading with the user's choice, if they make one."""
        places = [origin.place for origin in doubt.table.origins if origin.place]
        choices = {choice.label: choice for choice in doubt.note.choices[:MAX_CHOICES]}
        may_ask = doubt.text not in self._asked and len(self._asked) < MAX_QUESTIONS
        if not (may_ask and places and choices):
            return None
        self._asked.add(doubt.text)
        question = f"{doubt.table.label}: {doubt.note.fact} Which is right?"
        clarified = await self.clarifier.ask(Clarification(question, (*choices,)), "loader")
        if clarified.is_assumed or not (choice := choices.get(clarified.reply)):
            return None
        for place in places:
            reading = reading.corrected(place, doubt.note.keywords(choice))
        return reading
