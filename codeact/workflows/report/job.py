"""Writes one report, new or resumed. Whatever can be refused is refused before work starts."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from codeact.agent.conversation import Conversation
from codeact.agent.replay.databases import servers_of
from codeact.agent.replay.match_inputs import SavedSources
from codeact.agent.replay.same_data import same_data
from codeact.agent.state import Setup, State
from codeact.agent.workspace import NoSources, Sources, Workspace
from codeact.core.errors import InputError
from codeact.core.events import Emit, to_each
from codeact.core.settings.options import REPORT_REVISIONS, Settings
from codeact.core.text import quoted
from codeact.core.threads import in_thread
from codeact.kernel.tools import HostTools, Search
from codeact.records import Record, ReportState, SavedRun, Transcript, read_run
from codeact.records.recent import own_file
from codeact.render.sealing import check_free
from codeact.workflows.report.google_docs import Drive
from codeact.workflows.report.request import ReportRequest, document_path
from codeact.workflows.report.role_inputs import RoleInputs
from codeact.workflows.report.team import ReportTeam


class ReportJob:
    def __init__(
        self,
        request: ReportRequest,
        settings: Settings,
        tools: HostTools,
        listeners: Sequence[Emit],
        say: Callable[[str], None],
    ) -> None:
        """`say` shows the user a line, such as the address at which to sign in to Google."""
        self.outs = [*dict.fromkeys(map(document_path, request.out))]
        for out in self.outs:
            check_free(out, request.force)
        self._saved = saved = read_run(request.resume) if request.resume else None
        self.state = state = ReportState(saved.events if saved else ())
        self._topic = _topic(request, saved, state)
        has_tables = bool(state.loaded.tables if saved else request.files or request.frames)
        if not (has_tables or request.search or state.rounds):
            raise InputError("There is nothing to report from. Name a file, or pass --search.")
        self._search = Search(request.search) if request.search else None
        sources = Sources(request.files, request.frames, request.definitions)
        self._sources = sources if has_tables else NoSources()
        self._max_revisions = state.terms.max_revisions if saved else REPORT_REVISIONS
        if request.max_revisions is not None:
            self._max_revisions = request.max_revisions
        if request.plain is None and state.terms.is_plain:
            request = replace(request, plain=True)
        if saved:
            settings, self._sources = _as_before(saved, state, request, settings)
        self.request, self.say = request, say
        self._settings, self._tools, self._tell = settings, tools, to_each(listeners)
        self.drive = Drive(say) if request.google_doc else None
        self.name: str | None = None
        """What to resume the report by, once `write` has begun its work."""

    async def write(self) -> Transcript:
        """Read the tables, let the team work, and close the sandboxes and the models again."""
        request, settings, saved, state = self.request, self._settings, self._saved, self.state
        async with Workspace.open(self._sources, settings, self._tell) as workspace:
            if saved and not same_data(saved, await in_thread(workspace.record), settings.reading):
                raise InputError(
                    "The data, or how it is read, has changed since this report began, and its "
                    "findings would not fit together. Start it anew, without --resume."
                )
            team = ReportTeam(
                RoleInputs(state, workspace, request, self._search), self._max_revisions
            )
            setup = Setup(settings, team, self._tools)
            agent = await in_thread(lambda: State(workspace, setup))
            save = request.save or own_file(request.resume)
            record = Record(workspace.scratch, settings, self._tell, save, saved)
            conversation = Conversation(agent, [self._tell, state], record)
            try:
                return await conversation.ask(self._topic)
            finally:
                earlier = os.fspath(request.resume) if request.resume else None
                self.name = (record.name if state.outline else None) or earlier
                await conversation.close()


def _topic(request: ReportRequest, saved: SavedRun | None, state: ReportState) -> str:
    topic = request.topic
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


def _as_before(
    saved: SavedRun, state: ReportState, request: ReportRequest, settings: Settings
) -> tuple[Settings, Sources]:
    """Return the settings and sources with which a saved report goes on."""
    # The run has no say in the model, the sandbox or the search, since it may come from anyone.
    if settings.private and not state.is_private and state.loaded.tables:
        raise InputError(
            "This report began without --private, so its questions may hold values from the data. "
            "Start it anew, or pass --no-private."
        )
    reading = saved.settings.reading.overridden_by(settings.reading)
    settings = replace(settings, private=state.is_private, reading=reading)
    if not state.loaded.tables:
        if request.files or request.frames:
            raise InputError("This report began with no file. Start it anew, without --resume.")
        return settings, NoSources()
    if servers := servers_of(saved):
        raise InputError(
            f"The rows of {servers[0]} may have changed since this report began, and its findings "
            "would not fit together. Start it anew, without --resume."
        )
    given = (table.name for table in state.loaded.tables if not (table.files or table.source))
    frames = [name for name in given if name not in request.frames]
    if frames and not request.files:
        raise InputError(f"{quoted(frames[0])} was a DataFrame. Give it again, in tables=.")
    return settings, SavedSources(request.files, request.frames, run=saved, goes_on=True)
