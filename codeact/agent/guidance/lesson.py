"""The help for one question: what the model is shown, and what its code is held against."""

import ast
from collections.abc import Mapping, Sequence

from codeact.agent.formats.actions import Code
from codeact.agent.guidance.columns import Column
from codeact.agent.guidance.cues import intent_of
from codeact.agent.guidance.examples import Example, examples_for, lacking, outside, why_outside
from codeact.agent.guidance.fit import Fit, unused
from codeact.agent.guidance.leftovers import leftovers
from codeact.agent.guidance.links import Links, with_mention
from codeact.agent.guidance.picks import MAX_OFFERED, Pick
from codeact.agent.guidance.repair import mend
from codeact.agent.guidance.slots import Slots
from codeact.agent.prompting import prompts
from codeact.core.events import Message
from codeact.core.syntax import parsed
from codeact.core.text import quoted

EXAMPLES = 3
MAX_MISFIT = 1.5
MAX_UNKNOWN_WORDS = 2
UNLIKE = "The question is unlike the worked examples, and a small model often errs on such."


class Lesson:
    def __init__(self, links: Links, handles: Mapping[str, str], is_loose: bool = False) -> None:
        """A loose question leans on earlier ones, so its own words do not say all."""
        self._handles, self._is_loose = handles, is_loose
        self.lacking: Pick | None = None
        """What the question asks about, and the model finds no column for."""
        self._picked: dict[str, Column] = {}
        self._use(links)

    def _use(self, links: Links) -> None:
        self.links, self.intent = links, intent_of(links)
        self._left = leftovers(links, self.intent)
        slots = Slots(links, self.intent, self._handles)
        self._examples = examples_for(self.intent.cues, slots, EXAMPLES)

    def pick(self) -> Pick | None:
        """What to ask the model first, if the question turns on a word that names no column."""
        for role, span in self.intent.unheard.items():
            kind = "number" if role == "measure" else "label"
            columns = [c for c in self.links.columns if c.kind == kind]
            columns = [c for c in columns if not c.is_key or role == "subject"]
            if 0 < len(columns) <= MAX_OFFERED and not self._is_loose and not self.lacking:
                return Pick(self.links.sentence.said(span), span, columns)
        return None

    def picked(self, pick: Pick, reply: str) -> None:
        if column := pick.read(reply):
            self._use(with_mention(self.links, pick.span, column))
            self._picked[pick.word] = column
        else:
            self.lacking = pick

    @property
    def is_plain(self) -> bool:
        """Whether the likest example accounts for all of the question."""
        best = next(iter(self._examples), None)
        is_known = len(self.links.unknown) <= MAX_UNKNOWN_WORDS and not (self.lacking or self._left)
        if not (best and best.misfit < 1 and is_known) or self._is_loose:
            return False
        tree = parsed(best.code)
        return tree is not None and not any(Fit(self.links, self.intent, tree).guesses())

    def shown(self) -> list[Message]:
        """As turns before the question, with the likest last. Rivals mislead, if that one fits."""
        if refusal := self._outside:
            return _turns([refusal])
        return _turns(self._examples[: 1 if self.is_plain else EXAMPLES][::-1])

    def further(self, was_sound: bool, slips: Sequence[str]) -> list[tuple[list[Message], str]]:
        """For the second attempt and the third: the examples, and what follows the question."""
        refusal = self._outside or (self.lacking and lacking(self.lacking))
        likest = [refusal] if refusal else self._examples[:1]
        asked = [example.question for example in likest if not self._is_loose]
        restated = _turns(likest), "".join(prompts.macro("guidance", "that_is", q=q) for q in asked)
        if was_sound and not self.is_plain:
            return [(_turns(likest), ""), restated]
        return [restated, (_turns(self._examples[::-1]), "\n".join(slips))]

    def mend(self, code: str) -> tuple[str, list[str]]:
        said = self.links.sentence.said
        meant = {said(mention.span): mention.column.name for mention in self.links.mentions}
        return mend(code, self.links.columns, meant)

    def is_settled_by(self, code: str) -> bool:
        """Whether it is the likest example, and that passes over nothing that matters."""
        return self.is_foreseen(code) and (not self._left or code.startswith("cannot_answer("))

    def is_foreseen(self, code: str) -> bool:
        """Whether the model has come to the likest example."""
        if code.startswith("cannot_answer("):
            return bool(self._outside or self.lacking)
        trees = [parsed(one) for one in (code, *(e.code for e in self._examples[:1]))]
        is_same = len(trees) == 2 and all(trees) and len({ast.dump(t) for t in trees if t}) == 1
        return is_same and self._examples[0].misfit <= MAX_MISFIT

    @property
    def _outside(self) -> Example | None:
        found = [c for c in self.links.conditions if c.is_outside]
        return outside(found[0]) if found and "whether" not in self.intent.cues else None

    def slips(self, code: str, value: object) -> list[str]:
        if not (tree := parsed(code)):
            return []
        if self._outside:
            return [why_outside(found) for found in self.links.conditions if found.is_outside]
        fit = Fit(self.links, self.intent, tree)
        has_its_own = self.lacking and any(map(fit.uses, self.lacking.columns))
        if self.lacking and (not has_its_own or self.is_foreseen(code) or fit.invents_figures):
            return [f"No column is named like {quoted(self.lacking.word)}."]
        return [*fit.lost_filters()] if self._is_loose else [*fit.slips(value)]

    def guesses(self, code: str) -> list[str]:
        if not (tree := parsed(code)) or self._is_loose:
            return []
        fit = Fit(self.links, self.intent, tree)
        picked = ((word, column) for word, column in self._picked.items() if fit.uses(column))
        guesses = [f"{quoted(word)} is taken as the column {quoted(c.name)}." for word, c in picked]
        guesses += fit.guesses()
        if self._left and self.is_foreseen(code):
            guesses.append(unused(self._left))
        misfit = min((example.misfit for example in self._examples), default=MAX_MISFIT + 1)
        is_unlike = misfit > MAX_MISFIT or len(self.links.unknown) > MAX_UNKNOWN_WORDS
        return guesses or [UNLIKE] * (is_unlike or bool(self._left))


def _turns(examples: Sequence[Example]) -> list[Message]:
    turns = ((example.question, Code(example.code).text) for example in examples)
    return [m for q, code in turns for m in (Message("user", q), Message("assistant", code))]
