"""Tells the user which answers rest on a changed table, and gives them the way back."""

import re
from collections.abc import Sequence

from codeact.agent.run import Branch
from codeact.core.cell import ChangedTable
from codeact.core.errors import InputError, check_choice
from codeact.core.table.record import Table
from codeact.core.text import counted, listed, quoted
from codeact.review.grounding import Ledger


def change_warnings(branch: Branch) -> list[str]:
    """The warnings about changed tables that the open question's answer needs."""
    kernel, ledger = branch.kernel, branch.ledger
    tables = {table.name: table for table in ledger.tables}
    warnings = [
        _rests_on(change, tables.get(change.name or "", ledger.tables[0]))
        for change in kernel.changed_tables
        if not ledger.current or _is_used(change, _code_since(change, ledger))
    ]
    if lost := [quoted(change.name or "df") for change in kernel.lost_changes]:
        warnings.append(
            f"The changes to {listed(lost)} were lost when the sandbox restarted, so this answer "
            "is about the data as it was read. Make them again."
        )
    return warnings


def reset_code(tables: Sequence[Table], names: Sequence[str]) -> str:
    """A cell that puts the named tables, or all of them, back as they were read."""
    # No cell can change a table that lies in a database.
    known = [table.name for table in tables if not table.is_elsewhere]
    if not known:
        raise InputError("No table here can be changed, so there is nothing to reset.")
    for name in names:
        check_choice("table", name, ["df", *known])
    chosen = [name if name in known else known[0] for name in names] or known
    return "\n".join(
        f"tables[{name!r}] = table_as_read({name!r})\nkeep_table({name!r}, tables[{name!r}])"
        for name in chosen
    )


def _code_since(change: ChangedTable, ledger: Ledger) -> str:
    """The open question's code, and the lines since the change that made its variables."""
    cells = [cell for cell in ledger.current if not cell.result.error]
    places = {place for cell in cells for place in cell.trace.read.places}
    since = [place for place in places if ledger.entries[place[0]].question > change.question]
    return "\n".join([*(cell.code for cell in cells), *ledger.code_at(since).values()])


def _is_used(change: ChangedTable, code: str) -> bool:
    """Whether the code may read the part of the table that has changed."""
    if change.only_adds_columns:
        return any(column.removesuffix("…") in code for column in change.new_columns)
    if change.is_df and re.search(r"\bdf\b", code):
        return True
    if change.name is None:
        return False
    picks_by_name = not re.search(r"""\btables\b(?!\[["'][^"'\\]*["']\])""", code)
    is_in_sql = re.search(r"\b(sql|duckdb)\b", code) and change.name.lower() in code.lower()
    is_picked = re.search(rf"""\btables\[["']{re.escape(change.name)}["']""", code)
    return bool(is_picked or is_in_sql or not picks_by_name)


def _rests_on(change: ChangedTable, table: Table) -> str:
    how = "and not as it was read"
    if change.rows not in (None, table.rows):
        how = f"with {counted(change.rows or 0, 'row')} where {table.rows:,} were read"
    return (
        f"This answer uses {quoted(table.name)} as question {change.question} changed it, {how}. "
        "To go back, ask for that, or reset the tables."
    )
