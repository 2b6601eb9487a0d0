"""One stateful kernel. The host owns every deadline, and replaces a sandbox that fails."""

import asyncio
import re
import signal
import time
from dataclasses import dataclass

from codeact.errors import SandboxError, one_line
from codeact.kernel.launcher import Launcher
from codeact.kernel.link import Link, Result
from codeact.kernel.staging import Staging
from codeact.threads import in_thread

BOOT_SECONDS = 120
GRACE_SECONDS = 2
MIN_RESTORE_SECONDS = 30
MAX_NAMED = 20

_SPENT = {
    "disk": "The scratch disk was full.",
    "threads": "Too many threads were running.",
    "memory": "The memory was used up.",
}
_BY_CHANCE = re.compile(r"\b(random|sample|shuffle|uuid\d?|now|today)\b")


@dataclass(frozen=True, slots=True)
class _Past:
    """A cell that ran to its own end. One that raised has left variables behind too."""

    code: str
    failed: bool
    seconds: float


class Kernel:
    def __init__(self, launcher: Launcher, staging: Staging, memory: int, timeout: float) -> None:
        self.launcher, self._staging = launcher, staging
        self._memory, self._timeout = memory, timeout
        self._link: Link | None = None
        self._boot: asyncio.Task[None] | None = None
        self._past: list[_Past] = []
        self._names: dict[str, None] = {}
        """The variables that cells have made."""
        self._must_tell = self._is_closed = False
        self._state = self._last_words = ""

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
        """What to tell the model, if the last cell took its sandbox with it."""
        if not self._must_tell:
            return None
        await self.ready()
        self._must_tell = False
        return f"The kernel was restarted. {self._state}"

    async def run(self, code: str) -> Result:
        await self.ready()
        began = time.monotonic()
        try:
            result = await self._execute(code, self._timeout)
        finally:
            if self._link is None:
                self._boot, self._must_tell = None, True
        if self._link is None:
            result.error, result.undone = f"{result.error} {await self.recover()}", False
            return result
        # A name that no code spells out may have been made from the data.
        self._names |= dict.fromkeys(name for name in result.names if name in code)
        if not result.timed_out and (result.reached or not result.error):
            self._past.append(_Past(code, bool(result.error), time.monotonic() - began))
        return result

    async def close(self) -> None:
        self._is_closed = True
        if self._boot:
            self._boot.cancel()
            await asyncio.gather(self._boot, return_exceptions=True)
        await self._stop()

    async def _start(self) -> None:
        """A fresh sandbox, with the tables loaded and the earlier cells run again."""
        await self._load()
        restored = await self._restore()
        lost = [name for name in self._names if name not in (restored or ())]
        more = f" and {len(lost) - MAX_NAMED} more" * (len(lost) > MAX_NAMED)
        named = ", ".join(lost[:MAX_NAMED]) + more
        if restored is None:
            self._past = []
            self._state = "The tables are as they were first read, and all other variables are lost"
            self._state += f": {named}." if lost else "."
        else:
            self._state = "The tables and the variables of earlier cells are back"
            self._state += f", except: {named}." if lost else "."
            if any(_BY_CHANCE.search(cell.code) for cell in self._past):
                self._state += " Those that come from chance or the clock may have changed."
        self._names = {name: None for name in self._names if name in (restored or ())}

    async def _load(self) -> None:
        if self._is_closed:
            raise SandboxError("The sandbox was closed while a question was running.")
        # Launched on the loop's own thread: bubblewrap dies with the thread that started it.
        self._link = Link(self.launcher.launch(self._staging.inputs, self._memory))
        inputs = self._link.sandbox.inputs
        paths = {name: f"{inputs}/{file}" for name, file in self._staging.tables.items()}
        loaded = await self._execute(f"_load_tables({paths!r})", BOOT_SECONDS)
        if loaded.error:
            await self._stop()
            said = (loaded.output or self._last_words).strip().rpartition("\n")[2]
            cause = loaded.error.rpartition("\n")[2] + " " + said
            raise SandboxError(
                f"The kernel could not start and load the tables ({one_line(cause)}). "
                "Raise --memory if the tables are large, or run `codeact doctor`."
            )

    async def _restore(self) -> set[str] | None:
        """The variables that are back. It is all or nothing: half a history is a wrong table."""
        allowed = max(2 * self._timeout, MIN_RESTORE_SECONDS)
        if sum(cell.seconds for cell in self._past) > allowed:
            return None
        deadline, names = time.monotonic() + allowed, set[str]()
        for cell in self._past:
            result = await self._execute(cell.code, max(0, deadline - time.monotonic()))
            if self._link is None or result.timed_out or bool(result.error) != cell.failed:
                await self._stop()
                await self._load()
                return None
            names.update(result.names)
        return names

    async def _execute(self, code: str, seconds: float) -> Result:
        """The sandbox is stopped if the cell leaves it unfit for another."""
        link = self._link
        if link is None:
            raise SandboxError("The sandbox was closed while a question was running.")
        reply = link.run(code)
        try:
            late = (await asyncio.wait([reply], timeout=seconds))[1]
        except asyncio.CancelledError:
            await self._interrupt(link, reply)
            raise
        if late:
            stopped = await self._interrupt(link, reply) or Result()
            error = f"TimeoutError: the cell was stopped at its time limit of {seconds:g} s."
            kept = stopped.model_dump(include={"output", "undone", "reached", "names"})
            return Result(**kept, error=error, timed_out=True)
        result = reply.result()
        if not _is_fit(result):
            await self._stop()
        if result is None or result.exit_status is not None:
            return Result(output=result.output if result else "", error=self._death(link, result))
        if result.spent:
            result.error = f"{result.error}\n{_SPENT[result.spent]}"
        return result

    async def _interrupt(self, link: Link, reply: asyncio.Future[Result | None]) -> Result | None:
        """Stop the running cell; if it will not listen, stop the sandbox."""
        link.interrupt()
        result = None
        try:
            if (await asyncio.wait([reply], timeout=GRACE_SECONDS))[0]:
                result = reply.result()
        finally:
            # A cell that caught the interrupt has half changed the tables, and is not undone.
            if not (result and result.error and _is_fit(result)):
                await self._stop()
        return result

    async def _stop(self) -> None:
        link, self._link = self._link, None
        if link:
            self._last_words = await asyncio.shield(in_thread(link.sandbox.stop))

    def _death(self, link: Link, result: Result | None) -> str:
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
