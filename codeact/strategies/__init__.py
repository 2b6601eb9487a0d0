"""Ways to drive the model. Each is one async function over a `Run`."""

from collections.abc import Awaitable, Callable

from codeact.review import Outcome
from codeact.run import Run
from codeact.strategies.act import act

STRATEGIES: dict[str, Callable[[Run], Awaitable[Outcome]]] = {"act": act}
