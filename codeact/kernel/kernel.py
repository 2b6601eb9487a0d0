"""One stateful kernel. The host owns every deadline, and replaces a sandbox that fails."""

import asyncio
import signal

from codeact.errors import SandboxError, one_line
from codeact.kernel.launcher import Launcher
from codeact.kernel.link import Link, Result
from codeact.kernel.staging import Staging
from codeact.threads import in_thread

BOOT_SECONDS = 120
GRACE_SECONDS = 2


class Kernel:
    def __init__(self, launcher: Launcher, staging: Staging, memory: int, timeout: float) -> None:
        self.launcher, self._staging = launcher, staging
        self._memory, self._timeout = memory, timeout
        self._link: Link | None = None
        self._boot: asyncio.Task[bool] | None = None
        self._succeeded: list[str] = []
        self._last_words = ""

    def warm_up(self) -> None:
        """Start the sandbox in the background, unless it is up."""
        if self._boot is None:
            self._boot = asyncio.create_task(self._start())

    async def ready(self) -> bool:
        """Wait for the sandbox. False if variables of earlier cells could not be restored."""
        self.warm_up()
        assert self._boot
        try:
            return await asyncio.shield(self._boot)
        except SandboxError:
            self._boot = None
            raise

    async def run(self, code: str) -> Result:
        await self.ready()
        try:
            result = await self._execute(code, self._timeout)
        finally:
            if self._link is None:
                self._boot = None
        if result.error is None:
            self._succeeded.append(code)
        elif self._link is None:
            state = (
                "The tables and the variables of the cells that succeeded are back."
                if await self.ready()
                else "The tables are back, but all other variables are lost."
            )
            result.error += f" The kernel was restarted. {state}"
        return result

    async def close(self) -> None:
        if self._boot:
            self._boot.cancel()
            await asyncio.gather(self._boot, return_exceptions=True)
        await self._stop()

    async def _start(self) -> bool:
        """A fresh sandbox, with the tables loaded and the successful cells run again."""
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
        for code in self._succeeded:
            if (await self._execute(code, self._timeout)).error:
                self._succeeded = []
                await self._stop()
                await self._start()
                return False
        return True

    async def _execute(self, code: str, seconds: float) -> Result:
        assert self._link
        reply = self._link.run(code)
        try:
            late = (await asyncio.wait([reply], timeout=seconds))[1]
        except asyncio.CancelledError:
            await self._interrupt(reply)
            raise
        if late:
            stopped = await self._interrupt(reply) or Result()
            error = f"TimeoutError: the cell was stopped at its time limit of {seconds:g} s."
            kept = stopped.model_dump(include={"output", "undone", "reached"})
            return Result(**kept, error=error, timed_out=True)
        result = reply.result()
        if result is None or result.exit_status is not None:
            await self._stop()
            return Result(output=result.output if result else "", error=self._death(result))
        return result

    async def _interrupt(self, reply: asyncio.Future[Result | None]) -> Result | None:
        """Stop the running cell; if it will not listen, stop the sandbox."""
        assert self._link
        self._link.interrupt()
        result = None
        try:
            if (await asyncio.wait([reply], timeout=GRACE_SECONDS))[0]:
                result = reply.result()
        finally:
            if result is None or result.exit_status is not None:
                await self._stop()
        return result

    async def _stop(self) -> None:
        link, self._link = self._link, None
        if link:
            self._last_words = await asyncio.shield(in_thread(link.sandbox.stop))

    def _death(self, result: Result | None) -> str:
        status = result.exit_status if result else None
        limit = f"the memory limit of {self._memory / 2**20:,.0f} MB"
        if status is None:
            return f"The sandbox stopped answering, perhaps at {limit}."
        if status == -signal.SIGKILL:
            return f"MemoryError: the kernel was killed, most likely at {limit}."
        return f"The kernel died with exit status {status}."
