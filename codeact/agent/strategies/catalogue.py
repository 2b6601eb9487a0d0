"""The built-in strategies that are plain functions: each with its roles and its flow."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from codeact.agent.run import Attempt
from codeact.agent.strategies.act import act
from codeact.agent.strategies.compiler import compiler
from codeact.agent.strategies.lats import lats
from codeact.agent.strategies.plan_execute import plan_execute
from codeact.agent.strategies.reflect import reflect
from codeact.agent.strategies.reflexion import reflexion
from codeact.agent.strategies.revise import revise
from codeact.agent.strategies.rewoo import rewoo
from codeact.agent.strategies.vote import vote

Function = Callable[..., Awaitable[Attempt | None]]


@dataclass(frozen=True)
class BuiltIn:
    function: Function
    roles: str
    paths: tuple[str, ...]


def _entry(function: Function, roles: str, *paths: str) -> BuiltIn:
    return BuiltIn(function, roles, paths)


FUNCTIONS = {
    "act": _entry(
        act, "", "question > analyst > cell", "cell > analyst: output", "cell > answer: final"
    ),
    "reflect": _entry(
        reflect,
        "analyst critic",
        "question > analyst > critic > answer: approved",
        "critic > analyst: critique",
    ),
    "revise": _entry(
        revise,
        "analyst researcher reviser",
        "question > analyst > own critique > researcher: queries",
        "researcher > reviser > own critique > answer: nothing to change",
    ),
    "reflexion": _entry(
        reflexion,
        "analyst evaluator reflector",
        "question > analyst > evaluator > answer: passed",
        "evaluator > reflector: failed",
        "reflector > analyst",
    ),
    "lats": _entry(
        lats,
        "analyst judge",
        "question > select > analyst > judge > back-propagate > answer: solved",
        "back-propagate > select: not solved",
    ),
    "plan-execute": _entry(
        plan_execute,
        "planner executor replanner",
        "question > planner > executor > replanner > answer: done",
        "replanner > executor: steps left",
    ),
    "rewoo": _entry(
        rewoo, "planner worker solver", "question > planner > worker > solver > answer"
    ),
    "compiler": _entry(
        compiler,
        "planner worker joiner",
        "question > planner > workers at once > joiner > answer: enough",
        "joiner > planner: replan",
    ),
    "vote": _entry(
        vote,
        "analyst",
        "question > attempt 1 > count > answer",
        "question > attempt 2 > count",
        "question > attempt n > count",
    ),
}
NAMES = (*FUNCTIONS, "supervisor", "network", "hierarchy")
