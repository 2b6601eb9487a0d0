"""A way to drive the model, with its options: it can be run, nested and drawn."""

import inspect
import pkgutil
from collections.abc import Awaitable, Callable
from typing import Any

from codeact.agent.run import Attempt, Run
from codeact.agent.strategies.flows import flow, team_flow
from codeact.agent.strategies.shared import first_error
from codeact.core.errors import InputError, check_choice, one_line
from codeact.core.graph import Graph, mermaid
from codeact.core.importing import imported, source_of
from codeact.core.settings.strategies import STRATEGIES

Function = Callable[..., Awaitable[Attempt | None]]
Given = str | Function
"""A built-in name, `module:function`, an async function of a `Run`, or a `Strategy`."""

MAX_COUNTS = {"width": 16, "attempts": 16}
"""These options are bounded more tightly, because each count is a sandbox running at once."""


class Strategy:
    """A built-in strategy by its name, or an async function of a `Run`; with its options."""

    def __init__(self, given: Given, /, **options: Any) -> None:
        self.name: str = given if isinstance(given, str) else getattr(given, "__name__", "own")
        self.roles: set[str] | None = None
        """The roles that may have their own models, or None where only running it would tell."""
        self._paths: tuple[str, ...] = ()
        self._function, self._options = _found(given), options
        if isinstance(self._function, Strategy):
            self.roles = self._function.roles
            self.name = given if isinstance(given, str) else self._function.name
        if isinstance(given, str) and given in STRATEGIES:
            self.roles, self._paths = {*STRATEGIES[given].roles}, STRATEGIES[given].flow
        self._check()

    async def __call__(self, run: Run) -> Attempt | None:
        """Run the strategy. Afterwards, the run's kernel is the one that gave the answer."""
        before = len(run.state.attempts)
        async with run:
            with first_error():
                attempt = await self._function(run, **self._options)
            if isinstance(attempt, Attempt) and attempt.context is run.context:
                await run.state.adopt(attempt)
            elif attempt is not None:
                raise InputError(
                    f"The strategy {self.name} returned {one_line(repr(attempt), 60)}. Return "
                    "None, or what `run.step()` gave for this question, which has been checked."
                )
        # What it has outvoted or rejected is no answer for the team or strategy around it.
        run.state.add_candidate(attempt, instead_of=run.state.attempts[before:])
        return attempt

    def mermaid(self) -> str:
        """Its flow, as a Mermaid flowchart."""
        return mermaid(self.graph())

    @property
    def core(self) -> "Strategy":
        """The strategy that this one wraps, such as the team that a name stands for; or itself."""
        return self._function.core if isinstance(self._function, Strategy) else self

    @property
    def source(self) -> str:
        """The source of the user's module, if it is from one. A comparison watches it."""
        return source_of(self.name) if ":" in self.name else ""

    def graph(self) -> Graph:
        if self.core is not self:
            return self.core.graph()
        return flow(*self._paths) if self._paths else team_flow({self.name: ["end"]}, {}, {})

    def _repr_markdown_(self) -> str:
        """Return the flow as a Mermaid block, which JupyterLab draws."""
        return f"```mermaid\n{self.mermaid()}\n```"

    def __repr__(self) -> str:
        return f"<strategy {self.name}>"

    def _check(self) -> None:
        function, options = self._function, self._options
        if not any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
            raise InputError(
                f"A strategy is a name, or an `async def` that takes a run; {self.name} is not."
            )
        signature = inspect.signature(function)
        try:
            signature.bind(None, **options)
        except TypeError as error:
            known = ", ".join([*signature.parameters][1:]) or "none"
            raise InputError(f"The strategy {self.name}: {error}. Its options: {known}.") from None
        for name, value in options.items() if self._paths else ():
            most = MAX_COUNTS.get(name, 1000)
            if callable(signature.parameters[name].default):
                if not callable(value):
                    raise InputError(f"{name} must be a function, not {value!r}.")
            elif type(value) is not int or not 0 < value <= most:
                raise InputError(f"{name} must be a whole number from 1 to {most}, not {value!r}.")


def as_strategy(given: Given) -> Strategy:
    return given if isinstance(given, Strategy) else Strategy(given)


def _found(given: Given) -> Function:
    if not isinstance(given, str):
        return given
    if ":" not in given:
        check_choice("strategy", given, STRATEGIES)
    entry = STRATEGIES.get(given)
    found: Function = pkgutil.resolve_name(entry.target) if entry else imported(given, "--strategy")
    return found
