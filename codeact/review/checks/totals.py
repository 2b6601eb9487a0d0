"""Finds code that adds up all tables, and so counts the rows again in their tables of totals."""

import re
from collections.abc import Iterator, Sequence

from codeact.core.table.facts import column_type
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted
from codeact.review.checks.doubts import REPEATED, Doubt
from codeact.review.checks.unsettled import names

_TAKES_ALL = re.compile(
    r"\btables\.(values|items|keys)\(|(\bin |\bconcat\(|\blist\()tables\b(?![.\[])"
)
_COMBINES = re.compile(r"\b(sum|concat)\(|\+=")
# Such code picks the tables by name, or knows of the totals.
_TELLS_APART = re.compile(r"""totals["']|["']total["'] (not )?in\b|endswith\(""")


def totals_taken_too(tables: Sequence[Table], code: str) -> Iterator[Doubt]:
    """Yield a doubt if the `code` that an answer rests on combines tables with their own totals."""
    if not (_TAKES_ALL.search(code) and _COMBINES.search(code)) or _TELLS_APART.search(code):
        return
    # Code that names no column of numbers counts rows, or takes every column.
    used = {name for table in tables for name in _numbers(table) if names(code, name)}
    totals = [t.name for t in tables if t.totals_of and (not used or used & _numbers(t))]
    if totals:
        advice = 'Leave out the tables whose names end in "totals".'
        yield Doubt(
            f"The code takes all tables, also {listed([*map(quoted, totals)], 3)}, and so counts "
            f"rows twice. {advice}",
            f"The code takes all tables, and so counts rows twice. {advice}",
            kind=REPEATED,
        )


def _numbers(table: Table) -> set[str]:
    return {f.name for f in table.data.schema if column_type(f.type) in ("integer", "number")}
