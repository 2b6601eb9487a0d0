"""Draft, criticise oneself, look up what is missing, and rewrite with references."""

from dataclasses import dataclass

from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import Attempt, Run, best
from codeact.agent.strategies.shared import ask_or_skip, turn

MAX_QUERIES = 3


@dataclass
class Critique:
    missing: list[str]
    superfluous: list[str]
    queries: list[str]


async def revise(run: Run, rounds: int = 2) -> Attempt | None:
    writer, start, asked = run.child("analyst"), len(run.state.branch.work), set[str]()
    await turn(writer)
    for _ in range(rounds):
        critique = await ask_or_skip(
            writer, strategy_prompt("revise", "critique", most=MAX_QUERIES), Critique
        )
        if critique is None:
            break
        writer.state.span.note(strategy_prompt("revise", "note", critique=critique))
        queries = [q for q in dict.fromkeys(critique.queries) if q not in asked][:MAX_QUERIES]
        if not (queries or critique.superfluous or (critique.missing and not asked)):
            break
        if critique.missing and (draft := best(run.state.attempts)):
            draft.reject("This draft was to be revised, as it lacks", "; ".join(critique.missing))
        for query in queries:
            asked.add(query)
            if run.context.budget.calls_left > 1:  # One call is kept for the reviser.
                await turn(
                    run.child("researcher", strategy_prompt("revise", "query", query=query)),
                    spare=1,
                )

        writer = run.child("reviser")
        writer.state.tell(run.state.report(run.state.branch.work[start:]))
        sources = sorted({tool for cell in run.state.branch.ledger.current for tool in cell.tools})
        writer.say(strategy_prompt("revise", "rewrite", critique=critique, sources=sources))
        await turn(writer)
    return best(run.state.attempts)
