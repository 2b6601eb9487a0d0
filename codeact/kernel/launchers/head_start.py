"""A sandbox that boots while the host imports its libraries and reads the files."""

import contextlib
import threading
from concurrent.futures import Future, ThreadPoolExecutor

from codeact.core.errors import CodeactError
from codeact.core.progress import Notice, Progress, Tell
from codeact.core.settings.options import Settings
from codeact.kernel.launchers.choose import launcher_for
from codeact.kernel.launchers.launcher import Launcher, Sandbox
from codeact.kernel.staging import Staging


class HeadStart:
    """A sandbox that is started early, if nothing has to be built or installed for it.

    Its notices and errors wait until it is wanted, so that a mistake in the user's input is told
    first.
    """

    def __init__(self, settings: Settings) -> None:
        self.staging = Staging()
        self._closing = threading.Lock()
        self._notices: list[Notice | Progress] = []
        self._found: Launcher | CodeactError | None = None
        self._launch: Future[Sandbox | None] | None = None
        # Docker takes long to start a container, so a thread waits for it. That thread lasts until
        # `close`, since bubblewrap dies with the thread that started it.
        self._thread = ThreadPoolExecutor(1)
        try:
            self._found = launcher = launcher_for(settings, self._notices.append)
            self._launch = self._thread.submit(self._start, launcher, settings.memory_bytes)
        except CodeactError as error:
            self._found = error
        except BaseException:
            self.close()
            raise

    def _start(self, launcher: Launcher, memory: int) -> Sandbox | None:
        with contextlib.suppress(CodeactError):  # The kernel tries again, and reports it.
            if launcher.is_prepared():
                return launcher.launch(self.staging.inputs, memory)
        return None

    def launcher(self, tell: Tell) -> Launcher | None:
        """Return the launcher or raise its error, once only: a later search may succeed."""
        if self._launch:
            self._launch.result()  # Two threads must not use the launcher at once.
        found, self._found = self._found, None
        if isinstance(found, CodeactError):
            raise found
        while self._notices:
            tell(self._notices.pop(0))
        return found

    def sandbox(self) -> Sandbox | None:
        """Return the started sandbox, which the caller must then stop."""
        sandbox = self._launch.result() if self._launch else None
        self._launch = None
        return sandbox

    def close(self) -> None:
        """Remove the staging folder, but only once no sandbox is starting on it."""
        with self._closing, contextlib.closing(self.staging), self._thread:
            if sandbox := self.sandbox():
                sandbox.stop()
