from codeact.review import Outcome
from codeact.run import Run


async def act(run: Run) -> Outcome:
    """One action, its observation, the next: until there is an answer, or a limit ends it."""
    while (outcome := await run.step()) is None:
        pass
    return outcome
