"""The registry of strategies: the one place that lists them.

A strategy is registered as `module:function`, which is how a user names their own, and is imported
only when it is used. So help, completion and the settings file get the names and roles at no cost.
"""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Registration:
    target: str
    roles: tuple[str, ...]
    flow: tuple[str, ...]
    """Paths such as "question > critic > answer: approved". A team draws its own flow."""


STRATEGIES: dict[str, Registration] = {}
REPORT = "report"
REPORT_ROLES = ("planner", "researcher", "analyst", "writer", "reviewer", "editor")


def register(name: str, target: str, roles: str, *flow: str) -> None:
    """List a strategy. `target` lies in `agent/strategies`, and spaces separate the roles."""
    STRATEGIES[name] = Registration(f"codeact.agent.strategies.{target}", (*roles.split(),), flow)


register(
    "act",
    "act:act",
    "",
    "question > analyst > cell",
    "cell > analyst: output",
    "cell > answer: final",
)
register(
    "reflect",
    "reflect:reflect",
    "analyst critic",
    "question > analyst > critic > answer: approved",
    "critic > analyst: critique",
)
register(
    "revise",
    "revise:revise",
    "analyst researcher reviser",
    "question > analyst > own critique > researcher: queries",
    "researcher > reviser > own critique > answer: nothing to change",
)
register(
    "reflexion",
    "reflexion:reflexion",
    "analyst evaluator reflector",
    "question > analyst > evaluator > answer: passed",
    "evaluator > reflector: failed",
    "reflector > analyst",
)
register(
    "lats",
    "lats:lats",
    "analyst judge",
    "question > select > analyst > judge > back-propagate > answer: solved",
    "back-propagate > select: not solved",
)
register(
    "plan-execute",
    "plan_execute:plan_execute",
    "planner executor replanner",
    "question > planner > executor > replanner > answer: done",
    "replanner > executor: steps left",
)
register(
    "rewoo", "rewoo:rewoo", "planner worker solver", "question > planner > worker > solver > answer"
)
register(
    "compiler",
    "compiler:compiler",
    "planner worker joiner",
    "question > planner > workers at once > joiner > answer: enough",
    "joiner > planner: replan",
)
register(
    "vote",
    "vote:vote",
    "analyst",
    "question > attempt 1 > count > answer",
    "question > attempt 2 > count",
    "question > attempt n > count",
)
register("supervisor", "teams:supervisor", "supervisor analyst researcher reviewer")
register("network", "teams:network", "analyst researcher reviewer")
register(
    "hierarchy",
    "teams:hierarchy",
    "supervisor analysis research lead analyst reviewer explorer researcher",
)


def strategies_in(listed: str) -> list[str]:
    """The names in a list with commas, as `compare` takes it. `all` stands for every strategy."""
    names = filter(None, map(str.strip, listed.split(",")))
    return [*dict.fromkeys(n for name in names for n in (STRATEGIES if name == "all" else [name]))]


def roles_of(strategies: Iterable[str]) -> list[str]:
    """The roles that any of these strategies has, in the order of the alphabet."""
    known = {name: entry.roles for name, entry in STRATEGIES.items()} | {REPORT: REPORT_ROLES}
    return sorted({role for name in strategies for role in known.get(name, ())})
