"""The help for one question: what the model is shown, and what its code is held against."""

import ast
from collections.abc import Mapping, Sequence

from codeact import prompts
from codeact.actions import Code
from codeact.events import Message
from codeact.guidance.columns import Column, literal
from codeact.guidance.examples import Example, examples_for, refusal
from codeact.guidance.fit import Fit
from codeact.guidance.intent import intent_of
from codeact.guidance.links import Links, with_mention
from codeact.guidance.picks import Pick
from codeact.guidance.repair import mend
from codeact.guidance.slots import Slots
from codeact.syntax import parsed

EXAMPLES = 3
OPENING = Code("\0").text.partition("\0")[0]
MAX_MISFIT = 1.5
MAX_UNKNOWN_WORDS = 2
UNLIKE = "The question is unlike the worked examples, and a small model often errs on such."


class Lesson:
    def __init__(self, links: Links, handles: Mapping[str, str], is_loose: bool = False) -> None:
        """A loose question leans on earlier ones, so its own words do not say all."""
        self._handles, self._is_loose = handles, is_loose
        self._lacking: str | None = None
        """What the question asks about, and the model finds no column for."""
        self._use(links)

    def _use(self, links: Links) -> None:
        self.links, self.intent = links, intent_of(links)
        slots = Slots(links, self.intent, self._handles)
        self._examples = examples_for(self.intent.cues, slots, EXAMPLES)

    def pick(self) -> Pick | None:
        """What to ask the model first, if the question turns on a word that names no column."""
        for role, span in self.intent.unheard.items():
            columns = [c for c in self.links.columns if (c.kind == "number") == (role == "measure")]
            columns = [c for c in columns if not c.is_key or role == "subject"]
            if columns and not self._is_loose and not self._lacking:
                return Pick(self.links.sentence.said(span), columns)
        return None

    def picked(self, pick: Pick, reply: str) -> Column | None:
        span = next(iter(self.intent.unheard.values()))
        if column := pick.read(reply):
            self._use(with_mention(self.links, span, column))
        else:
            self._lacking = pick.word
        return column

    def shown(self, count: int = EXAMPLES) -> list[Message]:
        """As turns before the question, with the likest last."""
        examples: list[Example] = self._examples[:count][::-1]
        if self._lacking or any(condition.is_outside for condition in self.links.conditions):
            examples = [*examples[1:], refusal(self.links, self._lacking)]
        turns = ((example.question, Code(example.code).text) for example in examples)
        return [m for q, code in turns for m in (Message("user", q), Message("assistant", code))]

    def again(self, faults: Sequence[str]) -> str:
        """What follows the question at a further attempt."""
        links, said = self.links, self.links.sentence.said
        meant = [(c.said, c.code("df")) for c in links.conditions]
        meant += [(said(m.span), f"df[{literal(m.column.name)}]") for m in links.mentions]
        lines = [prompts.macro("guidance", "means", words=w, code=code) for w, code in meant]
        return "\n".join(dict.fromkeys([*lines, *faults]))

    def mend(self, code: str) -> tuple[str, list[str]]:
        return mend(code, self.links.columns)

    def is_foreseen(self, code: str) -> bool:
        """Whether the model and the likest example agree, and that leaves nothing out."""
        trees = [parsed(one) for one in (code, *(e.code for e in self._examples[:1]))]
        is_same = len(trees) == 2 and all(trees) and len({ast.dump(t) for t in trees if t}) == 1
        return is_same and self._examples[0].misfit <= MAX_MISFIT

    def slips(self, code: str, value: object) -> list[str]:
        if not (tree := parsed(code)):
            return []
        fit = Fit(self.links, self.intent, tree)
        return [*fit.lost_filters()] if self._is_loose else [*fit.slips(value)]

    def guesses(self, code: str) -> list[str]:
        if not (tree := parsed(code)) or self._is_loose:
            return []
        guesses = [*Fit(self.links, self.intent, tree).guesses()]
        misfit = min((example.misfit for example in self._examples), default=MAX_MISFIT + 1)
        is_unlike = misfit > MAX_MISFIT or len(self.links.unknown) > MAX_UNKNOWN_WORDS
        return guesses or [UNLIKE] * is_unlike
