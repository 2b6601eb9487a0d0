"""Limits on memory, processes and CPU for a process tree, where this user may make cgroups."""

import contextlib
import os
import secrets
import shlex
import time
from collections.abc import Sequence
from pathlib import Path

from codeact.kernel.launchers.launcher import CPUS, MAX_PROCESSES

ROOT = Path("/sys/fs/cgroup")
CPU_PERIOD = 100_000
STALE_SECONDS = 60
_NOT_APPLIED = "The sandbox's limits could not be applied. Use --sandbox docker."


class Cgroup:
    def __init__(self, memory: int) -> None:
        self.controllers: set[str] = set()
        self._folders: set[Path] = set()
        name = f"codeact-{os.getpid()}-{secrets.token_hex(6)}"
        quota = CPUS * CPU_PERIOD
        # For each controller: the files of cgroup v1, then of v2. Only the first must exist.
        limits: dict[str, tuple[dict[str, object], dict[str, object]]] = {
            "memory": (
                {"memory.limit_in_bytes": memory, "memory.memsw.limit_in_bytes": memory},
                {"memory.max": memory, "memory.swap.max": 0},
            ),
            "pids": ({"pids.max": MAX_PROCESSES}, {"pids.max": MAX_PROCESSES}),
            "cpu": ({"cpu.cfs_quota_us": quota}, {"cpu.max": f"{quota} {CPU_PERIOD}"}),
        }
        for controller, (old, new) in limits.items():
            with contextlib.suppress(OSError, KeyError):
                parent, unified = _parent(controller)
                _sweep(parent)
                (parent / name).mkdir(exist_ok=True)
                self._folders.add(parent / name)
                for file, limit in (new if unified else old).items():
                    with (parent / name / file).open("r+") as stream:
                        stream.write(str(limit))
                    self.controllers.add(controller)

    def inside(self, command: Sequence[str]) -> list[str]:
        """Return a command that joins this group and then runs `command`, or else fails.

        Joining makes a process wait for tens of milliseconds, so the host does not do it.
        """
        files = [shlex.quote(str(folder / "cgroup.procs")) for folder in self._folders]
        refuse = f"{{ echo {shlex.quote(_NOT_APPLIED)} >&2; exit 1; }}"
        joins = "".join(f"echo $$ > {file} || {refuse}; " for file in files)
        return ["/bin/sh", "-c", f'{joins}exec "$@"', "sh", *command]

    def remove(self) -> None:
        for folder in self._folders:
            for _ in range(50):  # Killed processes take a moment to leave.
                with contextlib.suppress(OSError):
                    folder.rmdir()
                if not folder.exists():
                    break
                time.sleep(0.01)


def _parent(controller: str) -> tuple[Path, bool]:
    """Return the folder in which a new group may be made, and whether that is cgroup v2."""
    entries = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    own = {name: path.lstrip("/") for _, names, path in entries for name in names.split(",")}
    if controller in own:
        return ROOT / controller / own[controller], False
    # In v2 a group that holds processes cannot limit child groups, so ours is a sibling.
    parent = ROOT / Path(own[""]).parent
    if not os.access(parent / "cgroup.procs", os.W_OK):
        raise PermissionError(parent)
    return parent, True


def _sweep(parent: Path) -> None:
    """Remove the empty groups of clients that were killed. A group in use cannot be removed."""
    for folder in parent.glob("codeact-*"):
        with contextlib.suppress(OSError):
            is_orphan = not Path("/proc", folder.name.split("-")[1]).exists()
            if is_orphan or time.time() - folder.stat().st_mtime > STALE_SECONDS:
                folder.rmdir()
