"""Agents that take turns over shared messages, along fixed edges and edges that a model chooses."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from codeact.agent.prompting.prompts import words
from codeact.agent.run import Attempt, LimitReached, Run, Undecided, best
from codeact.agent.strategies.flows import END, team_flow
from codeact.agent.strategies.helpers import decided
from codeact.agent.strategies.strategy import Given, Strategy, as_strategy
from codeact.core.errors import InputError, check_choice
from codeact.core.graph import Graph

MAX_BOARD_CHARS = 8000
"""Of the messages that an agent is shown. The oldest give way."""


@dataclass(frozen=True)
class Agent:
    """A member of a `Team`. With `strategy=None` it runs nothing, and only writes messages."""

    instructions: str = ""
    strategy: Given | None = "act"
    _: KW_ONLY
    answers: bool = True
    """Whether its result may be the team's answer."""
    input: Callable[[list[str]], str] | None = None
    """From the team's messages, the only one that it sees."""
    output: Callable[[Attempt], str] | None = None
    """From its result, the only message that the team sees."""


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

    async def _work(self, run: Run) -> Attempt | None:
        name, before = self._first(), len(run.attempts)
        may_answer = any(self._agents[name].answers for name in self._parts)
        most = int(run.inquiry.settings.max_steps) + len(self._agents)
        for _ in range(most):  # the budget ends it first, unless the agents call no model
            if name == END:
                break
            if name in self._parts:
                await self._take_turn(run, name)
            ways = self._edges[name]
            if len(ways) > 1 and may_answer and len(run.attempts) == before:
                ways = [way for way in ways if way != END]
            is_asked = len(ways) > 1 or name not in self._parts
            name = await self._speak(run, name, ways) if is_asked else ways[0]
        if name != END:
            raise LimitReached(f"The team had not ended after {most} turns (--max-steps).")
        return best(run.attempts[before:])

    def _first(self) -> str:
        return next(iter(self._agents))

    async def _take_turn(self, run: Run, name: str) -> None:
        agent, part, start = self._agents[name], self._parts[name], len(run.branch.work)
        is_team, is_mapped = isinstance(part.core, Team), bool(agent.input or agent.output)
        seen = self._seen(run, name)
        member = self._briefed(run, name, [] if is_team else seen)
        member.is_whole = agent.answers
        if is_team:
            member.board = seen if is_mapped else run.board
        try:
            result = await part(member)
        except Undecided as failure:  # the others can go on
            run.inquiry.warn(f"The team went on without a result from {name}. {failure}")
            result = None
        if result and agent.output:
            run.board.append(f"{name}: {agent.output(result)}")
        elif is_mapped or not is_team:
            work = run.branch.work[start:] if not result else result.state.work[start:]
            said = run.report(work[-1:] if is_mapped else work[-3:]).text
            run.board.append(f"{name}:\n{said}")

    async def _speak(self, run: Run, name: str, ways: Sequence[str]) -> str:
        """A message, and the choice of who is next if there is one."""
        fields: list[tuple[str, Any]] = [("message", str)]
        fields += [("next", Literal[tuple(ways)])] * (len(ways) > 1)
        is_done = name in self._parts
        speaker = self._briefed(run, name, self._seen(run, name, not is_done), is_done)
        others = {way: self._agents[way].instructions for way in ways if way != END}
        prompt = words("team", "speak", others=others, ways=ways)
        said: Any = await decided(speaker, prompt, dataclasses.make_dataclass("Turn", fields))
        way: str = getattr(said, "next", END if END in ways else ways[0])
        if said and said.message.strip():
            run.board.append(f"{name}: {said.message.strip()}")
        speaker.note(f"→ {way}: {said.message if said else ''}".strip(": "))
        return way

    def _seen(self, run: Run, name: str, is_mapped: bool = True) -> list[str]:
        mapping = self._agents[name].input if is_mapped else None
        return [str(mapping([*run.board]))] if mapping else [*run.board]

    def _briefed(self, run: Run, name: str, messages: Sequence[str], is_done: bool = False) -> Run:
        shown: list[str] = []
        for message in reversed(messages):
            if shown and sum(map(len, shown)) + len(message) > MAX_BOARD_CHARS:
                break
            shown.insert(0, message)
        brief = {"messages": shown, "cut": len(messages) - len(shown), "is_done": is_done}
        instructions = self._agents[name].instructions
        return run.child(name, words("team", "brief", instructions=instructions, **brief))
