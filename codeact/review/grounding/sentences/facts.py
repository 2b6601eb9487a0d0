"""Says what each number of an output is: whose it is, and what it measures."""

import bisect
import functools
import math
import re
from collections import Counter
from dataclasses import dataclass, field

from codeact.review.grounding.sentences.grids import Block, Label, Shown
from codeact.review.grounding.sentences.layouts import read_blocks
from codeact.review.grounding.sentences.meanings import LabelReader, Meaning
from codeact.review.grounding.sentences.names import TIME, Key, Vocabulary
from codeact.review.grounding.sentences.words import (
    CHANGES,
    CORRELATION,
    COUNT,
    COUNTED,
    RATES,
    SHARE,
    STATISTICS,
    TOTAL,
    concept,
    concepts,
    stem,
)

_AGGREGATE = re.compile(
    r"""(?i)(?:\b|_)(sum|mean|avg|median|count|nunique|len|max|min|std|quantile|describe|corr|pivot_table(?!.*aggfunc))s?[('"]"""
)
_ARITHMETIC = re.compile(r"[/*]|pct_change|normalize")
_LIMIT = re.compile(
    r"(?:(?:head|tail|nlargest|nsmallest)\((?:n=)?|\[:(?=\d)|(?i:limit) (?=\d))([1-9]\d{0,8})?"
)
_UNCOUNTED = re.compile(r"""(?:head|tail|nlargest|nsmallest)\((?:n=)?[A-Za-z_]|keep=['"]all""")
DEFAULT_LIMIT = 5
_DIFFERENCING = re.compile(r"pct_change|\.diff\(")


@dataclass(eq=False)
class Measure:
    """The numbers of one printed object that measure the same thing, such as a column."""

    output: "Output"
    block: Block
    words: frozenset[str]
    """What its name says."""
    name: str
    facts: list["Fact"] = field(default_factory=list)
    """Its numbers, without any total."""

    @functools.cached_property
    def topic(self) -> frozenset[str]:
        """What its name, the title above it and its code say."""
        return self.words | self.implied | concepts(self.block.title)

    @functools.cached_property
    def implied(self) -> frozenset[str]:
        """What its name leaves out, where the code takes just one statistic of just one column."""
        code, amounts = self.output.code, self.output.vocabulary.amounts
        taken = {concept(stem(name)) for name in _AGGREGATE.findall(code.replace("size", "count"))}
        found = {COUNT} if self.words - {TOTAL} and self.words <= COUNTED | {TOTAL} else set()
        if self.facts and self.facts[0].text.endswith("%") and not self.is_signed:
            found.add(SHARE)
        if made := self._named_aggregation:
            column, statistic = made
            is_count = statistic in ("size", "count", "nunique")
            # The mean of revenue is not "the revenue", where another column has that name.
            named = (m.words for m in self.output.measures if m is not self)
            source = (
                frozenset() if any(w and w <= concepts(column) for w in named) else concepts(column)
            )
            return frozenset({COUNT} if is_count else found | source | concepts(statistic))
        if len(taken) == 1 and not (self.words & STATISTICS or _ARITHMETIC.search(code)):
            found |= taken
        used = [n for n in amounts if re.search(rf"""[.'"]{re.escape(n)}\b""", code)]
        used = [
            name
            for name in used
            if f"column {name}" not in self.dimensions and name.lower() not in TIME
        ]
        # A column whose values label the rows, such as a year, is not what is measured.
        axes = {label.axis for n in self.block.numbers[:1] for label in (*n.rows, *n.columns)}
        used = [name for name in used if name not in axes]
        if (
            len(used) == 1
            and not self.words - STATISTICS
            and not {COUNT, "p"} & (self.words or taken)
        ):
            found |= amounts[used[0]]
        return frozenset(found)

    @property
    def _named_aggregation(self) -> tuple[str, ...]:
        """Its column and statistic, where the code says `agg(plots=("yield", "size"))`."""
        way = rf"""\b{re.escape(self.name)} ?= ?\(['"]([^'"]+)['"], ?['"](\w+)['"]\)"""
        found = re.search(way, self.output.code) if self.name else None
        return found.groups() if found else ()

    @functools.cached_property
    def dimensions(self) -> dict[str, set[Key]]:
        found: dict[str, set[Key]] = {}
        for fact in self.facts:
            for dimension, key in fact.keys.items():
                found.setdefault(dimension, set()).add(key)
        return found

    @functools.cached_property
    def description(self) -> str:
        """Its name and title, with the names and units of the columns that it is made from."""
        vocabulary = self.output.vocabulary
        is_plain = COUNT not in self.topic and not re.search(
            r"[*/] ?(?:1e|1_?000)", self.output.code
        )
        sources = [
            f"{name} {vocabulary.units.get(name, '')}"
            for name, said in vocabulary.amounts.items()
            if said & self.topic - STATISTICS and name in self.output.code and is_plain
        ]
        return " ".join([self.name, self.block.title, *sources])

    @functools.cached_property
    def is_complete(self) -> bool:
        """Whether it has all its rows, so that they add up to the whole."""
        if re.search(r"\.\.\.|…", self.output.text):
            return False
        limits = [int(limit or DEFAULT_LIMIT) for limit in _LIMIT.findall(self.output.code)]
        rows = {tuple(label.text for label in number.rows) for number in self.block.numbers}
        # A limit of 3 may have cut each group to 3 rows, but has not cut a table of 7.
        is_cut = any(len(rows) % limit == 0 for limit in limits) or _UNCOUNTED.search(
            self.output.code
        )
        return not (is_cut or (limits and not self.block.is_table))

    @property
    def is_correlation(self) -> bool:
        is_named = CORRELATION in self.topic and "p" not in self.words
        is_other = self.words & (STATISTICS | RATES) - {stem("statistic"), "stat"}
        is_taken = re.search(r"corr|pearsonr|spearmanr", self.output.code) and not is_other
        return bool(is_named or is_taken) and all(abs(fact.value) <= 1 for fact in self.facts)

    @functools.cached_property
    def is_signed(self) -> bool:
        return any(fact.value < 0 or fact.text.startswith("+") for fact in self.facts)

    @functools.cached_property
    def is_change(self) -> bool:
        """Whether it holds differences. pandas leaves a differenced Series its old name."""
        if self.topic & CHANGES:
            return True
        if any(fact.text.startswith("+") for fact in self.facts) and not self.is_correlation:
            return True
        is_relative = SHARE in self.words and re.search(r"[\w)\]] ?- ?[\w(]", self.output.code)
        return self.is_signed and bool(is_relative or _DIFFERENCING.search(self.output.code))

    @functools.cached_property
    def is_later_minus_earlier(self) -> bool:
        """Whether its first number is the difference of two periods in its row, taken that way."""
        for fact in self.facts[:1]:
            beside = (f for m in self.output.measures if m is not self for f in m.facts)
            row = [f for f in beside if f.period and fact.keys.items() <= f.keys.items()]
            if len(row) == 2:
                old, new = sorted(row, key=lambda one: one.period)
                return math.isclose(new.value - old.value, fact.value, rel_tol=0.02)
        return False


@dataclass(eq=False)
class Fact:
    """A number in an output."""

    value: float
    text: str
    keys: dict[str, Key]
    """Whose it is, such as {"column drink": ("latte",), "month": 7}."""
    labels: tuple[str, ...]
    """Its row's labels and its column, as they were printed."""
    measure: Measure

    @property
    def period(self) -> tuple[Key, ...]:
        return tuple(self.keys[part] for part in TIME if part in self.keys)

    def __str__(self) -> str:
        return f"{', '.join(self.labels)}: {self.text}" if self.labels else self.text


class Output:
    """What one cell printed or returned, as facts."""

    def __init__(
        self, text: str, code: str, vocabulary: Vocabulary, is_printed: bool = True
    ) -> None:
        self.text, self.code, self.vocabulary = text, code, vocabulary
        self.code_words = concepts(code)
        self._labels = LabelReader(code, vocabulary)
        self.phrases = self._labels.phrases
        self.measures: list[Measure] = []
        self._facts: list[Fact] = []
        for block in read_blocks(text, code if is_printed else ""):
            if not self._is_preview(block):
                self._add(block)
        if len(self._facts) == 1:  # A lone number is of the rows that its code picks.
            picked = re.findall(r"""== ?['"]([^'"]+)['"]""", code) if "!=" not in code else []
            self._facts[0].keys = self._labels.read(", ".join(picked)).keys | self._facts[0].keys
        self._facts.sort(key=lambda fact: abs(fact.value))

    def between(self, low: float, high: float) -> list[Fact]:
        """Return the facts whose size lies in a range."""
        first = bisect.bisect_left(self._facts, low, key=lambda fact: abs(fact.value))
        last = bisect.bisect_right(self._facts, high, key=lambda fact: abs(fact.value))
        return self._facts[first:last]

    def _is_preview(self, block: Block) -> bool:
        """Whether a block is only a table's first rows, from which nothing follows."""
        shown = {label.axis for number in block.numbers for label in number.rows}
        shown |= {label.text for number in block.numbers for label in number.columns}
        is_whole = any(columns <= shown for columns in self.vocabulary.tables)
        return is_whole and bool(re.search(r"(?m)(?:\bdf|\])\.(?:head|tail|sample)\(", self.code))

    def _add(self, block: Block) -> None:
        axes: dict[tuple[int, str, bool], dict[str, None]] = {}
        for number in block.numbers:
            for axis, label in _placed(number):
                axes.setdefault(axis, {})[label.text] = None
        meanings = {
            axis: self._labels.axis(block, axis, [*labels]) for axis, labels in axes.items()
        }
        title = self._labels.read(block.title)
        measures: dict[tuple[frozenset[str], bool, int], Measure] = {}
        seen = Counter[object]()
        for number in block.numbers:
            placed = [(meanings[axis][label.text], label.text) for axis, label in _placed(number)]
            keys = title.keys | _keys_of([meaning for meaning, _ in placed], block.is_table)
            said = frozenset[str]().union(*(meaning.words for meaning, _ in placed))
            is_percent = number.text.endswith("%")
            # Two numbers on one line of text are two measures, even if no word tells them apart.
            place = (said, is_percent, *keys.items())
            seen[place] += not block.is_table
            if (kind := (said, is_percent, seen[place])) not in measures:
                name = " ".join(text for meaning, text in placed if meaning.words)
                measures[kind] = Measure(self, block, said, name)
            labels = tuple(one.text for _, one in _placed(number) if _is_a_name(one))
            fact = Fact(number.value, number.text, keys, labels, measures[kind])
            if math.isfinite(fact.value):
                self._facts.append(fact)
                if not any(meaning.is_total for meaning, _ in placed):
                    fact.measure.facts.append(fact)
        self.measures += measures.values()


def _is_a_name(label: Label) -> bool:
    """Whether a label names its number. A line above such as "lowest: Ohio" is a result itself."""
    return label.axis != "start" and not (label.axis == "heading" and ": " in label.text)


def _placed(number: Shown) -> list[tuple[tuple[int, str, bool], Label]]:
    """Return a number's labels, each with its axis: the level, the name, and whether of columns."""
    return [
        ((level, label.axis, is_column), label)
        for is_column, labels in ((False, number.rows), (True, number.columns))
        for level, label in enumerate(labels)
        if label.text
    ]


def _keys_of(meanings: list[Meaning], is_table: bool) -> dict[str, Key]:
    """Return the keys of a number's labels. A row with a first and a last date is of neither."""
    keys: dict[str, Key] = {}
    for meaning in meanings:
        if is_table and any(keys.get(d, key) != key for d, key in meaning.keys.items()):
            doubtful = {*TIME} if meaning.keys.keys() & {*TIME} else {*meaning.keys}
            keys = {d: key for d, key in keys.items() if d not in doubtful}
        else:
            keys |= meaning.keys
    return keys
