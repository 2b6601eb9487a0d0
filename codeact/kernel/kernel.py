"""One stateful kernel. The host owns every deadline, and replaces a sandbox that fails."""

import asyncio
import re
import secrets
import signal
import time
from collections.abc import Collection, Mapping, Sequence

from codeact.core.cell import ChangedTable, Keeps, Result, Variable
from codeact.core.cell_tools import BUILT_IN
from codeact.core.errors import SandboxError, one_line
from codeact.core.threads import in_thread
from codeact.kernel.launchers.launcher import Launcher, Sandbox
from codeact.kernel.link import Link, Tools
from codeact.kernel.past import Past, PastCell
from codeact.kernel.staging import Staging
from codeact.kernel.tools import RecordedTools

BOOT_SECONDS = 120
GRACE_SECONDS = 3
"""How long an interrupted cell may take. The bridge kills a deaf kernel a little sooner."""
MIN_RESTORE_SECONDS = 30
QUICK_RESTORE_SECONDS = 15
"""The longest wait that is worth it to take back all that a stopped cell did."""

_SPENT = {
    "disk": "The scratch disk was full.",
    "threads": "Too many threads were running.",
    "memory": "The memory was used up.",
}
_HALF_DONE = "Variables that it had changed by then stay changed."
_WAS_RESET = (
    "The work of earlier cells was lost when the kernel restarted, so a replay or an export, "
    "which runs them all, may give another result."
)
_WAS_REDRAWN = (
    "The strategy ran earlier cells again in a new kernel, so their random samples are now others. "
    "Ask for a fixed seed."
)
_BROKEN_LIBRARY = re.compile(r"ModuleNotFound|cannot import|AttributeError|binary incompat")
CLOSED = "The sandbox was closed while a question was running."


class Kernel:
    """Runs cells in one sandbox after another, and carries their variables over."""

    def __init__(
        self,
        launcher: Launcher,
        staging: Staging,
        memory: int,
        timeout: float,
        tools: Tools | None = None,
        sandbox: Sandbox | None = None,
    ) -> None:
        """A `sandbox` that is given was started ahead, and has run nothing."""
        self.launcher, self._staging, self._tools = launcher, staging, tools
        self._memory, self.timeout = memory, timeout
        self._link = Link(sandbox) if sandbox else None
        self._boot: asyncio.Task[None] | None = None
        self._ending: asyncio.Future[str] | None = None
        self._past = Past()
        self.tables = tuple(staging.tables)
        """The tables that the next cell sees. In a rerun, each cell sees those that it saw."""
        self._loaded: set[str] = set()
        self._variables: dict[str, Variable] = {}
        self.changed_tables: Sequence[ChangedTable] = ()
        """The tables that the open question found changed from how they were read."""
        self.lost_changes: Sequence[ChangedTable] = ()
        """Changes that were meant to stay, and that a restart could not bring back."""
        self.keeps: Mapping[int, Keeps] = {}
        """Which changes to the tables each question has kept, by its number."""
        self._question_end = ""  # The call that ends the last question, until it has run.
        self._open_keeps: Keeps = "none"  # What that call keeps.
        self._seed = secrets.randbits(32)  # With it, a restart draws the same samples again.
        self._was_reset = False  # Earlier cells' work was lost, which a replay would not show.
        self._was_redrawn = False  # A fork drew earlier cells' random samples anew.
        self._is_fork = False
        self.interrupted: Result | None = None
        """What the last cell came to, if its `run` was cancelled."""
        self._interrupted_reply: Result | None = None
        self._has_crashed = self._lost_variables = self._is_closed = False
        self._restart_notice = self._stderr_tail = ""
        self._boot_seconds = 0.0

    def fork(self) -> "Kernel":
        """Return a kernel with this one's state. On first use, it runs the cells again."""
        other = Kernel(self.launcher, self._staging, self._memory, self.timeout, self._tools)
        other._past, other._was_reset = self._past.copy(), self._was_reset
        other._was_redrawn, other._is_fork = self._was_redrawn, True
        other.tables, other._variables = self.tables, self._variables
        other.changed_tables, other.lost_changes = self.changed_tables, self.lost_changes
        other.keeps = self.keeps
        return other

    @property
    def variables(self) -> dict[str, Variable]:
        """The variables that cells have made and named, other than `df` and `tables`."""
        return {
            name: variable
            for name, variable in self._variables.items()
            if name not in ("df", "tables") and self._past.has_named(name)
        }

    @property
    def has_drawn(self) -> bool:
        """Whether its cells took random samples that another run would not repeat."""
        return self._past.has_unseeded_draw()

    @property
    def recorded_tools(self) -> RecordedTools:
        """Tools that give the replies which the cells so far have had."""
        return RecordedTools(called for cell in self._past.cells for called in cell.called)

    def take_warnings(self) -> list[str]:
        """Return what the user must know of restarts. That of random samples is given once."""
        warnings = [_WAS_RESET] if self._was_reset else []
        if self._was_redrawn:
            warnings.append(_WAS_REDRAWN)
        self._was_redrawn = False
        return warnings

    def defer_tables(self, names: Collection[str]) -> None:
        """Keep these tables out of a kernel that has yet to start, unless they are all it has."""
        self.tables = tuple(name for name in self.tables if name not in names) or self.tables

    def end_question(self, keeps: Keeps, number: int) -> None:
        """Say which of a question's changes to the tables stay. `settle_tables` acts on it."""
        self.keeps = {**self.keeps, number: keeps}
        self._question_end = f"_end_question({keeps!r}, {number})"
        self._open_keeps = keeps

    async def settle_tables(self) -> bool:
        """Undo the last question's changes that do not stay, and return whether there were any.

        This runs as a cell, so that a restart or a fork repeats it at the same point.
        """
        if not self._question_end:
            return False
        result = await self.run(self._question_end)
        was_undone = bool(result.tables and result.tables.was_undone)
        if result.restart:  # The sandbox had died in the meantime.
            result, self._has_crashed = await self.run(self._question_end), True
        self._question_end, self._open_keeps = "", "none"
        if result.error or not result.tables:  # A cell has broken pandas, or the tables.
            self._past.forbid_rerun()
            await self.stop_sandbox()
            self._has_crashed = True
            return False
        self.changed_tables = result.tables.changed
        names = {change.name for change in self.changed_tables}
        self.lost_changes = [lost for lost in self.lost_changes if lost.name not in names]
        return was_undone or result.tables.was_undone

    async def add_tables(self, names: Sequence[str]) -> None:
        """Load staged tables. If they do not fit, the kernel goes on without them."""
        await self.ready()
        try:
            await self._load_tables(names)
        except BaseException:
            await self.stop_sandbox()
            raise
        self.tables = (*self.tables, *names)

    async def stop_sandbox(self) -> None:
        """Free the sandbox, until another cell needs one."""
        boot, self._boot = self._boot, None
        if boot:
            boot.cancel()
            await asyncio.gather(boot, return_exceptions=True)
        await self._stop()

    def warm_up(self) -> None:
        """Start the sandbox in the background, unless it is up."""
        if self._boot is None:
            self._boot = asyncio.create_task(self._start())

    async def ready(self) -> None:
        self.warm_up()
        assert self._boot
        try:
            await asyncio.shield(self._boot)
        except SandboxError:
            self._boot = None
            raise

    async def recover(self) -> str | None:
        """Restart if the last cell took its sandbox with it, and return what to tell the model."""
        if not self._has_crashed:
            return None
        await self.ready()
        self._has_crashed = self._lost_variables = False
        return self._restart_notice

    async def take_restart_notice(self) -> str | None:
        """Return what to tell the model, if a fork has started without its variables."""
        if self._past.is_blank and not self._lost_variables:
            return None
        await self.ready()
        was_lost, self._lost_variables = self._lost_variables, False
        return self._restart_notice if was_lost else None

    async def probe(self, code: str, tools: Tools) -> Result:
        """Run an expression that changes nothing, and so need not be remembered."""
        await self.ready()
        try:
            return await self._execute(code, self.timeout, tools)
        finally:
            if not self._link:
                self._boot = None

    async def run(self, code: str, tools: Tools | None = None) -> Result:
        self.interrupted = None
        await self._bring_files(code)
        await self.ready()
        began = time.monotonic()
        try:
            result = await self._execute(code, self.timeout, tools or self._tools)
        except asyncio.CancelledError:
            self.interrupted = self._stopped_result("KeyboardInterrupt: the user stopped the cell.")
            self._remember(code, self.interrupted, began)
            raise
        self._remember(code, result, began)
        result.restart = await self.recover()
        if result.restart:
            result.error = f"{result.error} {result.restart}"
        return result

    async def _bring_files(self, code: str) -> None:
        if self._staging.lacks_files_for(code):
            await in_thread(self._staging.bring_files)

    def _remember(self, code: str, result: Result, began: float) -> None:
        if self._link:
            self._past.record(code, result, time.monotonic() - began, self.tables)
        else:  # The sandbox is gone, and nothing that the cell did is left.
            self._boot, self._has_crashed = None, True
            result.reached, result.undone, result.ending = [], [], None
        if result.error:
            result.withhold_files()

    async def close(self) -> None:
        self._is_closed = True
        await self.stop_sandbox()

    async def _start(self) -> None:
        """Start a fresh sandbox, load the tables and run the earlier cells again."""
        began = time.monotonic()
        await self._launch(self._past.cells[0].tables if self._past.cells else self.tables)
        self._boot_seconds = time.monotonic() - began
        allowed = max(2 * self.timeout, MIN_RESTORE_SECONDS)
        results = None
        if self._past.can_rerun(allowed):
            results = await self._rerun(self._past.cells, allowed)
        if results is not None:
            state = self._past.describe_rerun(results)
            self._was_redrawn |= self._is_fork and self.has_drawn
        else:
            state = self._past.forget(await self._restore_tables(allowed))
            self._was_reset = self._lost_variables = True
        self._restart_notice = f"The sandbox was restarted. {state}"
        await self._load_tables(self.tables)

    async def _launch(self, tables: Sequence[str]) -> None:
        kind = self.launcher.name
        try:
            await self._launch_once(tables)
        except SandboxError as error:
            # Another kernel of this launcher may have made it fall back already.
            if self._is_closed or not (
                self.launcher.name != kind or self.launcher.fall_back(error)
            ):
                raise
            await self._launch_once(tables)
        self.launcher.confirm()

    async def _launch_once(self, tables: Sequence[str]) -> None:
        if self._is_closed:
            raise SandboxError(CLOSED)
        # This runs on the loop's own thread, as bubblewrap dies with the thread that started it.
        self._link = self._link or Link(self.launcher.launch(self._staging.inputs, self._memory))
        self._loaded, self._variables = set(), {}
        own = [*self._tools.names] if self._tools else []
        equip = f"_equip({[*BUILT_IN]!r}, {own!r}, {self._seed}, {self.timeout}); "
        await self._load_tables(tables, equip)

    async def _load_tables(self, tables: Sequence[str], first: str = "") -> None:
        if not (new := [name for name in tables if name not in self._loaded]) or not self._link:
            return
        inputs = self._link.sandbox.inputs
        paths = {name: f"{inputs}/{self._staging.tables[name]}" for name in new}
        self._loaded.update(new)
        loaded = await self._execute(f"{first}_load({paths!r})", BOOT_SECONDS)
        if loaded.error:
            await self._stop()
            said = (loaded.output or self._stderr_tail).strip().rpartition("\n")[2]
            cause = loaded.error.rpartition("\n")[2] + " " + said
            if loaded.missing_module or _BROKEN_LIBRARY.search(cause):
                fix = "A library seems broken or too old: run `pip check`, or reinstall codeact"
            elif loaded.error_kind == "FileNotFoundError":
                fix = "The sandbox cannot see codeact's cache folder: share it with the engine"
            else:
                fix = "Raise --memory if the tables are large, or run `codeact doctor`"
            raise SandboxError(
                f"The kernel could not start and load the tables ({one_line(cause)}). {fix}."
            )

    async def _restore_tables(self, spare_seconds: float) -> list[PastCell]:
        """Make the lasting changes again, however long they took. Return the cells that did it."""
        cells = self._past.table_cells(self._open_keeps)
        allowed = 2 * sum(cell.seconds for cell in cells) + spare_seconds
        if cells and await self._rerun(cells, allowed, checks_tables=True):
            return cells
        self.lost_changes, self.changed_tables = [*self.lost_changes, *self.changed_tables], ()
        return []

    async def _rerun(
        self, cells: Sequence[PastCell], allowed: float, checks_tables: bool = False
    ) -> list[Result] | None:
        """Run all these cells again, or none: half a history leaves a wrong table."""
        deadline, results = time.monotonic() + allowed, []
        for cell in cells:
            await self._load_tables(cell.tables)
            await self._bring_files(cell.code)
            seconds = max(0, deadline - time.monotonic())
            result = await self._execute(cell.code, seconds, RecordedTools(cell.called))
            differs = bool(result.error) != cell.failed
            if checks_tables and result.tables and result.tables.changed != cell.changed:
                differs = True
            if self._link is None or result.stopped or differs:
                await self._stop()
                await self._launch(self.tables)
                return None
            results.append(Result(output=result.output))
        return results

    async def _execute(self, code: str, seconds: float, tools: Tools | None = None) -> Result:
        """Run a cell, and stop the sandbox if the cell leaves it unfit for another."""
        link = self._link
        if link is None:
            raise SandboxError(CLOSED)
        reply = link.run(code, tools)
        try:
            late = (await asyncio.wait([reply], timeout=seconds))[1]
        except asyncio.CancelledError:
            await self._interrupt(link, reply)
            raise
        if late:
            await self._interrupt(link, reply)
            limit = f"its time limit of {seconds:g} s"
            return self._stopped_result(f"TimeoutError: the cell was stopped at {limit}.")
        result = reply.result()
        if not _is_fit(result):
            await self._stop()
        if result is None or result.exit_status is not None:
            left = result or Result()
            error = self._cause_of_death(link, result)
            return Result(output=left.output, sizes=left.sizes, refused=left.refused, error=error)
        if result.variables is not None:
            self._variables, result.variables = result.variables, None
        if result.spent:
            result.error = "\n".join(filter(None, (result.error, _SPENT[result.spent])))
        return result

    async def _interrupt(self, link: Link, reply: asyncio.Future[Result | None]) -> None:
        """Stop the running cell. The sandbox stays only if it is sound, and costly to replace."""
        link.interrupt()
        self._interrupted_reply = result = None
        try:
            if (await asyncio.wait([reply], timeout=GRACE_SECONDS))[0]:
                self._interrupted_reply = result = reply.result()
        finally:
            # The cell may be half-way through a change, which its correction would repeat.
            seconds = QUICK_RESTORE_SECONDS - self._boot_seconds
            can_undo = self._past.can_rerun(seconds) and not self._past.may_differ()
            # A cell that caught the interrupt has not had its changes to the tables undone.
            if can_undo or not (result and result.error and _is_fit(result)):
                await self._stop()

    def _stopped_result(self, error: str) -> Result:
        reply, self._interrupted_reply = self._interrupted_reply or Result(), None
        fields = ("output", "undone", "reached", "names", "sizes", "refused")
        kept = {field: getattr(reply, field) for field in fields}
        error = f"{error} {_HALF_DONE}" if self._link else error
        return Result(error=error, stopped=True).model_copy(update=kept)

    async def _stop(self) -> None:
        link, self._link = self._link, None
        if link:
            self._ending = in_thread(link.sandbox.stop)
            self._stderr_tail = await asyncio.shield(self._ending)
        elif self._ending and not self._ending.done():  # Whoever stopped it was cancelled.
            await asyncio.wait([self._ending])

    def _cause_of_death(self, link: Link, result: Result | None) -> str:
        status = result.exit_status if result else None
        limit = f"the memory limit of {self._memory / 2**20:,.0f} MB"
        if link.is_breached:
            return "The sandbox sent a reply that was malformed or too large."
        if status is None:
            return f"The sandbox stopped answering, perhaps at {limit}."
        if status == -signal.SIGKILL:
            return f"MemoryError: the kernel was killed, most likely at {limit}."
        if -status in signal.valid_signals():
            return f"The kernel crashed ({signal.strsignal(-status)})."
        return f"The kernel died with exit status {status}."


def _is_fit(result: Result | None) -> bool:
    return result is not None and result.exit_status is None and not result.spent
