"""A sandbox that boots while the host imports its libraries and reads the files."""

import contextlib

from codeact.core.errors import CodeactError, SandboxError
from codeact.core.progress import Notice, Progress, Tell
from codeact.core.settings.options import Settings
from codeact.kernel.launchers.choose import launcher_for
from codeact.kernel.launchers.launcher import Launcher, Sandbox
from codeact.kernel.staging import Staging


class HeadStart:
    """A sandbox that is started early, if nothing has to be built or installed for it.

    Its notices and errors wait until it is wanted, so that a mistake in the user's input is told
    first. Bubblewrap dies with the thread that made this object.
    """

    def __init__(self, settings: Settings) -> None:
        self.staging = Staging()
        self._notices: list[Notice | Progress] = []
        self._found: Launcher | CodeactError | None = None
        self._sandbox: Sandbox | None = None
        try:
            self._found = launcher = launcher_for(settings, self._notices.append)
            with contextlib.suppress(SandboxError):  # The kernel tries again, and reports it.
                if launcher.is_prepared():
                    self._sandbox = launcher.launch(self.staging.inputs, settings.memory_bytes)
        except CodeactError as error:
            self._found = error
        except BaseException:
            self.close()
            raise

    def launcher(self, tell: Tell) -> Launcher | None:
        """Return the launcher or raise its error, once only: a later search may succeed."""
        found, self._found = self._found, None
        if isinstance(found, CodeactError):
            raise found
        while self._notices:
            tell(self._notices.pop(0))
        return found

    def sandbox(self) -> Sandbox | None:
        """Return the started sandbox, which the caller must then stop."""
        sandbox, self._sandbox = self._sandbox, None
        return sandbox

    def close(self) -> None:
        if sandbox := self.sandbox():
            sandbox.stop()
        self.staging.close()
