"""Finds the clause around a word such as "rose" or "largest", and the rows that it names."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.names import CYCLES, NO, TIME, YES, Key, Mention
from codeact.review.grounding.sentences.sentence import Amount, Ruling, Sentence
from codeact.review.grounding.sentences.words import (
    CHANGES,
    COUNT,
    COUNTED,
    TOTAL,
    any_of,
    concepts,
)

Keys = dict[str, Key]
MAX_SHOWN = 4
TIME_NOUNS = "month quarter year day date week weekday hour period peak"

_BOUNDARY = re.compile(
    r"(?i)[;—]| - |\b(?:while|whereas|but|although|though|yet|however|despite|because|so that"
    r"|even as|followed by|driven by|led by|thanks to|due to|helped by"
    r"|aber|während|obwohl|gefolgt von|mais|tandis|malgré|suivie?s?|pero|aunque|mientras"
    r"|seguid[oa]s?)\b|, (?:so|as|after)\b"
)
_OPENING = re.compile(r"(?i)^\W*(?:after|following|despite|although|though|while)\b.*?(, )")
_SOFT_BOUNDARIES = [
    re.compile(way) for way in (r", (?:and|with) ", r"[,:] ", r" (?:and|as|with|und|et|y) ")
]
_UNSURE = any_of(
    r"if unless would could (?-i:may) might should will expect\w* forecast\w* whether not \w+n['’]t"
    r" no never neither nor without except\w* exclud\w+ apart aside besides adjust\w+"
    r" than\sexpected others? rest remaining some several one\sof among\sthe\s\w+est sometimes once"
    r" paus\w+ stall\w+ halt\w+ revers\w+ stopp\w+ slow(?:s|ed|ing) decelerat\w+"
    r" nicht kein\w* kaum pas jamais nunca ni sauf salvo außer"
)
EVERY = any_of(r"every each all both always consistently steadily continuously throughout")
OWN_SUBJECT = re.compile(
    r"(?i)\W*(?:(?:and|but|yet|also|then|it|its|they|their|which|is|was|are|were|has|had|have|the"
    r"|a|with|still|only)\W+)*"
)
_QUANTITY = any_of("more most fewer fewest")


class Clause:
    """The part of a sentence that one cue governs."""

    def __init__(
        self, sentence: Sentence, cue: re.Match[str], cues: Sequence[re.Match[str]]
    ) -> None:
        self.sentence, self.cue = sentence, cue
        text = sentence.text
        self.start, self.end = 0, len(text)
        for found in (*_OPENING.finditer(text), *_BOUNDARY.finditer(text)):
            start, end = found.span(found.lastindex or 0)
            if end <= cue.start():
                self.start = max(self.start, end)
            elif start >= cue.end():
                self.end = min(self.end, start)
        for other in cues:
            if self.start <= other.start() and other.end() <= cue.start():
                self.start = self._cut(other.end(), cue.start()) or self.start
            elif cue.end() <= other.start() < self.end:
                self.end = self._cut(cue.end(), other.start()) or self.end
        self.text = text[self.start : self.end]
        self.plain = sentence.unnamed(self.start, self.end)
        # "Revenue per region" is by region, while "revenue per order" is a mean.
        rows = nouns_of(d for measure in sentence.measures for d in measure.dimensions)
        by = re.sub(
            r"\bper (\w+)", lambda per: per[1] if concepts(per[1]) <= rows else per[0], self.plain
        )
        self.words = sentence.concepts(by)
        if concepts(" ".join(text[cue.end() :].split()[:1])) & COUNTED and _QUANTITY.search(cue[0]):
            self.words |= {COUNT}
        if cue[0].startswith(("outsold", "outsell")):
            self.words |= {TOTAL}

    def _cut(self, start: int, end: int) -> int | None:
        """Return where one clause gives way to the next, between their cues."""
        found = (way.search(self.sentence.text, start, end) for way in _SOFT_BOUNDARIES)
        return next((cut.start() for cut in found if cut), None)

    @property
    def is_unsure(self) -> bool:
        """Whether it denies, supposes or excepts, so that its plain reading may not be meant."""
        return bool(
            _UNSURE.search(re.sub(r"(?i)\b(?:any|all|every) (?:the )?others?", "", self.plain))
        )

    @property
    def amounts(self) -> list[Amount]:
        return [one for one in self.sentence.amounts if self.start <= one.start < self.end]

    def named(self, dimension: str) -> list[Mention]:
        """Return the clause's mentions, or else those that it shares with the one before it."""
        sentence = self.sentence
        if own := sentence.named(dimension, self.start, self.end):
            return own
        earlier = sentence.named(dimension, 0, self.start) if self.start else []
        if dimension in TIME:
            if re.match(r"(?i)\W*(?:after|following)\b", sentence.text) and dimension != "year":
                return []  # What comes after a period is not in it.
            return earlier if len(self._own_periods) == 0 or dimension == "year" else []
        has_no_subject = OWN_SUBJECT.fullmatch(sentence.text, self.start, self.cue.start())
        has_no_subject = has_no_subject or re.match(r"(?i)\W*(?:and )?(?:its?|their)\b", self.text)
        is_setting = earlier and re.fullmatch(
            r"(?i)(?:in|for|at) (?:the )?", sentence.text[: earlier[0].start]
        )
        subjects = [m for m in earlier if not sentence.is_object(m) and m.key not in (YES, NO)]
        return subjects if has_no_subject or is_setting else []

    @functools.cached_property
    def _own_periods(self) -> list[Mention]:
        return [m for part in TIME for m in self.sentence.named(part, self.start, self.end)]

    @functools.cached_property
    def dimensions(self) -> list[str]:
        every = dict.fromkeys(mention.dimension for mention in self.sentence.mentions)
        return [dimension for dimension in every if self.named(dimension)]

    @functools.cached_property
    def periods(self) -> list[tuple[Mention, Keys]]:
        """Each period that it names, with all its parts. A lone year dates the finer ones."""
        spans: dict[int, tuple[Mention, Keys]] = {}
        for mention in (m for part in TIME for m in self.named(part)):
            spans.setdefault(mention.start, (mention, {}))[1][mention.dimension] = mention.key
        periods = [spans[start] for start in sorted(spans)]
        finer = [(mention, keys) for mention, keys in periods if {*keys} != {"year"}]
        years = {keys["year"] for _, keys in periods if "year" in keys}
        if finer and len(years) == 1 and len(finer) < len(periods):
            return [(mention, {"year": min(years)} | keys) for mention, keys in finer]
        return periods

    def rule(self, readings: Iterable[tuple[bool, Sequence[Fact]]]) -> Iterator[Ruling]:
        """Yield a ruling if all readings agree. Each is whether it holds, and on what facts."""
        found = list(readings)
        # In "top in both maths and reading", the two readings are two claims.
        both = re.search(r"\bboth (\w+) and (\w+)", self.text)
        if both and len(found) == 2:
            names = [concepts(str(facts[0])) for _, facts in found if facts]
            if all(sum(concepts(word) <= name for name in names) == 1 for word in both.groups()):
                found = [one for one in found if not one[0]] or found
        if len({holds for holds, _ in found}) == 1:
            holds, facts = found[0]
            shown = "; ".join(map(str, [*dict.fromkeys(facts)][:MAX_SHOWN]))
            yield Ruling(holds, self.cue.start(), self.cue.end(), shown, facts)

    @property
    def is_of_changes(self) -> bool:
        return bool(self.words & CHANGES)


def nouns_of(dimensions: Iterable[str]) -> frozenset[str]:
    """Return the words for the rows of some dimensions, such as "region" or "month"."""
    names = [TIME_NOUNS if d in (*TIME, *CYCLES) else d.removeprefix("column ") for d in dimensions]
    return concepts(" ".join(names))
