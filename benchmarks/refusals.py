"""What it costs to refuse an input past a limit, against inspecting a file of two lines.

Usage: python benchmarks/refusals.py
"""

import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import openpyxl

INSPECT = """
import atexit, codeact.apps.cli
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
codeact.apps.cli.main()
"""


def sparse_file(path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"[" + b'{"a": 1},' * 2**17)
        file.truncate(3 * 2**30)


def stray_cell(path: Path) -> None:
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(path)


INPUTS: dict[str, Callable[[Path], object]] = {
    "A JSON file of 3 GB": sparse_file,
    "1 MB of gzip that expands to 1 GB": lambda p: p.write_bytes(
        gzip.compress(b"0\n" * 2**23) * 64
    ),
    "A million columns": lambda path: path.write_text("c," * 10**6),
    "A cell of 200 MB": lambda path: path.write_text("a,b\n1," + "x" * 200 * 2**20),
    "A sheet with a cell in its far corner": stray_cell,
}


def cost(path: Path, status: int) -> tuple[float, int]:
    began = time.perf_counter()
    result = subprocess.run([sys.executable, "-c", INSPECT, "inspect", path], capture_output=True)
    assert result.returncode == status, result.stderr
    return time.perf_counter() - began, int(result.stdout.split()[-1])


def main() -> None:
    print("| Input | Time | Memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        path.write_text("a,b\n1,2\n")
        seconds, memory = min(cost(path, 0) for _ in range(3))
        for name, make in INPUTS.items():
            make(path)
            taken, held = min(cost(path, 2) for _ in range(3))
            print(f"| {name} | {taken / seconds:.1f} | {held / memory:.1f} |")


if __name__ == "__main__":
    main()
