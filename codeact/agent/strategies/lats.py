"""Language Agent Tree Search (Zhou et al., 2023): select, expand, run, score, back-propagate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from codeact.agent.prompting.prompts import words
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies.agreement import camps, summary
from codeact.agent.strategies.helpers import decided, remarks_on, together, until_spent
from codeact.agent.strategies.tree import Candidate, Node, weighed

SOLVED = 0.75
DOUBTED = 5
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
        """Each candidate has a kernel of its own, which has run only its ancestors' cells."""
        fork = parent.run.fork("analyst")
        after = [parent.run.span] * (parent is not root)
        node = Node(fork.named(f"node {len(nodes) + 1}", "node", after, under=run), parent)
        nodes.append(node)
        if lessons := [n.reflection for n in nodes if n.attempt and n.reflection]:
            fork.say(words("lats", "lessons", lessons=[*dict.fromkeys(lessons)][-MAX_REFLECTIONS:]))
        with until_spent(run):
            await node.step()
        return node

    async def judge(node: Node) -> None:
        """Once for each distinct piece of work."""
        judge = node.run.child("judge")
        judge.tell(run.report(node.path))
        with until_spent(run):
            prompt = words("lats", "judge", checks=remarks_on(node.run))
            judged[node.key] = await decided(judge, prompt, Judgement)

    for _ in range(rounds):
        parent = root.select()
        count = int(min(width, max(1, run.inquiry.budget.calls_left)))
        children = await together(expand(parent) for _ in range(count))
        new = {n.key: n for n in reversed(children) if n.has_run and n.key not in judged}
        await together(map(judge, reversed(new.values())))
        for child in children:
            if judgement := judged.get(child.key):
                child.judge, child.reflection = judgement.score / 10, judgement.reflection
            child.back_propagate(child.scored(score, nodes))
            child.run.note(child.describe(score, nodes))
        answers = {n: n.scored(score, nodes) for n in nodes if n.attempt and n.attempt.is_grounded}
        if run.inquiry.limit or max(answers.values(), default=0) >= SOLVED:
            break

    if not answers:
        return best(run.attempts)
    winner = max(answers, key=lambda node: answers[node])
    winner.run.note("Chosen.")
    if answers[winner] < SOLVED:
        run.inquiry.warn(
            f"No branch scored {SOLVED}; this one is the best, at {answers[winner]:.2f}."
        )
    elif (verdict := judged.get(winner.key)) and verdict.score < DOUBTED:
        # Samples of one model share its mistakes, so their agreement can outweigh the judge.
        said = f"The judge gave this answer only {verdict.score} of 10."
        run.inquiry.warn(f"{said} The trace says why.")
    groups = camps([node.attempt for node in answers if node.attempt])
    if others := [summary(group[0]) for group in groups if winner.attempt not in group]:
        run.inquiry.warn(f"Other branches of the search gave: {'; '.join(others)}.")
    return winner.attempt
