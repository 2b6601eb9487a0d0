"""One report, from its inputs to its files. What can be refused is refused before work starts."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from codeact.agent.conversation import Conversation
from codeact.agent.replay.match_inputs import SavedSources, same_data
from codeact.agent.state import Setup, State
from codeact.agent.workspace import NoSources, Sources, Workspace
from codeact.apps.api.report_result import Report, document_path
from codeact.core.errors import CodeactError, InputError, check_choice
from codeact.core.events import Emit, Notice, to_each
from codeact.core.settings.layers import resolve_settings
from codeact.core.settings.options import REPORT_REVISIONS, REPORT_STEPS, REPORT_TOKENS, Settings
from codeact.core.settings.strategies import REPORT, REPORT_ROLES
from codeact.core.text import quoted
from codeact.core.threads import in_thread
from codeact.kernel.tools import HostTools, Search, Searcher
from codeact.kernel.tools.search import NotSetUp
from codeact.records import Record, ReportState, SavedRun, read_run
from codeact.render.export import rendered
from codeact.render.sealing import check_free
from codeact.tables import Source
from codeact.workflows.report.google_docs import Drive
from codeact.workflows.report.material import Material
from codeact.workflows.report.newsroom import Newsroom
from codeact.workflows.report.terms import Terms

Place = str | os.PathLike[str]


@dataclass(frozen=True)
class Order:
    topic: str | None
    files: Sequence[Source]
    frames: Mapping[str, Any] = field(default_factory=dict)
    out: Sequence[Place] = ()
    max_revisions: int | None = None
    plain: bool | None = None
    prompts: Mapping[str, str] = field(default_factory=dict)
    search: Searcher | None = None
    resume: Place | None = None
    save: Place | None = None
    google_doc: bool = False
    force: bool = False


def settings_for(**given: Any) -> Settings:
    """The settings file's strategy, format and limits are for one question, and do not apply."""
    limits = {"max_steps": REPORT_STEPS, "max_tokens": REPORT_TOKENS}
    limits = {name: usual for name, usual in limits.items() if given.get(name) is None}
    fixed = {"strategy": REPORT, "plan_format": "code", "verify": False, "guide": False}
    settings = resolve_settings(**{**given, **limits, **fixed})
    for role in settings.roles:
        check_choice("role", role, REPORT_ROLES)
    return settings


class Commission:
    def __init__(
        self,
        order: Order,
        settings: Settings,
        tools: HostTools,
        listeners: Sequence[Emit],
        say: Callable[[str], None],
    ) -> None:
        """`say` is for the address at which the user signs in, and where earlier files went."""
        self._say = say
        self._order, self._outs = order, [*dict.fromkeys(map(document_path, order.out))]
        for out in self._outs:
            check_free(out, order.force)
        saved = read_run(order.resume) if order.resume else None
        self._state = state = ReportState(saved.events if saved else ())
        self._topic, warnings = _topic(order, saved, state), list[str]()
        has_tables = bool(state.loaded.tables if saved else order.files or order.frames)
        usual = state.terms.max_revisions if saved else REPORT_REVISIONS
        self._terms = Terms(
            usual if order.max_revisions is None else order.max_revisions,
            True if order.plain is None and state.terms.is_plain else order.plain,
            order.prompts,
            _search(order.search, has_tables or bool(state.rounds), warnings),
        )
        self._sources = Sources(order.files, order.frames) if has_tables else NoSources()
        if saved:
            settings, self._sources = _as_before(saved, state, order, settings)
        self._settings, self._tools, self._tell = settings, tools, to_each(listeners)
        self._saved, self._warnings = saved, warnings
        self._drive = Drive(say) if order.google_doc else None
        self.name: str | None = None
        """What to resume the report by, once `write` has begun its work."""

    async def write(self) -> Report:
        """Read the tables, let the team work, and close the sandboxes and the models again."""
        order, settings, saved, state = self._order, self._settings, self._saved, self._state
        async with Workspace.open(self._sources, settings, self._tell) as workspace:
            if saved and not same_data(saved, await in_thread(workspace.record), settings.reading):
                raise InputError(
                    "The data, or how it is read, has changed since this report began, and its "
                    "findings would not fit together. Start it anew, without --resume."
                )
            team = Newsroom(Material(state, workspace, self._terms), self._warnings)
            setup = Setup(settings, team, self._tools)
            agent = await in_thread(lambda: State(workspace, setup))
            save = order.save or (saved.path if saved and order.resume != "last" else None)
            record = Record(workspace.scratch, settings, self._tell, save, saved)
            conversation = Conversation(agent, [self._tell, state], record)
            for warning in self._warnings:
                self._tell(Notice(warning))
            try:
                return Report(state, await conversation.ask(self._topic))
            finally:
                earlier = os.fspath(order.resume) if order.resume else None
                self.name = (record.name if state.outline else None) or earlier
                await conversation.close()

    def deliver(self, report: Report) -> list[CodeactError]:
        """What fails does not stop the rest, and the report is not lost."""
        failures: list[CodeactError] = []
        for out in self._outs:
            try:
                for line in report._write(out, self._order.force):
                    self._say(line)
                report.files.append(out)
            except InputError as failure:
                failures.append(failure)
        try:
            if self._drive:
                report.url = self._drive.upload(report.title, rendered(report._document, ".docx"))
        except CodeactError as failure:
            failures.append(failure)
        report.warnings += map(str, failures)
        return failures


def _topic(order: Order, saved: SavedRun | None, state: ReportState) -> str:
    topic = order.topic
    if not isinstance(topic, str | None) or not (saved or (topic or "").strip()):
        raise InputError("Say what the report is about, in plain words.")
    if saved and not saved.is_report:
        raise InputError(f"{saved.path} is no report. Name a run of `codeact report`.")
    if saved and topic and topic.strip() != state.topic:
        raise InputError(
            f"That report is about {quoted(state.topic, 200)}. "
            "Give the same topic, or none; or leave out --resume."
        )
    if not saved and topic and os.path.isfile(topic) and "." in topic:  # noqa: PTH113
        raise InputError(f"The topic comes first, and {topic} is a file. Say what to report on.")
    return topic or state.topic


def _search(given: Searcher | None, has_more: bool, warnings: list[str]) -> Search | None:
    """`has_more` is whether there can be a report without it."""
    if not given and not has_more:
        raise InputError("There is nothing to report from. Name a file, or pass --search.")
    try:
        return Search(given) if given else None
    except NotSetUp as lack:
        if not has_more:
            raise
        warnings.append(f"The web is not searched. {lack}")
        return None


def _as_before(
    saved: SavedRun, state: ReportState, order: Order, settings: Settings
) -> tuple[Settings, Sources]:
    """The run has no say in the model, the sandbox or search: it may come from anyone."""
    if settings.private and not state.is_private and state.loaded.tables:
        raise InputError(
            "This report began without --private, so its questions may hold values from the data. "
            "Start it anew, or pass --no-private."
        )
    reading = saved.settings.reading.overridden_by(settings.reading)
    settings = replace(settings, private=state.is_private, reading=reading)
    if not state.loaded.tables:
        if order.files or order.frames:
            raise InputError("This report began with no file. Start it anew, without --resume.")
        return settings, NoSources()
    frames = [
        t.name
        for t in state.loaded.tables
        if not (t.file or t.source) and t.name not in order.frames
    ]
    if frames and not order.files:
        raise InputError(f"{quoted(frames[0])} was a DataFrame. Give it again, in tables=.")
    return settings, SavedSources(order.files, order.frames, run=saved, goes_on=True)
