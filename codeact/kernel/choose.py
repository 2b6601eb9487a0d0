"""Picks the launcher. Nothing here ever falls back to the host."""

from collections.abc import Sequence

from codeact.errors import SandboxError
from codeact.events import Emit, Notice
from codeact.kernel.bubblewrap import Bubblewrap
from codeact.kernel.launcher import Launcher
from codeact.kernel.process import Host
from codeact.settings import Settings


def find_launcher(
    name: str | None, emit: Emit, image: str | None = None, packages: Sequence[str] = ()
) -> Launcher:
    if name == "none":
        emit(Notice("No sandbox: the model's code runs on this machine with your rights."))
        return Host()
    if name == "bubblewrap":
        return Bubblewrap()

    from codeact.kernel.docker import Docker

    try:
        return Docker()
    except SandboxError as no_docker:
        if name == "docker":
            raise
        try:
            launcher = Bubblewrap()
        except SandboxError as no_bubblewrap:
            raise SandboxError(
                f"No sandbox is available, and one of two is needed. {no_docker} {no_bubblewrap}"
            ) from None
    emit(Notice("No Docker engine can be used, so the code runs in bubblewrap."))
    return launcher


def launcher_for(settings: Settings, emit: Emit) -> Launcher:
    return find_launcher(settings.sandbox, emit, settings.image, settings.packages)
