"""A researched, reviewed report: a team of roles over the analyst and web search."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Unpack

from codeact.apps.api.analyst import named_frames
from codeact.apps.api.jupyter import Live, in_notebook, short_tracebacks
from codeact.apps.api.report_result import DeliveryError, Report
from codeact.apps.api.terminal import Terminal, no_progress
from codeact.core.settings.layers import check_keywords
from codeact.core.settings.options import ReportKeywords
from codeact.core.threads import blocking
from codeact.kernel.tools import Searcher, UserTool, chosen_tools
from codeact.tables import Source
from codeact.workflows.report.job import ReportJob
from codeact.workflows.report.request import AnyPath, ReportRequest, settings_for

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Report", "report"]


@short_tracebacks()
def report(
    topic: str | None = None,
    *files: Source,
    tables: "Mapping[str, pd.DataFrame] | None" = None,
    out: AnyPath | Iterable[AnyPath] = (),
    max_revisions: int | None = None,
    search: Searcher | None = None,
    prompts: Mapping[str, str] | None = None,
    plain: bool | None = None,
    resume: AnyPath | None = None,
    google_doc: bool = False,
    force: bool = False,
    clean: bool = False,
    tools: UserTool | Iterable[UserTool] = (),
    save: AnyPath | None = None,
    progress: bool = True,
    **options: Unpack[ReportKeywords],
) -> Report:
    """Write a report on a topic, from tables, from the web, or from both.

    The options are those of `codeact report`. `out` takes one path or several, and `search` a
    function of one query, or "tavily". `prompts` and `roles` give a role other instructions, or
    another model.
    """
    check_keywords("report", options)
    settings = settings_for(**options)
    request = ReportRequest(
        topic,
        files,
        named_frames(tables),
        [out] if isinstance(out, str | os.PathLike) else [*(out or ())],
        max_revisions=max_revisions,
        plain=plain,
        prompts={} if prompts is None else prompts,
        search=search,
        resume=resume,
        save=save,
        google_doc=google_doc,
        force=force,
        clean=clean,
    )
    live = Live() if progress and in_notebook() else None
    terminal = Terminal() if progress and not live else None
    listeners = [live or terminal or no_progress]
    job = ReportJob(request, settings, chosen_tools(tools)[1], listeners, _say)
    transcript = live.watch(job.write()) if live else blocking(job.write())
    written = Report(job.state, transcript, clean)
    if terminal:
        terminal.footer(written._answer)
    failures = [*map(str, written._deliver(job))]
    if terminal:
        terminal.handed_over(written.files, [])
    elif live:
        live.warn(written.warnings)
    if failures:
        again = f", or call again with resume={job.name!r}" if job.name else ""
        error = DeliveryError(f"{' '.join(failures)} Use this error's `report`{again}.")
        error.report = written
        raise error
    return written


def _say(line: str) -> None:
    print(line, file=sys.stderr)
