"""The reports that are written from a conversation's data. Each is a run in its folder."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from codeact.apps.web.folders import Folder
from codeact.apps.web.job import Job
from codeact.apps.web.problems import NotFound
from codeact.core.settings.options import REPORT_STEPS, REPORT_TOKENS, Settings
from codeact.core.settings.strategies import REPORT, REPORT_ROLES
from codeact.kernel.tools import HostTools
from codeact.records import ReportState
from codeact.records.read import read_events
from codeact.tables import Source
from codeact.workflows.report.job import ReportJob
from codeact.workflows.report.request import ReportRequest


class Reports:
    def __init__(self, folder: Folder, touch: Callable[[bool], object]) -> None:
        self._folder = folder
        self.job = Job(touch)
        self.under_way = ReportState()

    @property
    def topics(self) -> list[str]:
        return self._folder.about.reports

    def path(self, number: int) -> Path:
        if not 0 < number <= len(self.topics):
            raise NotFound("There is no such report.")
        return self._path(number)

    def read(self, number: int) -> ReportState:
        return ReportState(read_events(self.path(number))[1])

    def write(
        self, topic: str, sources: Sequence[Source], settings: Settings, tools: HostTools
    ) -> None:
        path = self._path(len(self.topics) + 1)
        settings = replace(
            settings,
            strategy=REPORT,
            plan_format="code",
            verify=False,
            guide=False,
            keep=False,
            max_steps=REPORT_STEPS,
            max_tokens=REPORT_TOKENS,
            roles={role: name for role, name in settings.roles.items() if role in REPORT_ROLES},
        )

        async def work() -> None:
            self.under_way = ReportState()
            listeners = [self.job.listener(self.under_way)]
            path.unlink(missing_ok=True)
            request = ReportRequest(topic, sources, save=path, definitions=self._folder.search)
            try:
                await ReportJob(request, settings, tools, listeners, lambda _: None).write()
            finally:
                await asyncio.sleep(0)  # The last events are still on their way.
                if self.under_way.draft:
                    self.topics.append(topic)
                    self._folder.save()

        self.job.start("report", work, topic)

    def _path(self, number: int) -> Path:
        return self._folder.path / f"report-{number}.jsonl"
