"""Runs saved cells again, in a clean kernel and with no model."""

from codeact.replaying.replay import replay_run
from codeact.replaying.rerun import verify

__all__ = ["replay_run", "verify"]
