"""Chooses the approved examples that are most like a question."""

import math
from collections import Counter
from collections.abc import Sequence

from codeact.agent.prompting.profile.naming import stems
from codeact.records.definitions import Example

MAX_EXAMPLES = 3
MAX_CHARS = 6000
_ASKING = stems("what which who how much many was were is are did do does our we me show give the")


def likest(question: str, examples: Sequence[Example]) -> list[Example]:
    """Return the few examples that share most with the question. A rare word counts for more."""
    asked, own = stems(question) - _ASKING, [stems(one.question) - _ASKING for one in examples]
    counts = Counter(word for words in own for word in words)

    def likeness(at: int) -> float:
        shared = sum(math.log(1 + len(own) / counts[word]) for word in own[at] & asked)
        return shared / math.sqrt(len(own[at]) or 1)

    chosen, room = list[Example](), MAX_CHARS
    for at in sorted(range(len(own)), key=likeness)[::-1]:
        if likeness(at) and len(chosen) < MAX_EXAMPLES and len(examples[at].code) <= room:
            chosen.append(examples[at])
            room -= len(examples[at].code)
    return chosen
