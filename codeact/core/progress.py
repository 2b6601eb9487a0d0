"""The two events that preparation sends. They lie apart from the others, which need pydantic, so
that a sandbox can be started before that is imported."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """Something that the user should know now."""

    text: str


class FileNotice(Notice):
    """Says where a file of the user's has gone. It is shown even where progress is not."""


@dataclass(frozen=True)
class Progress:
    """Slow preparation under way. The next event of another kind ends it."""

    task: str
    done: float
    total: float
    """Zero where it is unknown."""


Tell = Callable[[Notice | Progress], None]
