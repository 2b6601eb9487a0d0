"""The help for one question: what the model is shown, and what its code is held against."""

import ast
from collections.abc import Mapping, Sequence

from codeact.agent import prompts
from codeact.agent.formats.actions import Code
from codeact.agent.guidance.columns import Column
from codeact.agent.guidance.cues import intent_of
from codeact.agent.guidance.examples import Example, examples_for, lacking, outside, why_outside
from codeact.agent.guidance.fit import CodeCheck, unused
from codeact.agent.guidance.leftovers import leftovers
from codeact.agent.guidance.links import Links, with_mention
from codeact.agent.guidance.picks import MAX_OFFERED, Pick
from codeact.agent.guidance.repair import repair
from codeact.agent.guidance.slots import Slots
from codeact.core.events import Message
from codeact.core.syntax import parse_python
from codeact.core.text import quoted

EXAMPLES = 3
MAX_DISTANCE = 1.5
MAX_UNKNOWN_WORDS = 2
UNLIKE = "The question is unlike the worked examples, and a small model often errs on such."


class Lesson:
    """One question's examples and checks.

    A follow-up leans on earlier questions, so its code is only checked for the filters it names.
    """

    def __init__(self, links: Links, handles: Mapping[str, str], follows_up: bool = False) -> None:
        self._handles, self._is_follow_up = handles, follows_up
        self.lacking: Pick | None = None
        """The word of the question for which the model found no column."""
        self._picked: dict[str, Column] = {}
        self._use(links)

    def _use(self, links: Links) -> None:
        self.links, self.intent = links, intent_of(links)
        self._leftovers = leftovers(links, self.intent)
        slots = Slots(links, self.intent, self._handles)
        self._examples = examples_for(self.intent.cues, slots, EXAMPLES)

    def pick(self) -> Pick | None:
        """Return what to ask the model first, if a key word of the question names no column."""
        for role, span in self.intent.unmatched.items():
            kind = "number" if role == "measure" else "label"
            columns = [c for c in self.links.columns if c.kind == kind]
            columns = [c for c in columns if not c.is_key or role == "subject"]
            if 0 < len(columns) <= MAX_OFFERED and not self._is_follow_up and not self.lacking:
                return Pick(self.links.sentence.phrase(span), span, columns)
        return None

    def picked(self, pick: Pick, reply: str) -> None:
        """Take the model's reply to a pick."""
        if column := pick.read(reply):
            self._use(with_mention(self.links, pick.span, column))
            self._picked[pick.word] = column
        else:
            self.lacking = pick

    @property
    def is_plain(self) -> bool:
        """Whether the closest example accounts for all of the question."""
        best = next(iter(self._examples), None)
        is_open = self.lacking or self._leftovers or len(self.links.unknown) > MAX_UNKNOWN_WORDS
        if not best or best.distance >= 1 or is_open or self._is_follow_up:
            return False
        tree = parse_python(best.code)
        return tree is not None and not any(CodeCheck(self.links, self.intent, tree).guesses())

    def shown(self) -> list[Message]:
        """Return the examples as turns, with the closest last.

        If that one fits the question, the others would only mislead, and are left out.
        """
        if refusal := self._outside:
            return _turns([refusal])
        return _turns(self._examples[: 1 if self.is_plain else EXAMPLES][::-1])

    def further(self, was_sound: bool, slips: Sequence[str]) -> list[tuple[list[Message], str]]:
        """Return the examples, and the words after the question, for attempts two and three."""
        refusal = self._outside or (self.lacking and lacking(self.lacking))
        closest = [refusal] if refusal else self._examples[:1]
        asked = [example.question for example in closest if not self._is_follow_up]
        remark = prompts.macro("guidance", "that_is", q=asked[0]) if asked else ""
        restated = _turns(closest), remark
        if was_sound and not self.is_plain:
            return [(_turns(closest), ""), restated]
        return [restated, (_turns(self._examples[::-1]), "\n".join(slips))]

    def repair(self, code: str) -> tuple[str, list[str]]:
        phrase = self.links.sentence.phrase
        meant = {phrase(mention.span): mention.column.name for mention in self.links.mentions}
        return repair(code, self.links.columns, meant)

    def is_settled_by(self, code: str) -> bool:
        """Return whether code is the closest example, and that leaves out nothing that matters."""
        return self.is_foreseen(code) and (not self._leftovers or code.startswith("cannot_answer("))

    def is_foreseen(self, code: str) -> bool:
        """Return whether the model's code is the closest example's."""
        if code.startswith("cannot_answer("):
            return bool(self._outside or self.lacking)
        trees = [parse_python(one) for one in (code, *(e.code for e in self._examples[:1]))]
        is_same = len(trees) == 2 and all(trees) and len({ast.dump(t) for t in trees if t}) == 1
        return is_same and self._examples[0].distance <= MAX_DISTANCE

    @property
    def _outside(self) -> Example | None:
        """The example that declines, if the question is about a time outside the data."""
        found = [c for c in self.links.conditions if c.is_outside]
        return outside(found[0]) if found and "whether" not in self.intent.cues else None

    def slips(self, code: str, value: object) -> list[str]:
        if not (tree := parse_python(code)):
            return []
        if self._outside:
            return [why_outside(found) for found in self.links.conditions if found.is_outside]
        check = CodeCheck(self.links, self.intent, tree)
        uses_another = self.lacking and any(map(check.uses, self.lacking.columns))
        if self.lacking and (not uses_another or self.is_foreseen(code) or check.invents_figures):
            return [f"No column is named like {quoted(self.lacking.word)}."]
        return [*check.lost_filters()] if self._is_follow_up else [*check.slips(value)]

    def guesses(self, code: str) -> list[str]:
        if not (tree := parse_python(code)) or self._is_follow_up:
            return []
        check = CodeCheck(self.links, self.intent, tree)
        picked = ((word, column) for word, column in self._picked.items() if check.uses(column))
        guesses = [f"{quoted(word)} is taken as the column {quoted(c.name)}." for word, c in picked]
        guesses += check.guesses()
        if self._leftovers and self.is_foreseen(code):
            guesses.append(unused(self._leftovers))
        distance = min((example.distance for example in self._examples), default=MAX_DISTANCE + 1)
        is_unlike = distance > MAX_DISTANCE or len(self.links.unknown) > MAX_UNKNOWN_WORDS
        if not guesses and (is_unlike or self._leftovers):
            return [UNLIKE]
        return guesses


def _turns(examples: Sequence[Example]) -> list[Message]:
    turns = ((example.question, Code(example.code).text) for example in examples)
    return [m for q, code in turns for m in (Message("user", q), Message("assistant", code))]
