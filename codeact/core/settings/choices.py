"""The values that options take.

The names are listed here, apart from their implementations, since those load pandas and pydantic,
which `--help` and a press of Tab cannot wait for. A test holds the two together.
"""

import difflib
import re
from collections.abc import Iterable

STRATEGIES = {
    "act": (),
    "reflect": ("analyst", "critic"),
    "revise": ("analyst", "researcher", "reviser"),
    "reflexion": ("analyst", "evaluator", "reflector"),
    "lats": ("analyst", "judge"),
    "plan-execute": ("executor", "planner", "replanner"),
    "rewoo": ("planner", "solver", "worker"),
    "compiler": ("joiner", "planner", "worker"),
    "vote": ("analyst",),
    "supervisor": ("analyst", "researcher", "reviewer", "supervisor"),
    "network": ("analyst", "researcher", "reviewer"),
    "hierarchy": (
        "analysis",
        "analyst",
        "explorer",
        "lead",
        "research",
        "researcher",
        "reviewer",
        "supervisor",
    ),
}
"""With their roles."""
REPORT = "report"
REPORT_ROLES = ("planner", "researcher", "analyst", "writer", "reviewer", "editor")


def strategies_in(listed: str) -> list[str]:
    """`compare` takes several, with commas between them, or `all`."""
    names = filter(None, map(str.strip, listed.split(",")))
    return [*dict.fromkeys(n for name in names for n in (STRATEGIES if name == "all" else [name]))]


def roles_of(strategies: Iterable[str]) -> list[str]:
    known = {**STRATEGIES, REPORT: REPORT_ROLES}
    return sorted({role for name in strategies for role in known.get(name, ())})


def bytes_in(size: object) -> int | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?", str(size).strip().lower())
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else None


def nearest(given: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(given.lower(), [*known], 1)), None)
