"""Picks the launcher. Nothing here ever falls back to the host."""

import sys
from collections.abc import Sequence
from pathlib import Path

from codeact.core.errors import InputError, SandboxError
from codeact.core.progress import Notice, Tell
from codeact.core.settings.options import Settings
from codeact.core.systems import require_unix
from codeact.kernel.launchers.bubblewrap import Bubblewrap
from codeact.kernel.launchers.launcher import Launcher, Sandbox
from codeact.kernel.launchers.packages import checked
from codeact.kernel.launchers.process import Host


class Automatic(Launcher):
    """Docker, or bubblewrap if Docker fails before any kernel has started in it."""

    def __init__(self, docker: Launcher, packages: Sequence[str], tell: Tell) -> None:
        self.current, self.name = docker, docker.name
        self._packages, self._tell = packages, tell
        self._may_fall_back = True

    def is_prepared(self) -> bool:
        return self.current.is_prepared()

    def prepare(self, tell: Tell) -> None:
        self._tell = tell
        try:
            self.current.prepare(tell)
        except SandboxError as error:
            if not self.fall_back(error):
                raise

    def gaps(self) -> list[str]:
        return self.current.gaps()

    def launch(self, inputs: Path, memory: int) -> Sandbox:
        return self.current.launch(inputs, memory)

    def confirm(self) -> None:
        self._may_fall_back = False

    def fall_back(self, error: SandboxError) -> bool:
        if not self._may_fall_back:
            return False
        try:
            other = Bubblewrap(self._packages)
        except SandboxError:
            return False
        other.prepare(self._tell)
        self.current, self.name, self._may_fall_back = other, other.name, False
        self._tell(Notice(f"The code runs in bubblewrap, since Docker cannot run it. {error}"))
        return True


def find_launcher(
    name: str | None, tell: Tell, image: str | None = None, packages: Sequence[str] = ()
) -> Launcher:
    packages = checked(packages)
    require_unix()
    if image and name in ("none", "bubblewrap"):
        raise InputError(f"--image needs Docker, and not --sandbox {name}. Try --package.")
    if name == "none":
        tell(Notice("No sandbox: the model's code runs on this machine with your rights."))
        return Host(packages)
    if name == "bubblewrap":
        return Bubblewrap(packages)

    from codeact.kernel.launchers.docker import Docker

    is_only_choice = name == "docker" or image or sys.platform != "linux"
    try:
        docker = Docker(image, packages)
    except SandboxError as no_docker:
        if is_only_choice:
            raise
        try:
            launcher = Bubblewrap(packages)
        except SandboxError as no_bubblewrap:
            raise SandboxError(
                f"No sandbox is available, and one of two is needed. {no_docker} {no_bubblewrap}"
            ) from None
        tell(Notice("No Docker engine can be used, so the code runs in bubblewrap."))
        return launcher
    return docker if is_only_choice else Automatic(docker, packages, tell)


def launcher_for(settings: Settings, tell: Tell) -> Launcher:
    return find_launcher(settings.sandbox, tell, settings.image, settings.packages)
