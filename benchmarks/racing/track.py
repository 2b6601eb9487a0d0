"""Times whole processes in turns, and checks that each gives the right answer."""

import contextlib
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from racing.model import InstantModel

HERE = Path(__file__).parent
CODEACT = str(Path(sys.executable).with_name("codeact"))
_NO_TELEMETRY = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
}


@dataclass(frozen=True)
class Runner:
    command: Sequence[str | Path]
    answer: str = ""
    """What the last line of its output must be."""
    before: Callable[[], object] = lambda: None


class Track:
    """Runs the programs. codeact gets its defaults, and its own cache and settings in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.model = folder, InstantModel()
        own = {f"XDG_{part}_HOME": str(folder / part) for part in ("CACHE", "STATE", "CONFIG")}
        endpoint = {"OPENAI_BASE_URL": self.model.url, "OPENAI_API_KEY": "unused"}
        self._environment = {**os.environ, **own, **endpoint, **_NO_TELEMETRY}

    def ask(self, question: str, *more: str | Path, sandbox: str = "bubblewrap") -> list[str]:
        options = ["--model", "codeact", "--sandbox", sandbox]
        return [CODEACT, "ask", question, *map(str, more), *options]

    def forget(self) -> None:
        """Empty the cache, so that the next question reads its file anew."""
        shutil.rmtree(self.folder / "CACHE", ignore_errors=True)

    def output(self, command: Sequence[str | Path]) -> str:
        return self._run(Runner(command), lambda process: process.wait())[1]

    def seconds(self, runners: Mapping[str, Runner], rounds: int) -> dict[str, float]:
        """Return each runner's median time."""
        times = [
            [self._run(runner, lambda process: process.wait())[0] for runner in runners.values()]
            for _ in range(rounds)
        ]
        return dict(zip(runners, map(statistics.median, zip(*times, strict=True)), strict=True))

    def peak(self, runner: Runner) -> int:
        """Return the peak resident memory of all a runner's processes together."""
        # A shared page counts twice. Watching takes time, so this run is not the timed one.
        sizes = [0]

        def watch(process: subprocess.Popen[bytes]) -> None:
            root = psutil.Process(process.pid)
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    tree = [root, *root.children(recursive=True)]
                    sizes.append(sum(one.memory_info().rss for one in tree))
                time.sleep(0.005)

        self._run(runner, watch)
        return max(sizes)

    def _run(
        self, runner: Runner, wait: Callable[[subprocess.Popen[bytes]], object]
    ) -> tuple[float, str]:
        runner.before()
        with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as said:
            began = time.perf_counter()
            process = subprocess.Popen(
                runner.command, stdout=printed, stderr=said, cwd=self.folder, env=self._environment
            )
            wait(process)
            seconds = time.perf_counter() - began
            printed.seek(0), said.seek(0)
            output = printed.read().strip()
            if process.returncode or runner.answer not in ("", output.rpartition("\n")[2]):
                sys.exit(f"{runner.command} did not give {runner.answer}:\n{output}\n{said.read()}")
        return seconds, output


def environment(folder: Path, *packages: str) -> Path:
    """Return the interpreter of an environment that has only these packages."""
    python, uv = folder / "bin/python", Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder], check=True)
    install = ["pip", "install", "-q", "--compile-bytecode", "-p", str(python), *packages]
    subprocess.run([uv, *install], check=True)
    return python


def hardware() -> str:
    name = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = f"{psutil.virtual_memory().total / 2**30:.0f} GB"
    return f"{os.cpu_count()} cores of {name[0] if name else platform.machine()}, {memory}"


def row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
