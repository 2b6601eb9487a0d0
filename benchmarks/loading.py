"""The loader's time and peak memory beside pandas', at one and ten times the rows.

Usage: python benchmarks/loading.py [ROWS]. Each reading has a process of its own, and is timed
after its imports. The readers take turns, and the median of five counts.
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

REPEATS = 5
MEASURE = """
import sys, time, pandas, codeact.loading
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
path, before, began = sys.argv[1], peak(), time.perf_counter()
frame = {call}
assert frame["date"].dtype.kind == "M" and frame["money"].dtype.kind == "f"
print(time.perf_counter() - began, peak() - before)
"""


def sales(rows: int) -> pd.DataFrame:
    """As a till writes them: few distinct values in each column."""
    random = np.random.default_rng(0)
    minutes = np.sort(random.integers(0, 500_000, rows))
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, unit="min")
    return pd.DataFrame(
        {
            "date": moments.normalize(),
            "time": moments,
            "paid_by": random.choice(["card", "cash"], rows),
            "card": random.choice([f"C-{n:04}" for n in range(2000)], rows),
            "money": random.choice([2.5, 3.1, 3.55, 4.2], rows),
            "drink": random.choice(["Latte", "Mocha", "Hot Chocolate", "Tea"], rows),
        }
    )


def events(rows: int) -> pd.DataFrame:
    """The hard case: nearly every id, time, user and score differs."""
    random = np.random.default_rng(0)
    offsets = pd.to_timedelta(np.sort(random.integers(0, 10**11, rows)), unit="ms")
    moments = pd.Timestamp("2020-01-01") + offsets
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "date": moments.normalize(),
            "time": moments,
            "user": pd.Series(random.integers(0, 10**7, rows)).map("U-{:08d}".format),
            "money": random.integers(100, 5000, rows) / 100,
            "score": random.random(rows),
        }
    )


def measure(call: str, path: Path) -> list[float]:
    command = [sys.executable, "-c", MEASURE.format(call=call), str(path)]
    return [*map(float, subprocess.check_output(command).split())]


def compare(frame: pd.DataFrame, path: Path) -> list[float]:
    """Our seconds and megabytes, then those of pandas."""
    frame.to_csv(path, index=False)
    calls = ("codeact.load(path)", "pandas.read_csv(path, parse_dates=['date', 'time'])")
    runs = [[x for call in calls for x in measure(call, path)] for _ in range(REPEATS)]
    return [statistics.median(figures) for figures in zip(*runs, strict=True)]


def main(rows: int) -> None:
    print("| File | Time against pandas | Memory against pandas | Time at 10x | Memory at 10x |")
    print("|---|---|---|---|---|")
    makers: tuple[Callable[[int], pd.DataFrame], ...] = (sales, events)
    with tempfile.TemporaryDirectory() as folder:
        for make in makers:
            small, large = (compare(make(n), Path(folder, "table.csv")) for n in (rows // 10, rows))
            ratios = (
                large[0] / large[2],
                large[1] / large[3],
                large[0] / small[0],
                large[1] / small[1],
            )
            print(f"| {make.__name__} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")
            print("seconds and MB, ours and pandas':", np.round(large, 2), file=sys.stderr)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
