"""Draft, criticise oneself, look up what is missing, and rewrite with references."""

from dataclasses import dataclass

from codeact.agent.prompting.prompts import words
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies.act import turn
from codeact.agent.strategies.helpers import decided

MAX_QUERIES = 3


@dataclass
class Critique:
    missing: list[str]
    superfluous: list[str]
    queries: list[str]


async def revise(run: Run, rounds: int = 2) -> Attempt | None:
    writer, start, asked = run.child("analyst"), len(run.branch.work), set[str]()
    await turn(writer)
    for _ in range(rounds):
        critique = await decided(writer, words("revise", "critique", most=MAX_QUERIES), Critique)
        if critique is None:
            break
        writer.note(words("revise", "note", critique=critique))
        queries = [q for q in dict.fromkeys(critique.queries) if q not in asked][:MAX_QUERIES]
        if not (queries or critique.superfluous or (critique.missing and not asked)):
            break
        for query in queries:
            asked.add(query)
            if run.inquiry.budget.calls_left > 1:  # one is for the reviser
                await turn(run.child("researcher", words("revise", "query", query=query)), spare=1)

        writer = run.child("reviser")
        writer.tell(run.report(run.branch.work[start:]))
        sources = sorted({tool for cell in run.branch.ledger.current for tool in cell.tools})
        writer.say(words("revise", "rewrite", critique=critique, sources=sources))
        await turn(writer)
    return best(run.attempts)
