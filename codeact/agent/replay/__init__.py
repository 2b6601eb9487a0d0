"""Runs saved cells again, in a clean kernel and with no model."""

from codeact.agent.replay.replay import replay_run
from codeact.agent.replay.rerun import verify

__all__ = ["replay_run", "verify"]
