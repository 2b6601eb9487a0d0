"""What grows under load, and what runaway cells cost. The model is scripted; all else is real.

Usage: python benchmarks/endurance.py [SANDBOX...]
"""

import contextlib
import gc
import json
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import docker
import psutil

import codeact

SALES = Path(__file__).resolve().parent.parent / "datasets" / "coffee_sales.csv"
TIMEOUT = 5
RUNAWAYS = {
    "An endless loop": "while True: pass",
    "One that ignores interrupts": "import signal; signal.signal(2, signal.SIG_IGN)\nwhile 1: pass",
    "A huge allocation": "np.ones(2**28)",
    "300 processes": "import subprocess\nfor _ in range(300): subprocess.Popen(['sleep', '60'])",
    "A full scratch disk": "with open('full', 'wb') as f:\n    while True: f.write(bytes(2**20))",
    "200 MB of printing": "for _ in range(200): print('x' * 2**20)",
    "`input()`": "input()",
    "`os._exit`": "import os; os._exit(1)",
    "A segfault": "import ctypes; ctypes.string_at(0)",
}
Step = Callable[[int], bool]


class Model(BaseHTTPRequestHandler):
    """Replies with the code that the newest question holds between « and »."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        said = "".join(message["content"] for message in request["messages"])
        *_, code = re.findall(r"(?s)«(.*?)»", said)
        if not request["messages"][-1]["content"].endswith("»"):
            code = "final_answer(kept)"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for piece in [*f"<execute_python>\n{code}\n</execute_python>".splitlines(True), ""]:
            choice = {"delta": {"content": piece}, "finish_reason": None if piece else "stop"}
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def own_machine(sandbox: str) -> Iterator[None]:
    """Give codeact a scripted model and folders that nothing else uses."""
    with (
        tempfile.TemporaryDirectory() as home,
        ThreadingHTTPServer(("127.0.0.1", 0), Model) as http,
    ):
        threading.Thread(target=http.serve_forever, daemon=True).start()
        os.environ.update(XDG_CACHE_HOME=home, XDG_STATE_HOME=home, CODEACT_SANDBOX=sandbox)
        os.environ.update(OPENAI_BASE_URL=f"http://127.0.0.1:{http.server_port}", CODEACT_MODEL="m")
        os.environ.pop("OPENAI_API_KEY", None)
        yield
        http.shutdown()


def sandboxed() -> list[psutil.Process]:
    """Return the processes that have one of this benchmark's staging folders mounted."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(OSError):
            mounts = Path(f"/proc/{process.pid}/mountinfo").read_text()
            if Path(os.environ["XDG_CACHE_HOME"]).name in mounts:
                found.append(process)
    return found


def sandboxes() -> int:
    if os.environ["CODEACT_SANDBOX"] != "docker":
        return sum("/codeact/bridge.py" in process.cmdline() for process in sandboxed())
    with contextlib.closing(docker.from_env()) as client:
        return str(client.api.containers(all=True)).count(os.environ["XDG_CACHE_HOME"])


def sample() -> tuple[float, float, int, int]:
    time.sleep(1)  # Closed connections and removed containers take a moment to go.
    gc.collect()
    host, inside = psutil.Process(), sandboxed()
    held = sum(process.memory_info().rss for process in inside)
    files = sum(process.num_fds() for process in (host, *inside))
    return host.memory_info().rss / 2**20, held / 2**20, files, sandboxes()


def cell(number: int) -> str:
    """Return an ordinary cell, whose filter, output and text differ with its number."""
    return (
        f"part = df[df.money > 2 + {number} / 5000]\n"
        "print(part.groupby('coffee_name').money.agg(['sum', 'count']))\n"
        f"final_answer(len(df) + {number})"
    )


@contextlib.contextmanager
def cells() -> Iterator[Step]:
    rows = len(codeact.load(SALES))
    with codeact.Analyst(SALES, progress=False) as analyst:
        yield lambda n: analyst.ask(f"Next? «{cell(n)}»").value == rows + n


@contextlib.contextmanager
def questions() -> Iterator[Step]:
    rows = len(codeact.load(SALES))
    yield lambda n: codeact.ask(f"Next? «{cell(n)}»", SALES, progress=False).value == rows + n


@contextlib.contextmanager
def analysts() -> Iterator[Step]:
    """Yield a step that asks several analysts at once, each about its own rows."""
    sales = codeact.load(SALES)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        frames = [sales.head(400 * own) for own in range(1, 9)]
        team = [
            stack.enter_context(codeact.Analyst(tables={"t": f}, progress=False)) for f in frames
        ]

        def ask(own: int, round_number: int) -> bool:
            number = 8 * round_number + own
            return bool(team[own].ask(f"Next? «{cell(number)}»").value == len(frames[own]) + number)

        yield lambda n: all([*pool.map(ask, range(8), [n] * 8)])


LOADS = {
    "1,000 cells in one kernel, a question each": (cells, 1000),
    "200 questions, a sandbox each": (questions, 200),
    "8 analysts at once, 500 questions each": (analysts, 500),
}


def load(sandbox: str, name: str) -> str:
    """Return a row on what grew after the first fifth of a load, once caches were warm."""
    setup, count = LOADS[name]
    seconds, wrong, fifth = [], 0, count // 5
    with own_machine(sandbox):
        with setup() as step:
            for number in range(count):
                began = time.perf_counter()
                wrong += not step(number)
                seconds.append(time.perf_counter() - began)
                if number + 1 == fifth:
                    before = sample()
            after = sample()
        left = sample()[-1]
    growth = " | ".join(f"{a:.0f} → {b:.0f}" for a, b in zip(before, after, strict=True))
    pace = statistics.median(seconds[-fifth:]) / statistics.median(seconds[fifth : 2 * fifth])
    return f"| {name} | {sandbox} | {growth} → {left} | {pace:.2f} | {wrong} |"


def runaways(sandbox: str) -> list[str]:
    """Time each runaway cell, with any restart and a next cell that needs an earlier variable."""
    with (
        own_machine(sandbox),
        codeact.Analyst(SALES, timeout=TIMEOUT, memory="1g", progress=False) as analyst,
    ):
        rows, column = analyst.ask("«kept = len(df)\nfinal_answer(kept)»").value, []
        for code in RUNAWAYS.values():
            answer = analyst.ask(f"«{code}»")
            assert answer.value == rows, answer.cells
            column.append(f"{answer.seconds / TIMEOUT:.2f}")
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return [*column, f"{int(peak) / 1024:.0f} MB"]


def main() -> None:
    names = sys.argv[1:] or ["docker", "bubblewrap"]
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        print(f"| Runaway | {' | '.join(names)} |\n|---|{'---|' * len(names)}")
        labels = [*RUNAWAYS, "The host's peak memory"]
        for row in zip(labels, *pool.map(runaways, names), strict=True):
            print(f"| {' | '.join(row)} |")
        print("\n| Load | Sandbox | Host MB | Sandbox MB | Open files | Sandboxes | Pace | Wrong |")
        print(f"|{'---|' * 8}")
        for name in LOADS:
            for line in pool.map(load, names, [name] * len(names)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
