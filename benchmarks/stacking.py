"""The time to stack and to replay many like files, beside a plain concat, at two sizes.

Usage: python benchmarks/stacking.py [FILES]. Each job has a process of its own, and is timed whole,
with its imports and its sandbox. The jobs take turns, and the median counts.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 100
TURNS = 5
CONCAT = """
import pathlib, sys, pandas
paths = sorted(pathlib.Path(sys.argv[1]).iterdir())
parts = (pandas.read_csv(path, parse_dates=["date"]).assign(file=path.name) for path in paths)
print(pandas.concat(parts).amount.sum())"""
STACK = "import sys, codeact; print(codeact.load_stack(sys.argv[1]).amount.sum())"


def write_days(folder: Path, files: int, start: str) -> float:
    """Write an export for each day, and return the sum of all their amounts."""
    folder.mkdir()
    random, total = np.random.default_rng(files), 0.0
    for number, day in enumerate(pd.date_range(start, periods=files)):
        frame = pd.DataFrame(
            {
                "order_id": np.arange(ROWS) + number * ROWS,
                "date": day,
                "region": random.choice(["North", "South", "East", "West"], ROWS),
                "amount": random.integers(100, 9000, ROWS) / 100,
            }
        )
        frame.to_csv(folder / f"sales_{day:%Y-%m-%d}.csv", index=False)
        total += frame["amount"].sum()
    return total


def seconds(arguments: list[str], total: float) -> float:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    assert abs(float(done.stdout.replace(",", "")) - total) < 0.01, done.stdout
    return time.perf_counter() - began


def measure(root: Path, files: int) -> dict[str, float]:
    old, new, run = root / f"old{files}", root / f"new{files}", root / f"{files}.jsonl"
    write_days(old, files, "2020-01-01")
    total = write_days(new, files, "2023-01-01")
    cell = "/py final_answer(df.amount.sum())\n"
    chat = [sys.executable, "-m", "codeact", "chat", str(old), "--save", str(run)]
    subprocess.run(chat, input=cell, text=True, capture_output=True, check=True)
    jobs = {
        "concat": ["-c", CONCAT, str(new)],
        "stack": ["-c", STACK, str(new)],
        "replay": ["-m", "codeact", "replay", str(run), str(new)],
    }
    turns = [{name: seconds(job, total) for name, job in jobs.items()} for _ in range(TURNS)]
    return {name: statistics.median(turn[name] for turn in turns) for name in jobs}


def main() -> None:
    files = int(sys.argv[1]) if sys.argv[1:] else 1000
    os.environ["CODEACT_KEEP_RUNS"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        few, many = (measure(Path(folder), count) for count in (files // 10, files))
    print(f"job      {files // 10:>5} files  {files:>5} files  growth  against concat")
    for name, took in many.items():
        ratios = f"{took / few[name]:6.1f}  {took / many['concat']:6.2f}"
        print(f"{name:8} {few[name]:9.2f} s {took:10.2f} s  {ratios}")


if __name__ == "__main__":
    main()
