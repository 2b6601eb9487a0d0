"""Ways to drive the model. Each is one async function over a `Run`.

They are registered in `core/settings/strategies.py`.
"""

from codeact.agent.strategies.ending import outcome_of
from codeact.agent.strategies.strategy import Given, Strategy, as_strategy
from codeact.agent.strategies.team import Agent, Team

__all__ = ["Agent", "Given", "Strategy", "Team", "as_strategy", "outcome_of"]
