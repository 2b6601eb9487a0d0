"""What every way of starting the bridge has in common."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from codeact.core.errors import SandboxError
from codeact.core.progress import Tell

NOBODY = 65534
MAX_PROCESSES = 256
CPUS = min(4, os.cpu_count() or 1)
INPUTS = "/inputs"
HOME = "/sandbox"
SCRATCH_BYTES = {HOME: 512 * 2**20, "/tmp": 256 * 2**20, "/dev/shm": 64 * 2**20}
QUIET_BLAS = {"OPENBLAS_THREAD_TIMEOUT": "20"}
"""Without this, NumPy's import leaves each other core spinning for a tenth of a second."""
GAPS = {
    "memory": "a cell can pass --memory for a moment, as it is watched and not capped",
    "cpu": "CPU use is limited by the cell's timeout alone",
    "pids": "processes are not limited",
}
"""What a machine cannot enforce, for each cgroup controller that it lacks."""


class Sandbox(Protocol):
    """One running bridge. Each call blocks."""

    inputs: str
    """The staging folder, as the bridge sees it."""

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Return the next bytes from the bridge, or none once it has ended."""

    def stop(self) -> str:
        """End every process inside, and return the last of what the bridge wrote to stderr."""


class Launcher:
    """A way to start sandboxes. Unless a subclass says otherwise, it needs no preparation."""

    name: str

    def is_prepared(self) -> bool:
        return True

    def prepare(self, tell: Tell) -> None:
        """Do the slow work that is needed only once, such as building an image."""

    def gaps(self) -> list[str]:
        """Return the limits that cannot be enforced on this machine, in words."""
        return []

    def launch(self, inputs: Path, memory: int) -> Sandbox:
        raise NotImplementedError

    def confirm(self) -> None:
        """Take note that a kernel has started in one of its sandboxes."""

    def fall_back(self, error: SandboxError) -> bool:
        """Change to another kind of sandbox after this error, and return whether there was one."""
        return False


class Unneeded(Launcher):
    """The launcher where there is no table. No code runs, so the machine need have no sandbox."""

    name = "not needed"

    def launch(self, inputs: Path, memory: int) -> Sandbox:
        raise SandboxError("There is no table to run code on.")


def environment(home: str, memory: int) -> dict[str, str]:
    """Return all the environment variables that a cell sees."""
    # BLAS and Arrow would start a thread for each of the host's cores, past the process limit.
    threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "ARROW_IO_THREADS")
    return {
        "HOME": home,
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",  # A set keeps its order when cells run again.
        **QUIET_BLAS,
        "MPLBACKEND": "Agg",
        # Each new sandbox would list the fonts again, and a chart would depend on the machine.
        "MPL_IGNORE_SYSTEM_FONTS": "1",
        "PIP_NO_INDEX": "1",  # pip then fails at once, and does not wait for the network.
        "CODEACT_MEMORY": str(memory),
        "LOKY_MAX_CPU_COUNT": str(CPUS),
        # Arrow's own allocator reserves a gigabyte at once, which an rlimit counts as used.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        **dict.fromkeys(threads, str(CPUS)),
    }


def bridge_options(
    inputs: str,
    memory: int,
    has_cgroup: bool,
    processes: int | None = None,
    libraries: Sequence[str] = (),
) -> str:
    """Return the bridge's argument. With no cgroup, an rlimit and the bridge limit the memory."""
    rlimits = {"RLIMIT_DATA": None if has_cgroup else memory, "RLIMIT_NPROC": processes}
    options = {
        "inputs": inputs,
        "memory": memory,
        "watch": not has_cgroup,
        "scratch": list(SCRATCH_BYTES),
        "rlimits": {name: limit for name, limit in rlimits.items() if limit},
        "libraries": libraries,
    }
    return json.dumps(options)
