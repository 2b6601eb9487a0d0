"""Says what each number of an output is: whose it is, and what it measures."""

import bisect
import functools
import math
import re
from collections import Counter
from dataclasses import dataclass, field

from codeact.core.text import words
from codeact.review.grounding.sentences import names
from codeact.review.grounding.sentences.grids import Block, Label, Shown
from codeact.review.grounding.sentences.layouts import read_blocks
from codeact.review.grounding.sentences.names import CYCLES, TIME, Key, Phrases, Vocabulary
from codeact.review.grounding.sentences.words import (
    CHANGES,
    CORRELATION,
    COUNT,
    COUNTED,
    RATES,
    STATISTICS,
    TOTAL,
    concept,
    concepts,
    phrase,
    stem,
)

_TOTALS = re.compile(r"(?i)all|(grand )?total|overall")
_TRUTHS = dict.fromkeys(("yes", "true", "1"), names.YES) | dict.fromkeys(
    ("no", "false", "0"), names.NO
)
_QUANTILES = {"25%": "lower quartile", "50%": "median", "75%": "upper quartile"}
_PARTS = {"quarter": "quarter", "month": "month", "hour": "hour", "weekday": "weekday|dayofweek"}
_AGGREGATE = re.compile(
    r"""(?i)(?:\b|_)(sum|mean|avg|median|count|nunique|len|max|min|std|quantile|describe|corr|pivot_table(?!.*aggfunc))s?[('"]"""
)
_ARITHMETIC = re.compile(r"[/*]|pct_change|normalize")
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
        if len(taken) == 1 and not (self.words & STATISTICS or _ARITHMETIC.search(code)):
            found |= taken
        used = [n for n in amounts if re.search(rf"""[.'"]{re.escape(n)}\b""", code)]
        used = [
            name
            for name in used
            if f"column {name}" not in self.dimensions and name.lower() not in TIME
        ]
        if len(used) == 1 and not self.words - STATISTICS and COUNT not in taken | self.words:
            found |= amounts[used[0]]
        return frozenset(found)

    @functools.cached_property
    def dimensions(self) -> dict[str, set[Key]]:
        found: dict[str, set[Key]] = {}
        for fact in self.facts:
            for dimension, key in fact.keys.items():
                found.setdefault(dimension, set()).add(key)
        return found

    @property
    def is_correlation(self) -> bool:
        is_named = CORRELATION in self.topic and "p" not in self.words
        is_other = self.words & (STATISTICS | RATES) - {stem("statistic"), "stat"}
        is_taken = re.search(r"corr|pearsonr|spearmanr", self.output.code) and not is_other
        return bool(is_named or is_taken) and all(abs(fact.value) <= 1 for fact in self.facts)

    @functools.cached_property
    def is_change(self) -> bool:
        """Whether it holds differences. pandas leaves a differenced Series its old name."""
        if self.topic & CHANGES:
            return True
        is_signed = any(fact.value < 0 for fact in self.facts)
        return is_signed and bool(_DIFFERENCING.search(self.output.code))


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


@dataclass
class _Meaning:
    """What one label adds to the numbers that it stands beside."""

    keys: dict[str, Key] = field(default_factory=dict)
    words: frozenset[str] = frozenset()
    is_total: bool = False


class Output:
    """What one cell printed or returned, as facts."""

    def __init__(self, text: str, code: str, vocabulary: Vocabulary) -> None:
        self.text, self.code, self.vocabulary = text, code, vocabulary
        self.code_words = concepts(code)
        self.phrases: Phrases = {}
        self.measures: list[Measure] = []
        self._facts: list[Fact] = []
        for block in read_blocks(text, code):
            if not self._is_preview(block):
                self._add(block)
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
        meanings = {axis: self._axis(block, axis, [*labels]) for axis, labels in axes.items()}
        title = self._read(block.title)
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
            labels = tuple(l.text for _, l in _placed(number) if l.axis != "start")
            fact = Fact(number.value, number.text, keys, labels, measures[kind])
            if math.isfinite(fact.value):
                self._facts.append(fact)
                if not any(meaning.is_total for meaning, _ in placed):
                    fact.measure.facts.append(fact)
        self.measures += measures.values()

    def _axis(
        self, block: Block, axis: tuple[int, str, bool], labels: list[str]
    ) -> dict[str, _Meaning]:
        """Return what each label of one axis means: a period, a row's name, or a measure."""
        _, name, is_column = axis
        totals = {t: _Meaning(is_total=True) for t in labels if _TOTALS.fullmatch(t)}
        rest = [label for label in labels if label not in totals]
        read = {label: self._read(_QUANTILES.get(label, label)) for label in labels}
        if name == "start":
            return {label: _Meaning(meaning.keys) for label, meaning in read.items()}
        if not rest or name in ("heading", "beside"):
            return read
        if numbered := self._numbered(name, rest):
            return numbered | totals
        periods = [read[label] for label in rest if {*read[label].keys} & {*TIME, *CYCLES}]
        if len(periods) * 2 >= len(rest):
            _coarsen(periods)
            return read | totals
        if not is_column and len(rest) > 2 and any({*rest} <= t for t in self.vocabulary.tables):
            if len(columns := {c.text for number in block.numbers for c in number.columns}) == 1:
                return {label: self._column_name(label, label in columns) for label in rest}
        homes = Counter(d for label in rest for d in self.vocabulary.phrases.get(phrase(label), ()))
        dimension = f"column {name}"
        if homes and dimension not in homes:
            dimension = homes.most_common(1)[0][0]
        measuring = STATISTICS | self.vocabulary.words
        plain = [label for label in rest if not (read[label].words & measuring or read[label].keys)]
        is_known = homes[dimension] * 2 >= len(rest)
        is_named = block.is_table and bool(name) and not {*rest} & {*self.vocabulary.amounts}
        if not (is_known or is_named or (not is_column and len(plain) == len(rest) > 1)):
            return read
        for label in rest:
            if is_named or label in plain or phrase(label) in self.vocabulary.phrases:
                read[label] = _Meaning({dimension: names.add_label(self.phrases, dimension, label)})
        return read | totals

    def _column_name(self, label: str, is_own: bool) -> _Meaning:
        """Return the meaning of a row that stands for a column, as in `df.corr()["price"]`."""
        if is_own:
            return _Meaning(is_total=True)
        return _Meaning(
            {names.COLUMNS: names.add_label(self.phrases, names.COLUMNS, " ".join(words(label)))}
        )

    def _numbered(self, name: str, labels: list[str]) -> dict[str, _Meaning] | None:
        """Return the meanings of labels that are all whole numbers, or all yes and no."""
        dimension = f"column {name}"
        if name and len(labels) <= 2 and all(label.lower() in _TRUTHS for label in labels):
            said = tuple(word for word in phrase(name) if word not in ("is", "has", "flag"))
            self.phrases.setdefault(said, {})[dimension] = names.YES
            return {label: _Meaning({dimension: _TRUTHS[label.lower()]}) for label in labels}
        if not all(re.fullmatch(r"\d{1,18}(\.0)?", label) for label in labels):
            return None
        numbers = {label: int(label.removesuffix(".0")) for label in labels}
        parts = [part for part, way in _PARTS.items() if re.fullmatch(way, name.lower())]
        if not parts and name not in self.vocabulary.amounts:
            parts = [
                part for part, way in _PARTS.items() if re.search(rf"dt\.({way})\b", self.code)
            ]
        if all(1900 <= number <= 2100 for number in numbers.values()):
            parts = ["year"]
        if len(parts) == 1 and not (parts == ["weekday"] and name in self.vocabulary.amounts):
            return {label: _Meaning({parts[0]: number}) for label, number in numbers.items()}
        return {
            label: _Meaning({dimension: names.add_numbered(self.phrases, dimension, name, number)})
            for label, number in numbers.items()
        }

    def _read(self, label: str) -> _Meaning:
        """Split a label such as `latte_july_revenue` into the rows that it names, and the rest."""
        text = re.sub(r"(?i)\br\^?[2²]", "rsquared", label.replace("_", " "))
        if not text:
            return _Meaning()
        if any(label in columns for columns in self.vocabulary.tables) and not any(
            names.periods_in(text.title())
        ):
            return _Meaning(words=concepts(text))
        mentions = [*names.periods_in(text.title() if text.islower() else text)]
        if not re.fullmatch(r"[-\d :Q]+", text):
            mentions += (
                m for m in names.labels_in(text, [self.vocabulary.phrases]) if not m.is_weak
            )
        keys: dict[str, set[Key]] = {}
        for mention in mentions:
            keys.setdefault(mention.dimension, set()).add(mention.key)
            text = text[: mention.start] + " " * (mention.end - mention.start) + text[mention.end :]
        # A label such as "July to August" or "Latte vs Mocha" is not of either one.
        single = {dimension: some.pop() for dimension, some in keys.items() if len(some) == 1}
        said = concepts(text.replace("%", " share "))
        return _Meaning(single, said)


def _placed(number: Shown) -> list[tuple[tuple[int, str, bool], Label]]:
    """Return a number's labels, each with its axis: the level, the name, and whether of columns."""
    return [
        ((level, label.axis, is_column), label)
        for is_column, labels in ((False, number.rows), (True, number.columns))
        for level, label in enumerate(labels)
        if label.text
    ]


def _keys_of(meanings: list[_Meaning], is_table: bool) -> dict[str, Key]:
    """Return the keys of a number's labels. A row with a first and a last date is of neither."""
    keys: dict[str, Key] = {}
    for meaning in meanings:
        if is_table and any(keys.get(d, key) != key for d, key in meaning.keys.items()):
            doubtful = {*TIME} if meaning.keys.keys() & {*TIME} else {*meaning.keys}
            keys = {d: key for d, key in keys.items() if d not in doubtful}
        else:
            keys |= meaning.keys
    return keys


def _coarsen(periods: list[_Meaning]) -> None:
    """Turn the dates by which pandas labels months, quarters and years into those periods."""
    days = {period.keys.get("day") for period in periods}
    months = {period.keys.get("month") for period in periods}
    if all(period.keys.get("hour") == 0 and "day" in period.keys for period in periods):
        for period in periods:
            del period.keys["hour"]
    if len(months) + len({period.keys.get("year") for period in periods}) < 3:
        return
    if days == {1} or days <= {28, 29, 30, 31}:
        is_quarterly = len(periods) > 2 and (months <= {1, 4, 7, 10} or months <= {3, 6, 9, 12})
        for period in periods:
            del period.keys["day"]
            if months in ({1}, {12}):
                del period.keys["month"]
            elif is_quarterly and isinstance(month := period.keys.pop("month"), int):
                period.keys["quarter"] = (month + 2) // 3
