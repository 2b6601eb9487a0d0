"""A replay as a job of its own: every answer again, recorded as a run, and exported."""

from codeact.workflows.replay.job import replay
from codeact.workflows.replay.result import ReplayedAnswer, ReplayResult

__all__ = ["ReplayResult", "ReplayedAnswer", "replay"]
