"""Finds the clause around a word such as "rose" or "largest", and the numbers that it is about."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.names import CYCLES, TIME, Key, Mention
from codeact.review.grounding.sentences.sentence import Amount, Ruling, Sentence
from codeact.review.grounding.sentences.words import (
    CHANGES,
    COUNT,
    COUNTED,
    MEAN,
    RATES,
    SHARE,
    STATISTICS,
    TOTAL,
    any_of,
    concepts,
)

Keys = dict[str, Key]
MAX_SHOWN = 4
TIME_NOUNS = "month quarter year day date week weekday hour period peak"

_BOUNDARY = re.compile(
    r"(?i)[;—]| - |\b(?:while|whereas|but|although|though|yet|however|despite|because|so that"
    r"|even as|followed by|driven by|led by|thanks to|due to|helped by)\b|, (?:so|as|after)\b"
)
_OPENING = re.compile(r"(?i)^\W*(?:after|following|despite|although|though|while)\b.*?(, )")
_SOFT_BOUNDARIES = [re.compile(way) for way in (r", (?:and|with) ", r"[,:] ", r" (?:and|as|with) ")]
_UNSURE = any_of(
    r"if unless would could (?-i:may) might should will expect\w* forecast\w* whether not \w+n['’]t"
    r" no never neither nor without except\w* exclud\w+ apart aside besides adjust\w+ than\sexpected"
    r" others? rest remaining some several one\sof among\sthe\s\w+est sometimes once"
)
EVERY = any_of(r"every each all both always consistently steadily continuously throughout")
_OWN_SUBJECT = re.compile(
    r"(?i)\W*(?:(?:and|but|yet|also|then|it|its|they|their|which|is|was|are|were|has|had|have|the"
    r"|a|with|still|only)\W+)*"
)
_QUANTITY = any_of("more most fewer fewest")
_PER_HEAD = concepts("rate ratio per margin share mean median relative likely")
_SPREADS = concepts("std min max var quartile p")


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
        self.words = concepts(by)
        if concepts(" ".join(text[cue.end() :].split()[:1])) & COUNTED and _QUANTITY.search(cue[0]):
            self.words |= {COUNT}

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
            return earlier if len(self._own_periods) == 0 or dimension == "year" else []
        has_no_subject = _OWN_SUBJECT.fullmatch(sentence.text, self.start, self.cue.start())
        has_no_subject = has_no_subject or re.match(r"(?i)\W*(?:and )?(?:its?|their)\b", self.text)
        is_setting = earlier and re.fullmatch(
            r"(?i)(?:in|for|at) (?:the )?", sentence.text[: earlier[0].start]
        )
        subjects = [mention for mention in earlier if not sentence.is_object(mention)]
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

    def series(self, along: Iterable[str], wants_changes: bool = False) -> list[list[Fact]]:
        """Return the facts of each measure that the clause may mean, in the rows that it names.

        `along` are the dimensions in which it compares rows, and so these narrow nothing down.
        """
        along = set(along)
        measures = self.sentence.measures
        words = self.words if any(self.words & m.topic for m in measures) else self._shared_words()
        # In "patients stay longer", the patients are not what is measured.
        if COUNT not in words and any(
            (words - COUNTED - nouns_of(along)) & (m.words - STATISTICS) for m in measures
        ):
            words = words - COUNTED if not words & _PER_HEAD else words
        known = self.sentence.vocabulary.words.union(*(measure.words for measure in measures))
        subject = words & known - STATISTICS - nouns_of(along)
        scored = []
        for measure in measures:
            if measure.is_change != wants_changes or not along & {*measure.dimensions}:
                continue
            if self._may_mean(measure, subject) and (facts := self._narrowed(measure, along)):
                is_quoted = any(f.measure is measure for one in self.amounts for f in one.facts)
                named = {
                    d
                    for d in measure.dimensions
                    if d in self.dimensions or (d not in TIME and words & nouns_of([d]))
                }
                spare = (
                    {d for d, keys in measure.dimensions.items() if len(keys) > 1} - named - along
                )
                score = (
                    len(words & measure.topic - STATISTICS),
                    len(words & measure.topic),
                    is_quoted,
                    bool(measure.words - STATISTICS) and measure.words <= words | {TOTAL, COUNT},
                    not (measure.words - words) & _SPREADS,
                    len(named),
                    -len(spare),
                )
                scored.append((score, facts))
        best = max((score for score, _ in scored), default=None)
        return [facts for score, facts in scored if score == best]

    def _shared_words(self) -> frozenset[str]:
        """Return its words, with those of the clause before it if it has no subject of its own."""
        if _OWN_SUBJECT.fullmatch(self.sentence.unnamed(self.start, self.cue.start())):
            return self.words | concepts(self.sentence.unnamed(0, self.start))
        return self.words

    def _may_mean(self, measure: Measure, subject: frozenset[str]) -> bool:
        """Whether nothing in the clause shows that it speaks of something else."""
        if any(fact.measure is measure for amount in self.amounts for fact in amount.facts):
            return True
        code = measure.output.code
        is_vague = not measure.topic - STATISTICS and COUNT not in measure.words
        is_counted = COUNT in measure.words and not subject & self.sentence.vocabulary.words
        if subject and not subject & measure.topic and not is_counted:
            is_alone = len(measure.output.measures) == 1
            if not ((is_vague or is_alone) and subject & measure.output.code_words):
                return False
        if (asked := self.words & _PER_HEAD) and not measure.topic & (_PER_HEAD | RATES):
            is_plain_share = asked == {SHARE} and len(measure.dimensions) == 1
            is_mean = bool(re.search(r"(?i)mean|median|/|normalize|avg", code))
            beside = (m for m in measure.output.measures if m.block is measure.block)
            is_mean = is_mean and not any(
                other.words & asked or MEAN in other.words for other in beside
            )
            if not (is_plain_share or (is_mean and not measure.words & {TOTAL, COUNT})):
                return False
        if self.words & {TOTAL, COUNT} and not self.words & _PER_HEAD and MEAN in measure.words:
            return "overall" in self.text
        return not (measure.words & _SPREADS - self.words or self.words & _SPREADS - measure.words)

    def _narrowed(self, measure: Measure, along: set[str]) -> list[Fact]:
        facts = measure.facts
        for dimension in (d for d in self.dimensions if d not in along):
            mentions = self.named(dimension)
            if dimension in measure.dimensions:
                keys = {mention.key for mention in mentions}
                facts = [fact for fact in facts if fact.keys.get(dimension) in keys]
            elif dimension != "year" and not all(self._is_covered(m, measure) for m in mentions):
                return []
        return facts

    def _is_covered(self, mention: Mention, measure: Measure) -> bool:
        """Whether a named row is one of the measure's under another dimension, or its code's."""
        twins = (m for m in self.sentence.mentions if m.start == mention.start)
        said = concepts(self.sentence.text[mention.start : mention.end])
        is_change = measure.is_change and mention.dimension in TIME
        is_twin = any(twin.dimension in measure.dimensions for twin in twins)
        return is_change or is_twin or said <= measure.output.code_words | measure.topic

    def rule(self, readings: Iterable[tuple[bool, Sequence[Fact]]]) -> Iterator[Ruling]:
        """Yield a ruling if all readings agree. Each is whether it holds, and the facts that tell."""
        found = list(readings)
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


def facts_at(facts: Iterable[Fact], keys: Keys) -> list[Fact]:
    """Return the facts of a row. A year that they do not show is taken to be theirs."""
    return [
        fact
        for fact in facts
        if all(
            fact.keys.get(dimension, key if dimension == "year" and len(keys) > 1 else None) == key
            for dimension, key in keys.items()
        )
    ]


def grouped(facts: Iterable[Fact], by: Iterable[str]) -> dict[tuple[Key | None, ...], list[Fact]]:
    groups: dict[tuple[Key | None, ...], list[Fact]] = {}
    dimensions = list(by)
    for fact in facts:
        groups.setdefault(tuple(map(fact.keys.get, dimensions)), []).append(fact)
    return groups


def total(facts: Iterable[Fact]) -> float:
    return sum(fact.value for fact in facts)
