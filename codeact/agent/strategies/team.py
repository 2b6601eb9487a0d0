"""Agents that take turns over shared messages, along fixed edges and edges that a model chooses."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from codeact.agent.prompts import strategy_prompt
from codeact.agent.run import Attempt, LimitReached, Run, Undecided, best
from codeact.agent.strategies.flows import END, team_flow
from codeact.agent.strategies.shared import ask_or_skip
from codeact.agent.strategies.strategy import Given, Strategy, as_strategy
from codeact.core.errors import InputError, check_choice
from codeact.core.graph import Graph

MAX_BOARD_CHARS = 8000
"""How much of the team's messages an agent is shown. The oldest are left out."""


@dataclass(frozen=True)
class Agent:
    """A member of a `Team`. With `strategy=None` it runs nothing, and only writes messages."""

    instructions: str = ""
    strategy: Given | None = "act"
    _: KW_ONLY
    answers: bool = True
    """Whether its result may be the team's answer."""
    input: Callable[[list[str]], str] | None = None
    """Makes the one message that the agent sees from the team's messages."""
    output: Callable[[Attempt], str] | None = None
    """Makes the one message that the team sees from the agent's result."""


class Team(Strategy):
    """The first agent begins. `edges` say who is next: a name, or a list for the agent to choose
    from. "end", or no edge, ends the work, and the last grounded answer is the team's."""

    def __init__(
        self,
        agents: Mapping[str, Agent | Given],
        edges: Mapping[str, str | Sequence[str]] | None = None,
    ) -> None:
        names = [*agents] if isinstance(agents, Mapping) else []
        if not names or END in names or not all(isinstance(n, str) and n for n in names):
            raise InputError(f'A team takes its agents by name, and none can be named "{END}".')
        self._agents = {n: a if isinstance(a, Agent) else Agent("", a) for n, a in agents.items()}
        self._parts = {
            name: as_strategy(agent.strategy)
            for name, agent in self._agents.items()
            if agent.strategy is not None
        }
        self._edges = {name: [END] for name in names}
        for name, ways in (edges or {}).items():
            check_choice("agent", name, names)
            self._edges[name] = [ways] if isinstance(ways, str) else [*dict.fromkeys(ways)] or [END]
            for way in self._edges[name]:
                check_choice("agent", way, [*names, END])
        super().__init__(self._work)
        self.name = "team"
        inner = [part.roles for part in self._parts.values()]
        known = None not in inner
        self.roles = {*names, *(role for roles in inner for role in roles or ())} if known else None

    def graph(self) -> Graph:
        flows = {n: part.graph() for n, part in self._parts.items() if isinstance(part.core, Team)}
        details = {n: part.name for n, part in self._parts.items() if part.name != "act"}
        return team_flow(self._edges, flows, details)

    async def _work(self, run: Run, board: list[str] | None = None) -> Attempt | None:
        """`board` holds the team's messages. An outer team passes its own, to share them."""
        board, state = [] if board is None else board, run.state
        name, before = self._first(), len(state.attempts)
        may_answer = any(self._agents[name].answers for name in self._parts)
        most = int(run.context.settings.max_steps) + len(self._agents)
        remarks: dict[Attempt | None, list[str]] = {}
        """What agents that only write messages have said since each answer."""
        try:
            for _ in range(most):  # The budget ends it first, unless the agents call no model.
                if name in self._parts:
                    await self._take_turn(run, board, name)
                ways, posted = self._edges[name], len(board)
                if len(ways) > 1 and may_answer and len(state.attempts) == before:
                    ways = [way for way in ways if way != END]
                is_asked = len(ways) > 1 or name not in self._parts
                way = await self._speak(run, board, name, ways) if is_asked else ways[0]
                if way == END:
                    return best(state.attempts[before:])
                if name not in self._parts:
                    remarks.setdefault(best(state.attempts[before:]), []).extend(board[posted:])
                name = way
            raise LimitReached(f"The team had not ended after {most} turns (--max-steps).")
        except LimitReached:
            if (attempt := best(state.attempts[before:])) and remarks.get(attempt):
                said = " ".join(remarks[attempt][-2:])
                attempt.reject("The team had not accepted this answer, and last said", said)
            raise

    def _first(self) -> str:
        return next(iter(self._agents))

    async def _take_turn(self, run: Run, board: list[str], name: str) -> None:
        """Let an agent work, and post its result."""
        agent, part, start = self._agents[name], self._parts[name], len(run.state.branch.work)
        inner, is_mapped = part.core, bool(agent.input or agent.output)
        seen = [str(agent.input([*board]))] if agent.input else [*board]
        if isinstance(inner, Team):
            part, seen = Strategy(inner._work, board=seen if is_mapped else board), []
        try:
            result = await part(run.child(name, self._brief(name, seen), answers=agent.answers))
        except Undecided as failure:
            run.context.warn(f"The team went on without a result from {name}. {failure}")
            result = None
        if result and agent.output:
            board.append(f"{name}: {agent.output(result)}")
        elif is_mapped or not isinstance(inner, Team):
            work = (result.snapshot if result else run.state.branch).work[start:]
            said = run.state.report(work[-1:] if is_mapped else work[-3:]).text
            board.append(f"{name}:\n{said}")

    async def _speak(self, run: Run, board: list[str], name: str, ways: Sequence[str]) -> str:
        """Let an agent post a message, and return who is next, which it chooses if it can."""
        fields: list[tuple[str, Any]] = [("message", str)]
        if len(ways) > 1:
            fields.append(("next", Literal[tuple(ways)]))
        agent, has_worked = self._agents[name], name in self._parts
        seen = [str(agent.input([*board]))] if agent.input and not has_worked else board
        speaker = run.child(name, self._brief(name, seen, has_worked))
        others = {way: self._agents[way].instructions for way in ways if way != END}
        prompt = strategy_prompt("team", "speak", others=others, ways=ways)
        said: Any = await ask_or_skip(speaker, prompt, dataclasses.make_dataclass("Turn", fields))
        way: str = getattr(said, "next", END if END in ways else ways[0])
        if said and said.message.strip():
            board.append(f"{name}: {said.message.strip()}")
        speaker.state.span.note(f"→ {way}: {said.message if said else ''}".strip(": "))
        return way

    def _brief(self, name: str, messages: Sequence[str], is_done: bool = False) -> str:
        """An agent's task: the newest messages that fit, and its instructions."""
        shown: list[str] = []
        for message in reversed(messages):
            if shown and sum(map(len, shown)) + len(message) > MAX_BOARD_CHARS:
                break
            shown.insert(0, message)
        brief = {"messages": shown, "cut": len(messages) - len(shown), "is_done": is_done}
        instructions = self._agents[name].instructions
        return strategy_prompt("team", "brief", instructions=instructions, **brief)
