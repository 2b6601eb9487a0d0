"""Language Agent Tree Search (Zhou et al., 2023): select, expand, run, score, back-propagate."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import Attempt, Label, OutOfBudget, Run, best
from codeact.agent.strategies.agreement import group_by_agreement, summary
from codeact.agent.strategies.shared import ask_or_skip, remarks_on, together
from codeact.agent.strategies.tree import Candidate, Node, weighed

SOLVED = 0.75
"""The score at which the search ends."""
DOUBTED = 5
"""A mark from the judge below this, out of 10, gives a warning."""
MAX_REFLECTIONS = 3


@dataclass
class Judgement:
    reflection: str
    score: Annotated[int, Field(ge=0, le=10)]


async def lats(
    run: Run, width: int = 3, rounds: int = 4, score: Callable[[Candidate], float] = weighed
) -> Attempt | None:
    root, nodes = Node(run), list[Node]()
    judged: dict[tuple[str, ...], Judgement | None] = {}

    async def expand(parent: Node) -> Node:
        """Take one more step, in a kernel that has run only the cells of the node's ancestors."""
        after = [] if parent is root else [parent.run.state.span.number]
        fork = parent.run.fork("analyst", label=Label(f"node {len(nodes) + 1}", "node", after, run))
        node = Node(fork, parent)
        nodes.append(node)
        if lessons := [n.reflection for n in nodes if n.attempt and n.reflection]:
            fork.say(
                strategy_prompt(
                    "lats", "lessons", lessons=[*dict.fromkeys(lessons)][-MAX_REFLECTIONS:]
                )
            )
        with suppress(OutOfBudget):
            await node.step()
        return node

    async def judge(node: Node) -> None:
        """Have the judge score a node. Nodes that did the same work share one judgement."""
        judge = node.run.child("judge")
        judge.state.tell(run.state.report(node.path))
        with suppress(OutOfBudget):
            prompt = strategy_prompt("lats", "judge", checks=remarks_on(node.run))
            judged[node.key] = await ask_or_skip(judge, prompt, Judgement)

    for _ in range(rounds):
        parent = root.select()
        count = int(min(width, max(1, run.context.budget.calls_left)))
        children = await together(expand(parent) for _ in range(count))
        new = {n.key: n for n in reversed(children) if n.has_run and n.key not in judged}
        await together(map(judge, reversed(new.values())))
        for child in children:
            if judgement := judged.get(child.key):
                child.judge, child.reflection = judgement.score / 10, judgement.reflection
            child.back_propagate(child.scored(score, nodes))
            child.run.state.span.note(child.describe(score, nodes))
        answers = {n: n.scored(score, nodes) for n in nodes if n.attempt and n.attempt.is_grounded}
        if run.context.budget.refusal or max(answers.values(), default=0) >= SOLVED:
            break

    if not answers:
        return best(run.state.attempts)
    winner = max(answers, key=lambda node: answers[node])
    winner.run.state.span.note("Chosen.")
    if answers[winner] < SOLVED:
        run.context.warn(
            f"No branch scored {SOLVED}; this one is the best, at {answers[winner]:.2f}."
        )
    elif (verdict := judged.get(winner.key)) and verdict.score < DOUBTED:
        # Samples of one model share its mistakes, so their agreement can outweigh the judge.
        said = f"The judge gave this answer only {verdict.score} of 10."
        run.context.warn(f"{said} The trace says why.")
    groups = group_by_agreement([node.attempt for node in answers if node.attempt])
    if others := [summary(group[0]) for group in groups if winner.attempt not in group]:
        run.context.warn(f"Other branches of the search gave: {'; '.join(others)}.")
    return winner.attempt
