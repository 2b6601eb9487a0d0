"""What the bridge does as the first process of its sandbox, which no cell can signal or trace.

With `--sandbox none` it is not the first, and leaves every other process alone.
"""

import contextlib
import ctypes
import itertools
import os
import re
import signal
import time
from pathlib import Path
from typing import Any

WATCH_SECONDS = 0.1
MAX_THREADS = 200
MAX_THREADS_OF_A_FAILURE = 16
"""Under an rlimit, threads' stacks use up the memory long before their number is too high."""
MIN_FREE_BYTES = 4 * 2**20
_PR_SET_DUMPABLE = 4
# These two processes stay idle after a pool is closed, and the next pool expects them.
_HELPER = re.compile(r"from multiprocessing\.(resource_tracker|forkserver) import main")


class Guard:
    def __init__(self, memory: int, is_watching: bool, scratch: list[str]) -> None:
        self._is_first = os.getpid() == 1
        self._memory, self._is_watching = memory, is_watching and self._is_first
        self._scratch = scratch if self._is_first else []
        self._watched = 0.0
        if self._is_first:  # Otherwise a cell could open the link to the host, through /proc.
            ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)

    def end_strays(self, kernel: int) -> bool:
        """Kill the processes that a cell has left, and return whether any was still running."""
        if not self._is_first:
            return False
        helpers = (pid for pid in sorted(_processes()) if _HELPER.search(_read(pid, "cmdline")))
        spared = {kernel, *itertools.islice(helpers, 2)}
        if not _processes() - spared:
            return False
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGSTOP)  # All stop at once, so that none can fork meanwhile.
        strays = _processes() - spared
        were_running = any(map(_is_running, strays))
        for stray in strays:
            with contextlib.suppress(ProcessLookupError):
                os.kill(stray, signal.SIGKILL)
        for _ in range(100):
            if not any(map(_is_running, strays)):
                break
            time.sleep(0.005)
        for stray in strays:
            with contextlib.suppress(ChildProcessError):  # The kernel reaps its own children.
                os.waitpid(stray, os.WNOHANG)
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGCONT)
        return were_running

    def is_over_memory(self) -> bool:
        """Whether all processes together pass the limit, where no cgroup counts them."""
        if not self._is_watching or time.monotonic() < self._watched + WATCH_SECONDS:
            return False
        self._watched = time.monotonic()
        disks = map(os.statvfs, self._scratch)
        room = self._memory - sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in disks)
        held = {pid: _size(pid, "status", "RssAnon|RssShmem") for pid in _processes()}
        if sum(held.values()) <= room:
            return False
        # Forked processes share pages. Counting those once is slower, so it comes second.
        shares = (_size(pid, "smaps_rollup", "Pss_Anon|Pss_Shmem") or held[pid] for pid in held)
        return sum(shares) > room

    def spent(self, kernel: int, report: dict[str, Any]) -> str | None:
        """Return the resource that a cell has used up, so that the next cell would fail too."""
        if any(d.f_bavail * d.f_frsize < MIN_FREE_BYTES for d in map(os.statvfs, self._scratch)):
            return "disk"
        threads = re.search(r"^Threads:\s*(\d+)", _read(kernel, "status"), re.MULTILINE)
        is_burst = "error" in report and report.get("threads", 0) > MAX_THREADS_OF_A_FAILURE
        if is_burst or (threads and int(threads[1]) > MAX_THREADS):
            return "threads"
        # With no memory left, the kernel cannot even say what the error was.
        is_short = "error" in report and "Memory" in report.get("error_kind", "Memory")
        return (
            "memory" if is_short and _size(kernel, "status", "VmData") > self._memory / 2 else None
        )


def _processes() -> set[int]:
    return {int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit()} - {1}


def _is_running(pid: int) -> bool:
    return bool(re.search(r"State:\t[^Z]", _read(pid, "status")))


def _read(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def _size(pid: int, name: str, fields: str) -> int:
    sizes = re.findall(rf"^(?:{fields}):\s*(\d+) kB", _read(pid, name), re.MULTILINE)
    return 1024 * sum(map(int, sizes))
