"""Detects a text file's delimiter and quoting from its start."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from codeact.tables.columns.texts import looks_like_value

if TYPE_CHECKING:
    from _csv import Reader

USUAL = "\t;|,"  # On a tie the comma loses, as it also occurs in numbers and sentences.
RARE = "\x1f\x01~^: "
NO_DELIMITER = "\x1e"
NO_QUOTE = "\x1d"
SAMPLE_RECORDS = 200


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None
    spaced: bool = False
    """Whether spaces after a delimiter are only there for the eye."""

    @property
    def is_usual(self) -> bool:
        """Whether Arrow's CSV reader can read this dialect."""
        return not (self.spaced or self.escape) and self.delimiter.isascii()

    def reader(self, lines: Iterable[str], strict: bool) -> "Reader":
        if self.escape:  # A backslash escapes quotes, delimiters and itself, but not C:\temp.
            guarded = (self.quote, self.delimiter, self.escape)

            def kept(found: re.Match[str]) -> str:
                return found[0] if found[1] in guarded else f"\\{found[0]}"

            lines = (re.sub(r"(?s)\\(.?)", kept, line) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.spaced,
            strict=strict,
        )


def find_dialect(sample: str, delimiter: str | None) -> Dialect:
    if delimiter:
        return _quoting(sample, delimiter)
    dialects = [_quoting(sample, candidate) for candidate in USUAL if candidate in sample]
    fits = {dialect: _fit(_records(sample, dialect)) for dialect in dialects}
    if any(fits.values()):
        best = max(fits, key=fits.__getitem__)
        single = best.delimiter == "," and _is_one_column(_records(sample, best))
        return replace(best, delimiter=NO_DELIMITER) if single else best
    rare = (_quoting(sample, candidate) for candidate in RARE if candidate in sample)
    return next((d for d in rare if _fits_exactly(sample, d)), Dialect(NO_DELIMITER))


def _quoting(sample: str, delimiter: str) -> Dialect:
    between = re.escape(delimiter)

    def wrapped(quote: str) -> int:
        field = rf"(?:^|(?<={between})) ?{quote}[^{quote}\n]{{0,999}}{quote}(?={between}|\r|$)"
        return len(re.findall(field, sample, re.MULTILINE))

    lone = re.findall(rf'(?:^|(?<={between}))"(?={between}|\r|$)', sample, re.MULTILINE)
    if lone and len(lone) == sample.count('"'):  # They are ditto marks, or enclose a delimiter.
        either = (Dialect(delimiter, NO_QUOTE), Dialect(delimiter))
        return min(either, key=lambda one: len({*map(len, filter(None, _records(sample, one)))}))
    # An apostrophe is a quote only if most lines use it, and nearly always in pairs.
    opened = len(re.findall(rf"(?:^|{between}) ?'", sample, re.MULTILINE))
    singles = wrapped("'") if opened and delimiter != "'" else 0
    common = singles * 2 > sample.count("\n") and singles >= 0.7 * opened
    quote = "'" if common and singles > wrapped('"') else '"'
    spaced = delimiter == " " or bool(re.search(rf"{between} +{quote}", sample))
    dialect = Dialect(delimiter, quote)
    if spaced and delimiter != " ":  # The space and quote may stand inside a quoted cell.
        cells = (cell for row in _records(sample, dialect) for cell in row)
        spaced = any(re.match(rf" +{quote}", cell) and cell.count(quote) < 3 for cell in cells)
    dialect = replace(dialect, spaced=spaced)
    if f"\\{quote}" in sample and delimiter != "\\":
        escaped = replace(dialect, escape="\\")
        return max(dialect, escaped, key=lambda either: _sound_lines(sample, either))
    return dialect


def _sound_lines(sample: str, dialect: Dialect) -> int:
    """Return how many lines parse before the first error."""
    reader, lines = dialect.reader(io.StringIO(sample, newline=""), strict=True), 0
    try:
        for _ in reader:
            lines = reader.line_num
    except csv.Error:
        pass
    return lines


def _records(sample: str, dialect: Dialect) -> list[list[str]]:
    reader = dialect.reader(io.StringIO(sample, newline=""), strict=False)
    return list(itertools.islice(reader, SAMPLE_RECORDS))


def _fit(records: list[list[str]]) -> float:
    """Score a dialect by how many records it splits into the same several fields."""
    rows = [row for row in records if any(row) and not row[0].startswith("# ")]
    split = Counter(len(row) for row in rows if len(row) > 1)
    # A delimiter that the first line and most others lack is only part of some cells.
    if not split or (len(rows[0]) == 1 and split.total() < max(2, len(rows) / 4)):
        return 0
    torn = sum(
        any(cell.count('"') == 1 and '"' in cell[0] + cell[-1] for cell in row) for row in rows
    )
    return (max(split.values()) + split.total() - torn) / 2


def _is_one_column(records: list[list[str]]) -> bool:
    """Whether one name stands over cells with commas of their own, such as 1,5 or Smith, Jane."""
    if len(records[0]) != 1 or not all(records[1:2]):
        return False
    rows = [row for row in records[1:] if row]
    return all(looks_like_value(",".join(row)) for row in rows) or (
        all(cell.startswith(" ") for row in rows for cell in row[1:])
        and not any(looks_like_value(cell) for row in rows for cell in row)
    )


def _fits_exactly(sample: str, dialect: Dialect) -> bool:
    """Whether a rare delimiter fits. It also occurs in prose, so every line must agree."""
    rows = _records(sample, dialect)
    if dialect.delimiter == " ":
        rows = [[*filter(None, row)] for row in rows[: SAMPLE_RECORDS - 1] if row]
    else:
        rows = [row for row in rows if row]
    # The sample may end in mid-line, and R leaves its first column unnamed.
    whole = rows if len(rows) < 20 else rows[:-1]
    widths = {len(row) for row in (whole[1:] if sample.startswith('"') else whole)}
    if len(rows) < 2 or len(widths) > 1 or widths == {1}:
        return False
    if dialect.delimiter not in ": ":
        return True
    return not looks_like_value(dialect.delimiter.join(rows[1])) and any(
        all(map(looks_like_value, column)) for column in zip(*rows[1:19], strict=False)
    )
