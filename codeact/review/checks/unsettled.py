"""Finds the columns that an answer uses although their files do not fit together there."""

import re
from collections.abc import Sequence

from codeact.core.table.record import Table


def unsettled_uses(tables: Sequence[Table], work: str, asked: str) -> list[str]:
    """Return the message for each unsettled column that the `work`, code or an answer, names.

    If the user has named both a column and what it may have become, and the code uses both, they
    have settled it in words.
    """
    messages = []
    for table in tables:
        for note in (note for note in table.notes if note.is_unsettled):
            used = [name for name in note.columns if names(work, name)]
            if used and sum(names(asked.casefold(), name.casefold()) for name in used) < 2:
                messages.append(f"{table.label}: {note}")
    return messages


def names(text: str, name: str) -> bool:
    """Whether a text has a name as a whole word."""
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
