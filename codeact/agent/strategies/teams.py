"""The three built-in teams. They use nothing that a user's own team cannot."""

from codeact.agent.prompts import strategy_prompt
from codeact.agent.strategies.flows import END
from codeact.agent.strategies.team import Agent, Team

_MEMBERS = {
    "analyst": Agent(strategy_prompt("team", "analyst")),
    "researcher": Agent(strategy_prompt("team", "researcher"), answers=False),
    "reviewer": Agent(strategy_prompt("team", "reviewer"), None),
}


def _led_by(leader: str, members: dict[str, Agent]) -> Team:
    """A team in which every member reports to a leader, who picks the next or ends the work."""
    edges: dict[str, str | list[str]] = dict.fromkeys(members, leader)
    agents = {leader: Agent(strategy_prompt("team", "leader", title=leader), None), **members}
    return Team(agents, edges | {leader: [END, *members]})


def _subteam(name: str, members: dict[str, Agent], answers: bool) -> Agent:
    """A team as an agent. It sees the supervisor's order, and the finding before that."""
    return Agent(
        strategy_prompt("team", name),
        _led_by("lead", members),
        answers=answers,
        input=lambda messages: "\n\n".join(messages[-2:]),
    )


_ANALYSTS = {name: _MEMBERS[name] for name in ("analyst", "reviewer")}
_FINDERS = {name: Agent(strategy_prompt("team", name)) for name in ("explorer", "researcher")}

supervisor = _led_by("supervisor", _MEMBERS)
network = Team(_MEMBERS, {name: [END, *(m for m in _MEMBERS if m != name)] for name in _MEMBERS})
hierarchy = _led_by(
    "supervisor",
    {
        "analysis": _subteam("analysis", _ANALYSTS, answers=True),
        "research": _subteam("research", _FINDERS, answers=False),
    },
)
