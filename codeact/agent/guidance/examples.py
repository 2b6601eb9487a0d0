"""Worked examples about the table at hand, the likest to a question first."""

import functools
import itertools
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from codeact.agent.guidance.columns import literal
from codeact.agent.guidance.conditions import Condition
from codeact.agent.guidance.picks import Pick
from codeact.agent.guidance.slots import Slots
from codeact.agent.prompting import prompts
from codeact.core.text import listed

# The cues that say what kind of answer is wanted count for most, and those that qualify for least.
_WEIGHTS: dict[str, float] = {
    "whether": 6,
    "chart": 6,
    "count": 3,
    "several": 3,
    "nth": 3,
    "threshold": 3,
}
_WEIGHTS |= {"share": 3, "growth": 3, "closest": 3, "range": 3, "columns": 3, "correlation": 3}
_WEIGHTS |= {"filter": 0.5, "named": 0.5, "pair": 1, "other": 0.5, "one-row": 1, "daily": 0.5}
_WEIGHTS |= {"any": 0.5, "absent": 1, "first": 1, "last": 1, "times": 1, "typical": 1}
USUAL = 2
# That an example lacks these says nothing against it.
_INCIDENTAL = {
    "amount",
    "times",
    "of-things",
    "filter",
    "named",
    "pair",
    "one-row",
    "daily",
    "absent",
    "any",
    "typical",
    "other",
    "of-rows",
}


@dataclass(frozen=True)
class Example:
    question: str
    code: str
    misfit: float
    """How much of the question it leaves out, or adds to it."""


@dataclass(frozen=True)
class Template:
    kind: str
    cues: str
    ask: str
    code: str
    before: list[str] = field(default_factory=list)

    def likeness(self, cues: set[str]) -> tuple[float, float]:
        """What it shares with a question of these cues, and what sets them apart."""
        shared = apart = 0.0
        known = set(re.findall(r"[\w-]+", self.cues))
        for needed in (part.split("|") for part in self.cues.split() if not part.endswith("?")):
            weight = _WEIGHTS.get(needed[0], USUAL)
            if cues.intersection(needed):
                shared += weight
            else:
                apart += max(weight, USUAL)
        return shared, apart + sum(_WEIGHTS.get(c, USUAL) for c in cues - known - _INCIDENTAL)

    def filled(self, slots: Slots, misfit: float) -> Example | None:
        """None if the table or the question has nothing for one of its slots."""
        code = "\n".join([*self.before, f"final_answer({self.code})"])
        wanted = set(re.findall(r"\{(\w+)\}", self.ask + code))
        lines, values = slots.filled(wanted)
        if not wanted <= values.keys():
            return None
        code = "\n".join([*lines, code.format_map(values)])
        return Example(self.ask.format_map(values), code, misfit)


@functools.cache
def templates() -> list[Template]:
    text = Path(prompts.__file__).with_name("examples.toml").read_text(encoding="utf-8")
    return [Template(kind, **parts) for kind, parts in tomllib.loads(text).items()]


def examples_for(cues: set[str], slots: Slots, count: int) -> list[Example]:
    scored = [(*template.likeness(cues), template) for template in templates()]
    scored.sort(key=lambda one: one[1] - one[0] / 2)
    examples = (template.filled(slots, apart) for _, apart, template in scored)
    return [*itertools.islice(filter(None, examples), count)]


def why_outside(condition: Condition) -> str:
    first, last = condition.column.days or ("", "")
    return f"The data runs from {first} to {last}, so it has nothing for {condition.said}."


def outside(condition: Condition) -> Example:
    reason = literal(why_outside(condition))
    return Example(f"What does the data show for {condition.said}?", f"cannot_answer({reason})", 0)


def lacking(pick: Pick) -> Example:
    word, names = pick.word, listed([column.name for column in pick.columns], 8)
    reason = literal(f"No column seems to hold the {word}. If one does, ask by its name: {names}.")
    return Example(f"Which column holds the {word}?", f"cannot_answer({reason})", 0)
