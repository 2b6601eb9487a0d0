"""Names for columns and tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

_ENDS_IN_A_YEAR = re.compile(r"(?<!\w)(FY ?)?(19|20)\d\d([-–/]\d{2,4})?$")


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


def with_their_years(names: Sequence[str]) -> list[str]:
    """Name `2024, Notes, Target, 2025, Notes, Target` as `2024, 2024 Notes, 2024 Target` and so on.

    A repeated name is changed only if it follows a year each time, and always at one distance.
    """
    counts, places = Counter(names), defaultdict[str, list[tuple[int, int | None]]](list)
    leader = None
    for at, name in enumerate(names):
        if counts[name] == 1:
            leader = at if _ENDS_IN_A_YEAR.search(name) else None
        elif name:
            places[name].append((at, leader))
    dated = list(names)
    for name, found in places.items():
        led = [(at, leader) for at, leader in found if leader is not None]
        if len(led) == len(found) and len({at - leader for at, leader in led}) == 1:
            for at, leader in led:
                dated[at] = f"{names[leader]} {_own_part(name, names[leader])}"
    return dated


def _own_part(name: str, leader: str) -> str:
    """Return a name without the first words that it shares with another, as from an upper row."""
    own = name.split(" ")
    for word in leader.split(" "):
        if len(own) == 1 or own[0] != word:
            break
        del own[0]
    return " ".join(own)
