"""What a conversation carries from one question to the next, and how its parts are started."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from codeact.agent.formats import FORMATS
from codeact.agent.prompting.briefing import Briefing
from codeact.agent.prompting.history import History
from codeact.agent.prompting.profile import Profile
from codeact.agent.replay.resume import resume
from codeact.agent.run import Branch, Clarify, Confirm
from codeact.agent.strategies import Strategy
from codeact.agent.workspace import Sources, Workspace
from codeact.core.cell_tools import TOOL_SETS
from codeact.core.errors import InputError, check_choice
from codeact.core.events import Emit
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.core.threads import in_thread
from codeact.kernel.output_files import OUT_DIR
from codeact.kernel.tools import HostTools
from codeact.models.choose import model_for
from codeact.models.model import Model
from codeact.models.roles import RoleModels
from codeact.records import SavedRun, read_run
from codeact.review.grounding import Ledger
from codeact.tables import cache_folder

PROMPT_BYTES = 2**27
"""About what the embedded model's reading of a long profile takes on disk."""


@dataclass(frozen=True)
class Setup:
    """How a conversation answers. It is the same for every question."""

    settings: Settings
    strategy: Strategy
    tools: HostTools = field(default_factory=HostTools)
    confirm: Confirm | None = None
    out_dir: Path | None = OUT_DIR
    """Where the files that cells write are delivered. With None, they are dropped."""
    clarify: Clarify | None = None
    """Asks the person who is there what they mean. With None, no question ever waits."""


def check_names(settings: Settings, strategies: Sequence[Strategy]) -> None:
    """Refuse an unknown plan format, tool set or role before any file is read."""
    check_choice("plan format", settings.plan_format, FORMATS)
    check_choice("tool set", settings.tools, TOOL_SETS)
    if settings.guide and not settings.writes_code:
        raise InputError("--guide helps code alone, so leave out --plan-format, or leave it out.")
    if all(strategy.roles is not None for strategy in strategies):
        known = sorted({role for strategy in strategies for role in strategy.roles or ()})
        if settings.roles and not known:
            raise InputError("The strategy act has no roles. Use --model, or another --strategy.")
        for role in settings.roles:
            check_choice("role", role, known)


class State:
    """The kernel, the models and the history. The first two start when they are first needed."""

    def __init__(
        self,
        workspace: Workspace,
        setup: Setup,
        saved: SavedRun | None = None,
        model: Model | None = None,
    ) -> None:
        """The caller owns `workspace` and `model`. The conversation goes on from `saved`."""
        self.workspace, self.setup, self.settings = workspace, setup, setup.settings
        self._profile, self._is_guided = workspace.profile, False
        self.briefing = self._brief(workspace.tables, self._profile)
        self.history = History(self.briefing.system)
        self.branch: Branch | None = None
        self.roles = RoleModels(self.settings)
        self.added: list[str] = []
        """The names of the tables that were added since the last question."""
        self.warnings: list[str] = []
        """What resuming has changed. The next answer shows it."""
        self.saved = saved
        """The run to go on from, until its cells have run again."""
        self._model = model
        self._loaded = saved.loaded if saved else None
        self._opened = contextlib.AsyncExitStack()
        self._opened.push_async_callback(self.roles.close)

    @property
    def asked(self) -> int:
        """How many questions and own cells there have been."""
        return len(self.branch.ledger.questions) if self.branch else 0

    @property
    def variables(self) -> dict[str, str]:
        """The variables that cells have made, each described in a few words."""
        return self.briefing.described(self.branch.kernel.variables) if self.branch else {}

    async def start_kernel(self, emit: Emit) -> Branch:
        """Start the sandbox in the background. A saved run's cells are run again first."""
        workspace = self.workspace
        if self.branch is None:
            kernel = await workspace.new_kernel(emit, self.briefing.tools)
            branch = Branch(kernel, Ledger(workspace.tables, workspace.meanings))
            if self.saved:
                # Nothing is kept until all is back, so that it can be tried again after Ctrl-C.
                history = History(self.briefing.system)
                try:
                    self.warnings = await resume(
                        self.saved, workspace, branch, history, self.briefing, self.settings, emit
                    )
                except BaseException:
                    await kernel.close()
                    raise
                self.history, self.saved = history, None
            self.branch = Branch(kernel, branch.ledger)
        if workspace.tables:
            self.branch.kernel.warm_up()
        return self.branch

    def lend_model(self, model: Model) -> None:
        """Answer with a model that the caller owns, and may share with other conversations."""
        self._model = model

    async def start_models(self, emit: Emit) -> Model:
        """Return the main model. Call this after `start_kernel`: with no sandbox nothing should be
        downloaded or sent."""
        if self._model is None:
            self._model = await in_thread(lambda: model_for(self.settings))
            self._opened.push_async_callback(self._model.close)
        await self._model.start(emit)
        await self.roles.start(self._model, emit)
        if self.settings.guides(self._model.profile.is_small) and not self._is_guided:
            self._is_guided = True
            self._adopt(self._brief(self.workspace.tables, self._profile))
        if self._model.host is None:
            self._model.read_ahead(self.briefing.system, await in_thread(self._prompt_cache))
        return self._model

    def _prompt_cache(self) -> Path | None:
        """The folder for what the model has read. As with tables, only files are cached."""
        files = [origin.file for table in self.workspace.tables for origin in table.origins]
        if self.settings.caches and all(file and file.path for file in files):
            return cache_folder.folder() if cache_folder.make_room(PROMPT_BYTES) else None
        return None

    async def add_tables(self, sources: Sources, reading: ReadOptions, emit: Emit) -> list[Table]:
        """Add tables, and return them. All that can refuse them comes before anything changes."""
        workspace = self.workspace
        if self.saved:
            await self.start_kernel(emit)
        read = await in_thread(lambda: workspace.read_more(sources, reading))
        known = {table.name for table in workspace.tables}
        if not (new := [table for table in read if table.name not in known]):
            return read
        tables = [*workspace.tables, *new]
        profile = await in_thread(lambda: workspace.profile_of(tables))
        briefing = self._brief(tables, profile)
        await workspace.add(new, reading, self.branch.kernel if self.branch else None)
        self._profile = profile
        self._adopt(briefing)
        if self.branch:
            self.branch.ledger.use(tables)
        if self.asked:
            self.added += [table.name for table in new]
            await self.record_tables(emit)
        return read

    async def reread(
        self, reading: ReadOptions, journal: Path, emit: Emit, is_mid_turn: bool = False
    ) -> bool:
        """Read the files again, and return whether that changed the tables.

        If it did, the cells in `journal` run again in a new kernel, but for those of a question
        that is still open. If anything fails, nothing has changed.
        """
        workspace = await in_thread(lambda: self.workspace.reread(reading))
        setup = replace(self.setup, settings=replace(self.settings, reading=reading))
        has_changed, old = not workspace.shares_tables_with(self.workspace), self.branch
        if has_changed:
            self._opened.callback(workspace.unstage)
        fresh = await in_thread(lambda: State(workspace, setup))
        if has_changed:
            await fresh._catch_up_with(self, journal, emit, is_mid_turn)
            self.branch, self.history, self.saved = fresh.branch, fresh.history, None
            # An earlier answer on which a doubt bore has had its own warning.
            self.warnings = self.warnings if is_mid_turn else fresh.warnings
        self.workspace, self.setup, self.settings = workspace, setup, setup.settings
        self._profile = fresh._profile
        self._adopt(self._brief(workspace.tables, self._profile))
        if old and has_changed:
            await old.kernel.close()
        elif old:
            old.ledger.use(workspace.tables)
        self._loaded = await in_thread(workspace.record)
        emit(replace(self._loaded, is_reread=has_changed))
        return has_changed

    async def _catch_up_with(
        self, old: "State", journal: Path, emit: Emit, is_mid_turn: bool
    ) -> None:
        """Run another state's finished questions again, and open the one that it has open."""
        if old.saved or old.asked > is_mid_turn:
            run = await in_thread(lambda: read_run(journal))
            self.saved = replace(run, questions=run.questions[: -1 if is_mid_turn else None])
        branch = await self.start_kernel(emit)
        if is_mid_turn and old.branch:
            try:
                await branch.begin_question(old.branch.ledger.questions[-1])
            except BaseException:
                await branch.kernel.close()
                raise
            branch.ledger.skip_to_cell(old.branch.ledger.cells_run)

    async def read_definitions(self) -> None:
        """Take up any change in the definitions, which a colleague or an editor may have made."""
        workspace = self.workspace
        await in_thread(workspace.read_definitions)
        if workspace.definitions != self.briefing.definitions:
            self._profile = await in_thread(lambda: workspace.profile)
            self._adopt(self._brief(workspace.tables, self._profile))
            if self.branch:
                self.branch.ledger.define(workspace.meanings)

    async def record_tables(self, emit: Emit) -> None:
        """Emit what the cells run on, unless the record has that already."""
        if (loaded := await in_thread(self.workspace.record)) != self._loaded:
            self._loaded = loaded
            emit(loaded)

    async def close(self) -> None:
        async with self._opened:
            if self.branch:
                await self.branch.kernel.close()

    def _brief(self, tables: Sequence[Table], profile: Profile) -> Briefing:
        settings, view, defined = self.settings, self.workspace.view, self.workspace.definitions
        if not settings.writes_code and (large := [t for t in tables if t.engine]):
            other_way = "" if large[0].is_remote else ", or raise --memory"
            raise InputError(
                f"{large[0].origin.label} is reached by SQL alone, which takes code. "
                f"Leave out --plan-format{other_way}."
            )
        tools = self.workspace.with_sql(self.setup.tools)
        may_ask = self.setup.clarify is not None
        return Briefing(view, tables, profile, defined, settings, tools, self._is_guided, may_ask)

    def _adopt(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self.history.rebrief(briefing.system)
