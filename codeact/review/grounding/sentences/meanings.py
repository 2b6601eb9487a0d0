"""Says what a printed label stands for: a period, a row's name, or what is measured."""

import re
from collections import Counter
from dataclasses import dataclass, field

from codeact.core.text import words
from codeact.review.grounding.sentences import names
from codeact.review.grounding.sentences.grids import Block
from codeact.review.grounding.sentences.names import CYCLES, TIME, Key, Phrases, Vocabulary
from codeact.review.grounding.sentences.quantities import units_in
from codeact.review.grounding.sentences.words import (
    STATISTICS,
    concepts,
    phrase,
)

_TOTALS = re.compile(r"(?i)all|(grand )?total|overall")
_TRUTHS = dict.fromkeys(("yes", "true", "1"), names.YES) | dict.fromkeys(
    ("no", "false", "0"), names.NO
)
_QUANTILES = {"25%": "lower quartile", "50%": "median", "75%": "upper quartile"}
_PARTS = {"quarter": "quarter", "month": "month", "hour": "hour", "weekday": "weekday|dayofweek"}


@dataclass
class Meaning:
    """What one label adds to the numbers that it stands beside."""

    keys: dict[str, Key] = field(default_factory=dict)
    words: frozenset[str] = frozenset()
    is_total: bool = False


class LabelReader:
    """Reads the labels of one output, and collects the ways in which a sentence may name them."""

    def __init__(self, code: str, vocabulary: Vocabulary) -> None:
        self.code, self.vocabulary = code, vocabulary
        self.phrases: Phrases = {}

    def axis(
        self, block: Block, axis: tuple[int, str, bool], labels: list[str]
    ) -> dict[str, Meaning]:
        """Return what each label of one axis means: a period, a row's name, or a measure."""
        _, name, is_column = axis
        totals = {t: Meaning(is_total=True) for t in labels if _TOTALS.fullmatch(t)}
        rest = [label for label in labels if label not in totals]
        read = {label: self.read(_QUANTILES.get(label, label)) for label in labels}
        if name == "start":
            return {label: Meaning(meaning.keys) for label, meaning in read.items()}
        if not rest or name in ("heading", "beside"):
            return read
        if numbered := self._numbered(name, rest):
            return numbered | totals
        periods = [read[label] for label in rest if {*read[label].keys} & {*TIME, *CYCLES}]
        if len(periods) * 2 >= len(rest):
            _coarsen(periods)
            return read | totals
        if not is_column and len(rest) > 2 and any({*rest} <= t for t in self.vocabulary.tables):
            columns = {column.text for number in block.numbers for column in number.columns}
            if len(columns) == 1 or not columns & {*rest}:
                return {label: self._column_name(label, label in columns) for label in rest}
        homes = Counter(d for label in rest for d in self.vocabulary.phrases.get(phrase(label), ()))
        dimension = f"column {name}"
        if homes and dimension not in homes:
            dimension = homes.most_common(1)[0][0]
        measuring = STATISTICS | self.vocabulary.words
        plain = [
            label
            for label in rest
            if not (read[label].words & STATISTICS or read[label].keys)
            if not read[label].words & measuring or (" " in label and read[label].words - measuring)
        ]
        is_known = homes[dimension] * 2 >= len(rest)
        is_named = block.is_table and bool(name) and not {*rest} & {*self.vocabulary.amounts}
        if not (is_known or is_named or (not is_column and len(plain) == len(rest) > 1)):
            return read
        for label in rest:
            if is_column and self._is_added(label):
                continue
            if is_named or label in plain or phrase(label) in self.vocabulary.phrases:
                read[label] = Meaning({dimension: names.add_label(self.phrases, dimension, label)})
        return read | totals

    def _is_added(self, label: str) -> bool:
        """Whether the code added a column to a pivot, as in `table["growth"] = ...`."""
        is_set = re.search(
            rf"""(?:['"]{re.escape(label)}['"]\] ?|\b{re.escape(label)} ?)=(?!=)""", self.code
        )
        return bool(is_set) and phrase(label) not in self.vocabulary.phrases

    def _column_name(self, label: str, is_own: bool) -> Meaning:
        """Return the meaning of a row that stands for a column, as in `df.corr()["price"]`."""
        if is_own:
            return Meaning(is_total=True)
        key = names.add_label(self.phrases, names.COLUMNS, " ".join(words(label)))
        # People leave the unit out of a name such as `revenue_usd`.
        if short := phrase(" ".join(word for word in words(label) if not units_in(word))):
            self.phrases.setdefault(short, {}).setdefault(names.COLUMNS, key)
        return Meaning({names.COLUMNS: key})

    def _numbered(self, name: str, labels: list[str]) -> dict[str, Meaning] | None:
        """Return the meanings of labels that are all whole numbers, or all yes and no."""
        dimension = f"column {name}"
        if name and len(labels) <= 2 and all(label.lower() in _TRUTHS for label in labels):
            said = tuple(word for word in phrase(name) if word not in ("is", "has", "flag"))
            self.phrases.setdefault(said, {})[dimension] = names.YES
            return {label: Meaning({dimension: _TRUTHS[label.lower()]}) for label in labels}
        if not all(re.fullmatch(r"\d{1,18}(\.0)?", label) for label in labels):
            return None
        numbers = {label: int(label.removesuffix(".0")) for label in labels}
        parts = [part for part, way in _PARTS.items() if re.fullmatch(way, name.lower())]
        if not parts and name not in self.vocabulary.amounts:
            prefix = r"dt\." if name else r"\b"
            parts = [
                part for part, way in _PARTS.items() if re.search(rf"{prefix}({way})\b", self.code)
            ]
        if all(1900 <= number <= 2100 for number in numbers.values()):
            parts = ["year"]
        if len(parts) == 1 and not (parts == ["weekday"] and name in self.vocabulary.amounts):
            return {label: Meaning({parts[0]: number}) for label, number in numbers.items()}
        return {
            label: Meaning({dimension: names.add_numbered(self.phrases, dimension, name, number)})
            for label, number in numbers.items()
        }

    def read(self, label: str) -> Meaning:
        """Split a label such as `latte_july_revenue` into the rows that it names, and the rest."""
        text = re.sub(r"(?i)\br\^?[2²]", "rsquared", label.replace("_", " "))
        if text == "size" and text not in self.vocabulary.amounts:
            text = "count"
        if not text:
            return Meaning()
        is_column = any(label in columns for columns in self.vocabulary.tables)
        is_value = phrase(label) in self.vocabulary.phrases or any(names.periods_in(text.title()))
        if is_column and not is_value:
            return Meaning(words=concepts(text))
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
        return Meaning(single, said)


def _coarsen(periods: list[Meaning]) -> None:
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
