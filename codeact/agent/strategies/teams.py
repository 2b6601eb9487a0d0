"""The three built-in teams. They use nothing that a user's own team cannot."""

from codeact.agent.prompting.prompts import words
from codeact.agent.strategies.flows import END
from codeact.agent.strategies.team import Agent, Team


def _members() -> dict[str, Agent]:
    return {
        "analyst": Agent(words("team", "analyst")),
        "researcher": Agent(words("team", "researcher"), answers=False),
        "reviewer": Agent(words("team", "reviewer"), None),
    }


def _led(leader: str, members: dict[str, Agent]) -> Team:
    edges: dict[str, str | list[str]] = dict.fromkeys(members, leader)
    agents = {leader: Agent(words("team", "leader", title=leader), None), **members}
    return Team(agents, edges | {leader: [END, *members]})


def supervisor() -> Team:
    return _led("supervisor", _members())


def network() -> Team:
    members = _members()
    return Team(members, {name: [END, *(m for m in members if m != name)] for name in members})


def hierarchy() -> Team:
    members = _members()
    finders = {name: Agent(words("team", name)) for name in ("explorer", "researcher")}
    analysis = _led("lead", {name: members[name] for name in ("analyst", "reviewer")})
    teams = {
        "analysis": Agent(words("team", "analysis"), analysis, input=_last_two),
        "research": Agent(
            words("team", "research"), _led("lead", finders), answers=False, input=_last_two
        ),
    }
    return _led("supervisor", teams)


def _last_two(messages: list[str]) -> str:
    """The supervisor's order, and the finding that it follows."""
    return "\n\n".join(messages[-2:])
