"""The bridge as a child process that runs the host's own interpreter."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from codeact.core import paths
from codeact.core.progress import Tell
from codeact.kernel.launchers.launcher import Launcher, Sandbox, bridge_options, environment
from codeact.kernel.launchers.packages import Packages


def user_libraries() -> list[str]:
    """Return the folder of `pip install --user` if it is in use, since `python -I` ignores it."""
    return [folder for folder in sys.path if folder == site.USER_SITE]


class Process:
    """A sandbox that is a child process. `tidy` is called once it has ended."""

    def __init__(
        self,
        command: Sequence[str],
        inputs: str,
        env: dict[str, str],
        cwd: str,
        tidy: Callable[[], None],
    ) -> None:
        self.inputs = inputs
        self._tidy = tidy
        self._child = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,  # Ctrl-C is the host's to handle.
        )
        self._stderr_tail = b""
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        assert self._child.stderr
        with self._child.stderr as stderr:
            while data := stderr.read(2**16):
                self._stderr_tail = (self._stderr_tail + data)[-2000:]

    def write(self, data: bytes) -> None:
        assert self._child.stdin
        while data:
            data = data[os.write(self._child.stdin.fileno(), data) :]

    def read(self) -> bytes:
        assert self._child.stdout
        return self._child.stdout.read(2**16)

    def stop(self) -> str:
        assert self._child.stdin and self._child.stdout
        self._child.stdin.close()
        self._listener.join(1)  # The listener ends as soon as the bridge has.
        self._child.kill()
        self._child.wait()
        self._child.stdout.close()
        self._listener.join(1)
        self._tidy()
        return self._stderr_tail.decode(errors="replace")


class HostPythonLauncher(Launcher):
    """A launcher that runs the host's interpreter, with the user's packages in a folder."""

    def __init__(self, packages: Sequence[str] = ()) -> None:
        self._packages = Packages(packages)

    def is_prepared(self) -> bool:
        return self._packages.find()

    def prepare(self, tell: Tell) -> None:
        self._packages.install(tell)


class Host(HostPythonLauncher):
    """No sandbox at all. Only `--sandbox none` leads here."""

    name = "none"

    def gaps(self) -> list[str]:
        return ["nothing is contained: cells can reach your files and the network"]

    def launch(self, inputs: Path, memory: int) -> Sandbox:
        work = tempfile.mkdtemp(dir=inputs.parent)
        bridge = paths.shipped("sandbox") / "bridge.py"
        more = [str(self._packages.folder)] if self._packages.folder else []
        options = bridge_options(str(inputs), memory, False, libraries=[*more, *user_libraries()])
        return Process(
            [sys.executable, "-I", str(bridge), options],
            str(inputs),
            env=environment(work, memory),
            cwd=work,
            tidy=lambda: shutil.rmtree(work, ignore_errors=True),
        )
