"""Takes back what a failed cell did to the tables.

The model's corrected cell repeats the failed one's first lines, and would apply them twice.
"""

from typing import Any

import pandas as pd


class Snapshot:
    def __init__(self, namespace: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
        places = [(namespace, "df"), *((tables, name) for name in tables)]
        frames = [
            (owner, name, frame)
            for owner, name in places
            if isinstance(frame := owner.get(name), pd.DataFrame)
        ]
        # pandas copies on write, so this costs nothing until a cell changes a column.
        copies = {id(frame): frame.copy(deep=False) for _, _, frame in frames}
        self._kept = [(owner, name, copies[id(frame)]) for owner, name, frame in frames]

    def restore(self) -> bool:
        """True if anything had changed. Added columns are harmless, and stay."""
        changed = [place for place in self._kept if not _intact(place[0].get(place[1]), place[2])]
        for owner, name, before in changed:
            owner[name] = before
        return bool(changed)


def _intact(now: object, before: pd.DataFrame) -> bool:
    return isinstance(now, pd.DataFrame) and now.iloc[:, : before.shape[1]].equals(before)
