"""Ways to drive the model. Each is one async function over a `Run`."""

from codeact.strategies.catalogue import NAMES
from codeact.strategies.ending import outcome_of
from codeact.strategies.strategy import Given, Strategy, as_strategy
from codeact.strategies.team import Agent, Team

__all__ = ["NAMES", "Agent", "Given", "Strategy", "Team", "as_strategy", "outcome_of"]
