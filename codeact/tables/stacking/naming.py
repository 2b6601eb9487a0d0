"""What the name of a file or sheet says: its series, its month, and the part that it plays."""

import functools
import re
from dataclasses import dataclass
from pathlib import PurePath

from codeact.core.table.origin import Origin
from codeact.core.text import words
from codeact.tables.columns.calendar import month_number

_PARTS = {
    "plan": "budget plan planned forecast target targets quota",
    "in": "in inbound income receivable receivables credits",
    "out": "out outbound expenses expense costs cost spend payable payables debits",
    "sales": "sales sale orders order revenue",
    "returns": "returns refunds cancellations",
    "purchases": "purchases purchasing",
    "invoices": "invoices",
    "payments": "payments",
    "imports": "imports",
    "customers": "customers clients",
    "suppliers": "suppliers vendors",
    "prices": "prices price rates",
    "volume": "volume volumes quantity quantities units",
    "profit": "profit profits margin margins",
    "people": "population headcount",
    "before": "before",
    "after": "after",
    "train": "train",
    "test": "test",
}
"""Words that tell apart tables with the same columns, whose rows must not be added together."""
_PART_OF = {word: part for part, text in _PARTS.items() for word in text.split()}
MAIN_PARTS = ("sales", "invoices", "payments", "in", "out", "purchases", "customers")
"""The parts that a table may play without saying so, as april.csv does beside sales_march.csv."""
_COUNTERS = {"copy", "final", "week", "wk", "kw", "month", "fy", "part", "rev"}
_GENERIC = {"sheet", "table", "tab", "tabelle", "feuil", "hoja", "figure", "fig", "page", "data"}
_YEAR = r"((?:19|20)\d\d)"
_YEAR_FIRST = re.compile(rf"(?<!\d){_YEAR}[-_. m]?(0[1-9]|1[0-2]|(?<=\D)[1-9])(?![-_. ]?\d)")
_MONTH_FIRST = re.compile(rf"(?<![\dq])(?<!\d[-_. ])(0?[1-9]|1[0-2])[-_. ]{_YEAR}(?!\d)")


@dataclass(frozen=True)
class Naming:
    series: tuple[str, ...]
    """The name's words without dates and numbers, which the files of one series share."""
    parts: frozenset[str]
    year: int | None
    month: int | None
    is_numbered: bool
    """Whether the name has a month or a number, and is not merely like "Table 2"."""


def naming_of(origin: Origin) -> Naming:
    stem = origin.file.unpacked_name.stem if origin.file else origin.label
    return naming(PurePath(origin.member).stem if origin.member else stem, origin.sheet)


@functools.lru_cache(4096)
def naming(stem: str, sheet: str | None = None) -> Naming:
    text = f"{sheet or ''} / {stem}".lower()
    said = words(f"{stem} {sheet or ''}")
    series = series_words(f"{stem} {sheet or ''}")
    year = int(found[1]) if (found := re.search(rf"(?<!\d){_YEAR}(?!\d)", text)) else None
    month = next(filter(None, map(month_in, reversed(said))), None)
    if not month and (found := _YEAR_FIRST.search(text)):
        year, month = int(found[1]), int(found[2])
    elif not month and (found := _MONTH_FIRST.search(text)):
        year, month = int(found[2]), int(found[1])
    counted = re.sub(rf"(?:{'|'.join(_GENERIC)})[\W_]*\d[\d.]*", "", text)
    # A sheet's own name says more than its workbook's, as in the sheet Returns of sales.xlsx.
    parts = _parts_in(sheet or "") or _parts_in(stem)
    return Naming(series, parts, year, month, bool(month or re.search(r"\d", counted)))


def series_words(name: str) -> tuple[str, ...]:
    """Return a name's words, without those that only count or date it."""
    return tuple(
        word
        for word in words(name)
        if not (word.isdigit() or month_in(word) or word in _COUNTERS or word in _GENERIC)
        and (len(word) > 1 or not word.isascii())
    )


def month_in(word: str) -> int | None:
    return month_number(word) if word.isalpha() and word not in ("marco", "gen") else None


def _parts_in(name: str) -> frozenset[str]:
    said = words(name)
    if len(said) > 2 and "in" in said[1:-1]:  # As in "sales in March", the word only joins others.
        said.remove("in")
    parts = {_PART_OF[word] for word in said if word in _PART_OF}
    return frozenset(parts - {"sales"} or parts)  # A file of sales returns is one of returns.
