"""Names for columns and tables."""

from collections import Counter
from collections.abc import Iterable


def distinct_names(names: Iterable[str]) -> list[str]:
    """Return the names with `_2`, `_3` and so on added to those that repeat."""
    wanted = list(names)
    given, taken, numbers = set(wanted), dict[str, None](), Counter[str]()
    for name in wanted:
        free = name
        while free in taken or (free != name and free in given):
            numbers[name] += 1
            free = f"{name}_{numbers[name] + 1}"
        taken[free] = None
    return list(taken)
