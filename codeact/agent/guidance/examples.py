"""Makes worked examples about the table at hand, and ranks them by closeness to a question."""

import functools
import itertools
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from codeact.agent import prompts
from codeact.agent.guidance.columns import literal
from codeact.agent.guidance.conditions import Condition
from codeact.agent.guidance.picks import Pick
from codeact.agent.guidance.slots import Slots
from codeact.core.text import listed

# The cues that say what kind of answer is wanted count for most, and those that qualify for least.
_WEIGHTS: dict[str, float] = {
    **dict.fromkeys(("whether", "chart"), 6),
    **dict.fromkeys(("count", "several", "nth", "threshold", "share", "growth"), 3),
    **dict.fromkeys(("closest", "range", "columns", "correlation"), 3),
    **dict.fromkeys(("pair", "one-row", "absent", "first", "last", "times", "typical"), 1),
    **dict.fromkeys(("filter", "named", "other", "daily", "any"), 0.5),
}
USUAL_WEIGHT = 2
# An example is none the worse for lacking these cues.
_INCIDENTAL = {"amount", "times", "of-things", "of-rows", "filter", "named", "pair", "one-row"}
_INCIDENTAL |= {"daily", "absent", "any", "typical", "other"}


@dataclass(frozen=True)
class Example:
    question: str
    code: str
    distance: float
    """The weight of the question's cues that the example leaves out, and of those that it adds."""


@dataclass(frozen=True)
class Template:
    """An entry of `examples.toml`: a question and its code, with slots."""

    kind: str
    cues: str
    ask: str
    code: str
    before: list[str] = field(default_factory=list)

    def compare(self, cues: set[str]) -> tuple[float, float]:
        """Return the weight of the cues shared with a question, and of those that differ."""
        shared = apart = 0.0
        known = set(re.findall(r"[\w-]+", self.cues))
        for needed in (part.split("|") for part in self.cues.split() if not part.endswith("?")):
            weight = _WEIGHTS.get(needed[0], USUAL_WEIGHT)
            if cues.intersection(needed):
                shared += weight
            else:
                apart += max(weight, USUAL_WEIGHT)
        left_out = cues - known - _INCIDENTAL
        return shared, apart + sum(_WEIGHTS.get(cue, USUAL_WEIGHT) for cue in left_out)

    def filled(self, slots: Slots, distance: float) -> Example | None:
        """Return the example, or None if nothing fills one of its slots."""
        code = "\n".join([*self.before, f"final_answer({self.code})"])
        wanted = set(re.findall(r"\{(\w+)\}", self.ask + code))
        lines, values = slots.filled(wanted)
        if not wanted <= values.keys():
            return None
        code = "\n".join([*lines, code.format_map(values)])
        return Example(self.ask.format_map(values), code, distance)


@functools.cache
def templates() -> list[Template]:
    text = Path(prompts.__file__).with_name("examples.toml").read_text(encoding="utf-8")
    return [Template(kind, **parts) for kind, parts in tomllib.loads(text).items()]


def examples_for(cues: set[str], slots: Slots, count: int) -> list[Example]:
    scored = [(*template.compare(cues), template) for template in templates()]
    scored.sort(key=lambda one: one[1] - one[0] / 2)
    examples = (template.filled(slots, apart) for _, apart, template in scored)
    return [*itertools.islice(filter(None, examples), count)]


def why_outside(condition: Condition) -> str:
    first, last = condition.column.date_range or ("", "")
    return f"The data runs from {first} to {last}, so it has nothing for {condition.phrase}."


def outside(condition: Condition) -> Example:
    """Return an example that declines a question about a time outside the data."""
    reason = literal(why_outside(condition))
    return Example(
        f"What does the data show for {condition.phrase}?", f"cannot_answer({reason})", 0
    )


def lacking(pick: Pick) -> Example:
    """Return an example that declines a question about a column that the table lacks."""
    word, names = pick.word, listed([column.name for column in pick.columns], 8)
    reason = literal(f"No column seems to hold the {word}. If one does, ask by its name: {names}.")
    return Example(f"Which column holds the {word}?", f"cannot_answer({reason})", 0)
