"""A sandbox that boots while the host imports its libraries and reads the files."""

import contextlib

from codeact.core.errors import CodeactError, SandboxError
from codeact.core.progress import Notice, Progress, Tell
from codeact.core.settings.options import Settings
from codeact.kernel.launchers.choose import launcher_for
from codeact.kernel.launchers.launcher import Launcher, Sandbox
from codeact.kernel.staging import Staging


class HeadStart:
    """It builds and installs nothing, and says nothing until its sandbox is wanted: a mistake in
    the user's input is told first. Bubblewrap dies with the thread that made this."""

    def __init__(self, settings: Settings) -> None:
        self.staging = Staging()
        self._said: list[Notice | Progress] = []
        self._found: Launcher | CodeactError | None = None
        self._sandbox: Sandbox | None = None
        try:
            self._found = launcher = launcher_for(settings, self._said.append)
            with contextlib.suppress(SandboxError):  # the kernel's own try will tell
                if launcher.is_prepared():
                    self._sandbox = launcher.launch(self.staging.inputs, settings.memory_bytes)
        except CodeactError as error:
            self._found = error
        except BaseException:
            self.close()
            raise

    def launcher(self, tell: Tell) -> Launcher | None:
        """Once only: where there was none, there may be one when the user asks again."""
        found, self._found = self._found, None
        if isinstance(found, CodeactError):
            raise found
        while self._said:
            tell(self._said.pop(0))
        return found

    def sandbox(self) -> Sandbox | None:
        """It is then the caller's to stop."""
        sandbox, self._sandbox = self._sandbox, None
        return sandbox

    def close(self) -> None:
        if sandbox := self.sandbox():
            sandbox.stop()
        self.staging.close()
