"""Names for columns and tables."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable

from codeact.tables.notes import listed, quoted


def distinct_names(names: Iterable[str]) -> list[str]:
    wanted = list(names)
    given, taken, numbers = set(wanted), dict[str, None](), Counter[str]()
    for name in wanted:
        free = name
        while free in taken or (free != name and free in given):
            numbers[name] += 1
            free = f"{name}_{numbers[name] + 1}"
        taken[free] = None
    return list(taken)


def words(name: str) -> list[str]:
    """`orderDate`, `order_date` and `Order date` have the same words."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def closest(wanted: str, names: Iterable[str]) -> str | None:
    folded = {name.casefold(): name for name in names}
    return next((folded[n] for n in difflib.get_close_matches(wanted.casefold(), folded, 1)), None)


def nearest(wanted: str, names: Iterable[str]) -> str:
    """What to offer for a name that does not exist: all if they are few, else the likeliest."""
    offered = list(names)
    if len(offered) > 15:
        offered = difflib.get_close_matches(wanted, offered, len(offered), 0)
    return listed([quoted(name) for name in offered], 15)
