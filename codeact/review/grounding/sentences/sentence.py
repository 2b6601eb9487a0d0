"""A sentence, with the rows that it names and the facts that its numbers could stand for."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from codeact.review.grounding.figures import Figure, NumberReading
from codeact.review.grounding.matching import range_of
from codeact.review.grounding.sentences.facts import Fact, Output
from codeact.review.grounding.sentences.names import (
    COLUMNS,
    NO,
    TIME,
    Mention,
    Vocabulary,
    labels_in,
    periods_in,
)
from codeact.review.grounding.sentences.words import COUNT, STATISTICS, any_of, concepts

MAX_MATCHES = 200
Standing = Literal["held", "given", "lacking"]
"""Whether an output holds a figure, it needs no output, or nothing supports it so far."""

# Two sentences taken for one are merely judged together, but half of one would be published.
_END = re.compile(
    r"""[.!?]["”’)*]*\s+(?=["“„(*]*[^\W\d_])|(?<=\])[.!?]\**\s+(?=[\d$€£*])|[。！？]"""
)
_SHORTENED = re.compile(
    r"(?i)(?:\b(?:[a-z]|vs|approx|incl|excl|no|nr|ca|al|etc|mrs?|dr|st|inc|ltd|co|bzw|mio|mrd|tsd"
    r"|inkl|ggf|vgl|ggü|env|aprox|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)|(?<![\d.,])\d\d?)\Z"
)
_PERCENT = re.compile(r"(?i)%|per ?cent|prozent|r cien|r cent|pct|\d ?pp\b|basis|bps")
_POINTS = re.compile(
    r"(?i)[- ]?(?:percentage[- ])?(?:points?|pts?|puntos?|punti|(?:prozent)?punkten?)\b"
)
_ENGLISH = any_of(
    "the of and was were is are with from to than by for at has had its rose fell"
    r" (?-i:[a-z]{3,}ed) about more most grew sold made each only on it have this that there you"
    r" (?-i:[a-z]{4,}ings?) hours days"
)
_OBJECT = re.compile(
    r"(?i)\b(?:than|versus|vs\.?|against|behind|ahead of|above|below|over|under|after|before|since"
    r"|until|past|unlike|like|except|excluding|without|besides|from|not|(?:compared|relative|next|close)"
    r" (?:with|to)|beats?|beating|overt\w+|surpass\w+"
    r"|out\w+|exceed\w+|trail\w+|twice|times|half|double|as|that of"
    r"|als|hinter|vor|nach|gefolgt von|que|devant|derrière|après|suivie?s? (?:de|par)|tras"
    r"|seguid[oa]s? (?:de|por)|(?:delante|detrás|después) de)"
    r" (?:(?:the|in|for|on|of|that|those|both|did|does) ){0,3}$"
)
_NEXT_WORD = re.compile(r" [^\W\d]+")
_LIST = re.compile(r"(?i)(?:\s*\([^()]*\))?\s*(?:,|,? ?(?:and|or|&|und|et|y|/))\s*(?:the |in )?")


@dataclass(frozen=True)
class Ruling:
    """Whether something that a sentence says is so, with what the outputs show of it."""

    holds: bool
    start: int
    end: int
    shown: str
    facts: Sequence[Fact] = ()


@dataclass(frozen=True)
class Match:
    fact: Fact
    factor: float
    """How many times the fact is the written digits: 0.01 where 0.24 is told as 24%."""
    is_converted: bool = False
    """Whether the fact is in a scale or a unit of its own, from which it was converted."""


@dataclass(eq=False)
class Amount:
    """A number in a sentence. Its figure's offsets count from the sentence's start."""

    figure: Figure
    standing: Standing
    before: str
    after: str
    matches: list[Match] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.figure.start

    @property
    def end(self) -> int:
        return self.figure.end

    @property
    def is_points(self) -> bool:
        return self.figure.text.endswith(("pp", "points", "bps")) or bool(_POINTS.match(self.after))

    @property
    def is_percent(self) -> bool:
        return bool(_PERCENT.search(self.figure.text))

    @property
    def digits(self) -> int:
        """How many significant digits it is written with."""
        return len(re.sub(r"\D", "", self.figure.text).strip("0"))

    @property
    def sign(self) -> int:
        """The sign that is written, or 0."""
        found = re.search(r"(?:^|[\s(=≈:*])([-−–+])[$€£¥₹]?$", self.before)
        return 0 if not found else 1 if found[1] == "+" else -1

    @functools.cached_property
    def readings(self) -> list[tuple[NumberReading, float]]:
        """Each number that it may mean, with the scale that is applied in that reading."""
        readings, scale = self.figure.readings, self.figure.scale
        return [(one, scale if at < len(readings) / 2 else 1) for at, one in enumerate(readings)]

    @property
    def value(self) -> float:
        """The number that it means, with its sign and scale. A percentage is a fraction."""
        sizes = [abs(match.fact.value) for match in self.matches]
        scaled = [reading for reading, scale in self.readings if scale == self.figure.scale]
        meant = (r for r in scaled if any(abs(r.value - s) <= r.step for s in sizes))
        return next(meant, scaled[0]).value * (self.sign or 1)

    @property
    def facts(self) -> list[Fact]:
        return [match.fact for match in self.matches]

    def ranges(self) -> Iterator[tuple[float, float, float]]:
        """Yield the least and the greatest size that each reading may stand for, and its scale."""
        for reading, scale in self.readings:
            # A table has many small numbers, so 30 stands for 29 only with a word such as "about".
            is_exact = reading.value / scale < 100 and reading.whole and scale <= 1
            is_exact = is_exact and not self.figure.hedge
            if reading.foreign and not self.figure.readings[0].foreign:
                yield reading.value, reading.value, scale
            else:
                yield *range_of(reading, self.figure.hedge, is_exact), scale


class Sentence:
    def __init__(
        self,
        text: str,
        figures: Sequence[tuple[Figure, Standing]],
        outputs: Sequence[Output],
        vocabulary: Vocabulary,
        earlier: str = "",
    ) -> None:
        self.text, self.outputs, self.vocabulary = text, outputs, vocabulary
        self.earlier = earlier
        """What the answer has said before it."""
        self.measures = [measure for output in outputs for measure in output.measures]
        self._measured = {word for measure in self.measures for word in measure.words}
        self.words = self.concepts(text)
        self.is_english = bool(_ENGLISH.search(text))
        periods = list(periods_in(text))
        known = [vocabulary.phrases, *(output.phrases for output in outputs)]
        labels = list(labels_in(text, known))
        # "May Street" is a row of its own, while a row called "May 2025" is the month.
        longer = [one for one in labels if not self._within(one, periods)]
        periods = [one for one in periods if not self._within(one, longer)]
        labels = [one for one in labels if not self._within(one, periods)]
        self.mentions = sorted([*periods, *labels], key=lambda mention: mention.start)
        self.amounts: list[Amount] = []
        self.naming: list[Figure] = []
        """The numbers that are part of a row's name, as in "aged 21 to 35"."""
        for figure, standing in (pair for pair in figures if pair[0].is_amount):
            if any(m.start <= figure.start < m.end and not m.is_weak for m in self.mentions):
                self.naming.append(figure)
            elif figure.readings:
                if self.is_english and not figure.readings[0].foreign:
                    figure = replace(
                        figure, readings=tuple(r for r in figure.readings if not r.foreign)
                    )
                amount = Amount(figure, standing, text[: figure.start], text[figure.end :])
                amount.matches = _matches(amount, outputs)
                self.amounts.append(amount)
        self.mentions = [one for one in self.mentions if not self._within(one, self.amounts)]

    def concepts(self, text: str) -> frozenset[str]:
        """Return what some of its words speak of, so that "rainfall" also names a column `rain`."""
        said = concepts(text)
        longer = [word for word in said - STATISTICS if len(word) > 4]
        return said | {
            known
            for known in self._measured - STATISTICS
            for word in longer
            if len(known) > 3 and word.startswith(known)
        }

    @staticmethod
    def _within(mention: Mention, others: Sequence[Mention | Amount]) -> bool:
        return any(other.start <= mention.start and mention.end <= other.end for other in others)

    def named(self, dimension: str, start: int = 0, end: int | None = None) -> list[Mention]:
        """Return the sure mentions of one dimension, in all of the sentence or in a part."""
        return [
            mention
            for mention in self.mentions
            if mention.dimension == dimension and not mention.is_weak
            if start <= mention.start < (end or len(self.text))
        ]

    def is_object(self, mention: Mention) -> bool:
        """Whether a row is named only as a yardstick, as in "ahead of Mocha and Tea"."""
        first = self.listed_with(mention)[0]
        is_origin = self.text[: first.start].endswith("from ") and mention.dimension not in TIME
        if is_origin and not re.search(
            r"\b(?:to|up|down|than|\w+er|apart|aside|differ\w*)\b", self.text
        ):
            return False  # As in "rides from the harbour".
        # The "without" of "pupils without tutoring" is a part of the row's name.
        denial = re.search(r"\b(?:without|not) $", self.text[: first.start])
        return self.is_yardstick(denial.start() if denial and first.key == NO else first.start)

    def is_yardstick(self, start: int) -> bool:
        return bool(_OBJECT.search(self.text, max(0, start - 40), start))

    def listed_with(self, mention: Mention) -> list[Mention]:
        """Return the list that a mention is a part of, such as "Latte, Mocha and Tea"."""
        run: list[Mention] = []
        for other in self.named(mention.dimension):
            is_apart = run and other.start >= run[-1].end
            if is_apart and not _LIST.fullmatch(self.text, run[-1].end, other.start):
                if mention in run:
                    break
                run = []
            run.append(other)
        return run if mention in run else [mention]

    def unnamed(self, start: int, end: int) -> str:
        """Return a part of the text, with blanks in the place of the rows that it names."""
        letters = list(self.text)
        for mention in self.mentions:
            if not mention.is_weak and mention.dimension != COLUMNS:
                letters[mention.start : mention.end] = " " * (mention.end - mention.start)
        for first, last in self._row_nouns:
            letters[first:last] = " " * (last - first)
        return "".join(letters[start:end])

    @functools.cached_property
    def _row_nouns(self) -> list[tuple[int, int]]:
        """Where a count's name only says what the rows are, as in "dry plots yield less"."""
        counts = {word for m in self.measures if COUNT in m.topic for word in m.words}
        # "The average order" names a measure of its own.
        counts -= {
            w for m in self.measures if m.words <= self.words and len(m.words) > 1 for w in m.words
        }
        is_of_another = self.words & self._measured - counts - STATISTICS
        labels = (m for m in self.mentions if not m.is_weak and m.dimension not in TIME)
        return [
            noun.span()
            for noun in (_NEXT_WORD.match(self.text, label.end) for label in labels)
            if noun and concepts(noun[0]) & counts - STATISTICS
            if is_of_another or not noun[0].endswith("s")
        ]


def _matches(amount: Amount, outputs: Sequence[Output]) -> list[Match]:
    """Return the facts that a number may stand for. One with its very digits rules out the rest."""
    found = [
        Match(fact, scale)
        for low, high, scale in amount.ranges()
        for output in outputs
        for fact in output.between(low, high)[:MAX_MATCHES]
    ]
    exact = [match for match in found if abs(match.fact.value) == abs(amount.value)]
    is_round = amount.figure.text.endswith("00") and not amount.figure.hedge
    return exact if exact and is_round else found


def sentence_ends(text: str) -> list[int]:
    """Return where each sentence but the last one ends."""
    return [stop.end() for stop in _END.finditer(text) if _is_end(text, stop)]


def _is_end(text: str, stop: re.Match[str]) -> bool:
    following = text[stop.end() : stop.end() + 9].lstrip('"“„(*')[:1]
    is_short = stop[0][0] == "." and _SHORTENED.search(text, max(0, stop.start() - 9), stop.start())
    return not (is_short or following.islower())
