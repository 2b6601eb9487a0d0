"""The bridge in Linux namespaces, on the host's interpreter and libraries."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from codeact.core import paths
from codeact.core.errors import SandboxError, one_line
from codeact.kernel.launchers.cgroups import Cgroup
from codeact.kernel.launchers.launcher import (
    GAPS,
    HOME,
    INPUTS,
    MAX_PROCESSES,
    NOBODY,
    SCRATCH_BYTES,
    Sandbox,
    bridge_options,
    environment,
)
from codeact.kernel.launchers.process import HostPythonLauncher, Process, user_libraries

# Only these parts of a prefix are bound, never the whole: a prefix can be the home folder, or
# hold the working folder (`python -m venv .`, /usr/src/app).
_PARTS = ("bin", "lib", "lib32", "lib64", "pyvenv.cfg", "share/zoneinfo")
# A path such as `../.venv/bin/python` would lead through a folder that is not bound.
_PYTHON = os.path.normpath(sys.executable)
_SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/alternatives")
_PACKAGES = "/packages"


class Bubblewrap(HostPythonLauncher):
    name = "bubblewrap"

    def __init__(self, packages: Sequence[str] = ()) -> None:
        super().__init__(packages)
        if sys.platform != "linux":
            raise SandboxError("bubblewrap exists only on Linux. Use --sandbox docker.")
        program = shutil.which("bwrap")
        if program is None:
            raise SandboxError(
                "bubblewrap is not installed: run `sudo apt-get install bubblewrap` "
                "(or the same with dnf, pacman or zypper)."
            )
        usage = subprocess.run([program, "--help"], capture_output=True, text=True).stdout
        self._can_size = "--size" in usage
        self._command = [
            *(program, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
            *(["--disable-userns"] if "--disable-userns" in usage else []),
            *("--uid", str(NOBODY), "--gid", str(NOBODY), "--cap-drop", "ALL"),
            *("--as-pid-1", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"),
        ]
        for folder, size in SCRATCH_BYTES.items():
            self._command += [*(["--size", str(size)] if self._can_size else []), "--tmpfs", folder]
        for path in _visible_paths():
            self._command += ["--ro-bind", path, path]
        self._command += ["--ro-bind", str(paths.shipped("sandbox")), "/codeact"]
        self._probe()

    def _probe(self) -> None:
        command = [*self._command, _PYTHON, "-ISc", ""]
        probe = subprocess.run(command, capture_output=True, text=True, env={}, cwd="/")
        if probe.returncode:
            raise SandboxError(
                f"bubblewrap cannot start here ({one_line(probe.stderr)}): it needs user "
                "namespaces. On Ubuntu 24.04, give /usr/bin/bwrap an AppArmor profile that "
                "allows `userns`, as docs/sandbox.md shows."
            )

    def gaps(self) -> list[str]:
        cgroup = Cgroup(2**30)
        cgroup.remove()
        held = cgroup.controllers | ({"pids"} if _rlimit_counts_processes() else set())
        gaps = [f"{gap} (no cgroup)" for controller, gap in GAPS.items() if controller not in held]
        if not self._can_size:
            gaps.append("scratch folders have no size limit (bubblewrap is too old)")
        return gaps

    def launch(self, inputs: Path, memory: int) -> Sandbox:
        cgroup = Cgroup(memory)
        by_rlimit = "pids" not in cgroup.controllers and _rlimit_counts_processes()
        processes = MAX_PROCESSES if by_rlimit else None
        has_cgroup = "memory" in cgroup.controllers
        more = self._packages.folder
        libraries = [_PACKAGES, *user_libraries()] if more else user_libraries()
        command = [
            *self._command,
            *(("--ro-bind", str(more), _PACKAGES) if more else ()),
            *("--ro-bind", str(inputs), INPUTS, "--remount-ro", "/dev", "--remount-ro", "/"),
            *("--chdir", HOME, _PYTHON, "-I", "/codeact/bridge.py"),
            bridge_options(INPUTS, memory, has_cgroup, processes, libraries),
        ]
        return Process(
            cgroup.inside(command), INPUTS, environment(HOME, memory), cwd="/", tidy=cgroup.remove
        )


def _visible_paths() -> list[str]:
    named = ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix)
    prefixes = {Path(os.path.normpath(prefix)) for prefix in named}
    program = Path(_PYTHON)
    while program.is_symlink():
        program = Path(os.path.normpath(program.parent / program.readlink()))
        prefixes.add(program.parent.parent)
    prefixes |= {prefix.resolve() for prefix in prefixes}
    paths = {str(prefix / part) for prefix in prefixes for part in _PARTS}
    return sorted(p for p in (*paths, *_SYSTEM_FILES, *user_libraries()) if Path(p).exists())


def _rlimit_counts_processes() -> bool:
    """Whether RLIMIT_NPROC helps. It exempts root, and before Linux 5.14 counted other programs."""
    version = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    return os.getuid() != 0 and version >= (5, 14)
