"""Picks the launcher. Nothing here ever falls back to the host."""

from collections.abc import Sequence

from codeact.core.errors import InputError, SandboxError
from codeact.core.progress import Notice, Tell
from codeact.core.settings.options import Settings
from codeact.kernel.launchers.bubblewrap import Bubblewrap
from codeact.kernel.launchers.launcher import Launcher
from codeact.kernel.launchers.packages import checked
from codeact.kernel.launchers.process import Host


def find_launcher(
    name: str | None, tell: Tell, image: str | None = None, packages: Sequence[str] = ()
) -> Launcher:
    packages = checked(packages)
    if image and name in ("none", "bubblewrap"):
        raise InputError(f"--image needs Docker, and not --sandbox {name}. Try --package.")
    if name == "none":
        tell(Notice("No sandbox: the model's code runs on this machine with your rights."))
        return Host(packages)
    if name == "bubblewrap":
        return Bubblewrap(packages)

    from codeact.kernel.launchers.docker import Docker

    try:
        return Docker(image, packages)
    except SandboxError as no_docker:
        if name == "docker" or image:
            raise
        try:
            launcher = Bubblewrap(packages)
        except SandboxError as no_bubblewrap:
            raise SandboxError(
                f"No sandbox is available, and one of two is needed. {no_docker} {no_bubblewrap}"
            ) from None
    tell(Notice("No Docker engine can be used, so the code runs in bubblewrap."))
    return launcher


def launcher_for(settings: Settings, tell: Tell) -> Launcher:
    return find_launcher(settings.sandbox, tell, settings.image, settings.packages)
