"""Finds SQL filters that match nothing, by comparing them with the columns' known values."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from codeact.core.cell import Finding
from codeact.core.syntax import parse_python
from codeact.core.table.facts import is_text
from codeact.core.table.record import Table
from codeact.core.text import closest

_LABEL = r"'(?:[^']|'')*'"
_FILTER = re.compile(
    rf"""(?ix) ("[^"]+" | `[^`]+` | \b\w+) \s*
    (?: (==? | != | <>) \s* ({_LABEL}) (?!\s*(?:\|\||collate))
    | (?:\snot)? \s in \s* \( \s* ({_LABEL} (?: \s*,\s* {_LABEL} )*) \s* \) )"""
)
_OFFERED, _LONGEST = 12, 200


def unmatched_in_sql(
    tables: Sequence[Table], code: str, lines: Collection[int]
) -> Iterator[Finding]:
    """Yield a finding for each unknown value in the queries on these lines of a cell."""
    if not any(table.engine for table in tables) or not (tree := parse_python(code)):
        return
    for statement in tree.body:
        own = [n for n in lines if statement.lineno <= n <= (statement.end_lineno or 0)]
        texts = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
        for query in (text for text in texts if own and isinstance(text, str)):
            for name, sign, one, several in _FILTER.findall(query):
                column = name.strip('"`')
                is_made = re.search(rf"""(?i)\bas\s+["`]?{re.escape(column)}\b""", code)
                known = [] if is_made else _values(tables, column)
                shown = [text[:_LONGEST] for text in known]
                for label in re.findall(_LABEL, one or several) if known else ():
                    if (value := label[1:-1].replace("''", "'")) not in known:
                        yield Finding(
                            kind="unmatched" if sign in ("=", "==") else "unused",
                            line=own[0],
                            column=column[:_LONGEST],
                            value=value[:_LONGEST],
                            nearest=[*filter(None, [closest(value, shown)])],
                            values=shown if len(known) <= _OFFERED else [],
                        )


def _values(tables: Sequence[Table], column: str) -> list[str]:
    """Return a text column's values, or none unless all are known in every table that has it."""
    facts = [
        table.facts(field.name) if is_text(field.type) else None
        for table in tables
        for field in table.data.schema
        if field.name.lower() == column.lower()
    ]
    if not all(one and one.has_all_values for one in facts):
        return []
    return [*dict.fromkeys(value for one in facts if one for value in one.commonest)]
