"""Finds the months that are missing from a series of monthly files."""

import calendar
import itertools
from collections.abc import Sequence

from codeact.core.table.notes import Note
from codeact.core.table.record import Table
from codeact.core.text import listed
from codeact.tables.stacking.naming import naming_of

MAX_DAYS = 45
"""A monthly export may reach a little into its neighbours."""


def missing_months(members: Sequence[Table]) -> list[Note]:
    """Return a warning if some month between the first and the last has no file or no rows."""
    members = [member for member in members if member.rows]
    named, dated = _named_months(members), _dated_months(members)
    # A file that bears April's name and holds March's rows does not bring April.
    months = sorted(dated if dated and dated < named else named or dated)
    steps = {later - earlier for earlier, later in itertools.pairwise(months)}
    if not steps or all(step % 3 == 0 for step in steps):  # The files are quarterly or yearly.
        return []
    last = max([months[-1], *named]) if dated < named else months[-1]
    missing = sorted(set(range(months[0], last + 1)) - set(months) - dated)
    if not missing or len(missing) > len(months):
        return []
    names = [
        f"{calendar.month_name[month % 12 + 1]} {month // 12 if month >= 24 else ''}".strip()
        for month in missing
    ]
    advice = "Add what is missing, or read totals with that in mind."
    return [Note(f"There is no data for {listed(names)}.", True, advice=advice)]


def _named_months(members: Sequence[Table]) -> set[int]:
    """Return the months in the tables' names, counted from the year 0, if all names have one."""
    namings = [naming_of(member.origin) for member in members]
    if not namings or not all(naming.month for naming in namings):
        return set()
    if all(naming.year for naming in namings):
        return {(naming.year or 0) * 12 + (naming.month or 0) - 1 for naming in namings}
    if _dated_months(members):
        return set()
    # With no years, November, December and January follow each other.
    months = sorted({(naming.month or 0) - 1 for naming in namings})
    turns = (months[at:] + [month + 12 for month in months[:at]] for at in range(len(months)))
    return set(min(turns, key=lambda turn: turn[-1] - turn[0]))


def _dated_months(members: Sequence[Table]) -> set[int]:
    """Return the months that a column of dates covers, if most tables hold about one."""
    for name in members[0].last_dates if members else ():
        if not all(name in member.last_dates for member in members):
            continue
        spans = [member.facts(name).ends for member in members]
        if sum((last - first).days <= MAX_DAYS for first, last in spans) * 2 > len(spans):
            ends = [[day.year * 12 + day.month - 1 for day in span] for span in spans]
            return {month for first, last in ends for month in range(first, last + 1)}
    return set()
