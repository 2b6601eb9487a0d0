"""A way to drive the model, with its options: it can be run, nested and drawn."""

import inspect
from typing import Any

from codeact.agent.run import Attempt, Run
from codeact.agent.strategies.catalogue import FUNCTIONS, NAMES, Function
from codeact.agent.strategies.flows import flow, team_flow
from codeact.agent.strategies.helpers import first_error
from codeact.core.errors import InputError, check_choice, one_line
from codeact.core.graph import Graph, mermaid
from codeact.core.importing import imported, source_of

Given = str | Function
"""A built-in name, `module:function`, an async function of a `Run`, or a `Strategy`."""

MAX_COUNTS = {"width": 16, "attempts": 16}
"""Each has a sandbox of its own, at the same time."""


class Strategy:
    """A built-in strategy by its name, or an async function of a `Run`; with its options."""

    def __init__(self, given: Given, /, **options: Any) -> None:
        self.name: str = given if isinstance(given, str) else getattr(given, "__name__", "own")
        self.roles: set[str] | None = None
        """None where only running it would tell."""
        self._paths: tuple[str, ...] = ()
        self._function, self._options = _found(given), options
        if isinstance(self._function, Strategy):
            self.roles = self._function.roles
            self.name = given if isinstance(given, str) else self._function.name
        elif isinstance(given, str) and given in FUNCTIONS:
            self.roles, self._paths = {*FUNCTIONS[given].roles.split()}, FUNCTIONS[given].paths
        self._check()

    async def __call__(self, run: Run) -> Attempt | None:
        """Afterwards, the run's kernel is the one that gave the answer."""
        before = len(run.attempts)
        async with run:
            with first_error():
                attempt = await self._function(run, **self._options)
            if isinstance(attempt, Attempt) and attempt.inquiry is run.inquiry:
                await run.take_up(attempt)
            elif attempt is not None:
                raise InputError(
                    f"The strategy {self.name} returned {one_line(repr(attempt), 60)}. Return "
                    "None, or what `run.step()` gave for this question, which has been checked."
                )
        # What it has outvoted or rejected is no answer for the team or strategy around it.
        run.put_forward(attempt, instead_of=run.attempts[before:])
        return attempt

    def mermaid(self) -> str:
        """Its flow, as a Mermaid flowchart."""
        return mermaid(self.graph())

    @property
    def core(self) -> "Strategy":
        """What a name stands for."""
        return self._function.core if isinstance(self._function, Strategy) else self

    @property
    def source(self) -> str:
        """Of the user's module that it is from: a comparison starts afresh if that changes."""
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
    if ":" in given:
        own: Function = imported(given, "--strategy")
        return own
    check_choice("strategy", given, NAMES)
    if given in FUNCTIONS:
        return FUNCTIONS[given].function
    from codeact.agent.strategies import teams  # which are made of strategies

    team: Function = getattr(teams, given)()
    return team
