"""The loader's time and peak memory beside pandas', and how they grow with ten times the rows.

Usage: python benchmarks/loading.py [ROWS]. Each reading has a process of its own, and is timed
after its imports. The readers take turns, and the median counts.
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

MEASURE = """
import sys, time, warnings, pandas, codeact.apps.api.load
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
warnings.simplefilter("ignore")
path, before, began = sys.argv[1], peak(), time.perf_counter()
frame = {call}
assert frame["date"].dtype.kind == "M" and frame["money"].dtype.kind == "f"
print(time.perf_counter() - began, peak() - before)
"""
READ_CSV = "pandas.read_csv(path, parse_dates=['date', 'time'])"


def sales(rows: int) -> pd.DataFrame:
    """Return sales as a till writes them, with few distinct values in each column."""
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
    """Return the hard case, in which nearly every id, time, user and score differs."""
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


def untidy(rows: int, path: Path) -> None:
    """Write a file with a title, semicolons, decimal commas, day-first dates and a footnote."""
    with path.open("w") as file:
        file.write("Sales\n\n")
        sales(rows).to_csv(file, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", index=False)
        file.write("\nSource: our till\n")


@dataclass(frozen=True)
class Case:
    name: str
    write: Callable[[int, Path], object]
    peer: str | None = None
    share: int = 1
    """The number of rows is divided by this, for a format that is slow to write or read."""


CASES = (
    Case("Clean sales", lambda n, path: sales(n).to_csv(path, index=False), READ_CSV),
    Case("Clean events", lambda n, path: events(n).to_csv(path, index=False), READ_CSV),
    Case("Untidy sales", untidy, share=5),
    Case(
        "JSON Lines",
        lambda n, path: sales(n).to_json(path, orient="records", lines=True, date_format="iso"),
        "pandas.read_json(path, lines=True)",
        share=10,
    ),
    Case(
        "xlsx",
        lambda n, path: sales(n).to_excel(path, index=False, engine="xlsxwriter"),
        "pandas.read_excel(path)",
        share=50,
    ),
)


def measure(calls: list[str], path: Path, repeats: int) -> list[float]:
    """Return the median seconds and megabytes of each call."""

    def once(call: str) -> list[float]:
        command = [sys.executable, "-c", MEASURE.format(call=call), str(path)]
        return [*map(float, subprocess.check_output(command).split())]

    runs = [[figure for call in calls for figure in once(call)] for _ in range(repeats)]
    return [statistics.median(figures) for figures in zip(*runs, strict=True)]


def main(rows: int) -> None:
    print("| File | Rows | Time / pandas | Memory / pandas | Time at 10x | Memory at 10x |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx")  # No reader here looks at the suffix.
        for case in CASES:
            size, ours = rows // case.share, ["codeact.load(path)"]
            case.write(size // 10, path)
            small = measure(ours, path, 3)
            case.write(size, path)
            large = measure([*ours, *filter(None, [case.peer])], path, 5 if case.share == 1 else 3)
            against = [f"{large[at] / large[at + 2]:.2f}" if case.peer else "" for at in (0, 1)]
            growth = [f"{large[at] / small[at]:.1f}" for at in (0, 1)]
            print(f"| {' | '.join([case.name, f'{size:,}', *against, *growth])} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
