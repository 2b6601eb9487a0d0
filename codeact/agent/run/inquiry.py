"""What all the runs of one question share."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from codeact.agent.formats import Format
from codeact.agent.formats.toolbox import Toolbox
from codeact.agent.guidance import Lesson
from codeact.agent.prompting.observations import Observations
from codeact.agent.run.branch import Branch
from codeact.agent.run.budget import Budget, LimitReached
from codeact.agent.run.cells import CellRunner, Confirm
from codeact.core.events import Emit
from codeact.core.relative_dates import Period
from codeact.core.settings.options import Settings
from codeact.kernel.tools import HostTools
from codeact.models.model import Model


@dataclass
class Inquiry:
    question: str
    periods: Sequence[Period]
    settings: Settings
    model: Model
    models: Mapping[str, Model]
    """Of the roles that have their own."""
    plan_format: Format
    toolbox: Toolbox
    tools: HostTools
    listener: Emit
    confirm: Confirm | None
    lesson: Lesson | None = None
    """If the model is guided."""
    began: float = field(default_factory=time.monotonic)
    branches: list[Branch] = field(default_factory=list)
    """All that may have a sandbox."""
    warnings: dict[str, None] = field(default_factory=dict)
    roles: set[str] = field(default_factory=set)
    """Those that have had a part."""
    shortfall: str | None = None
    """A warning that the endpoint has not read all of a prompt."""
    limit: LimitReached | None = None
    """What has cut the strategy short."""
    is_over: bool = False

    def __post_init__(self) -> None:
        self.budget = Budget(self.settings)
        self.observations = Observations(self.settings.writes_code, self.settings.private)
        self.spans, self.variants = itertools.count(1), itertools.count()
        self.cells = CellRunner(self.tools_for, lambda e: self.emit(e), self.warn, self.confirm)
        self.at_work = Counter[asyncio.Task[object] | None]()
        """How many runs each task is inside."""

    @property
    def emit(self) -> Emit:
        """A task that a user's strategy left running has no say in the next question."""
        if self.is_over:
            raise asyncio.CancelledError
        return self.listener

    def tools_for(self, code: str) -> HostTools:
        return self.tools.kept_private(code) if self.settings.private else self.tools

    def warn(self, text: str) -> None:
        self.warnings[text] = None

    async def close(self, kept: Branch) -> None:
        self.is_over = True
        for task in +self.at_work:  # as `asyncio.gather` leaves them, once one has met a limit
            if task and task is not asyncio.current_task():
                task.cancel()
        async with self.cells.turn:
            await asyncio.gather(*(one.kernel.close() for one in self.branches if one is not kept))
