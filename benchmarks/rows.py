"""How many figures open to their rows, whether those rows are right, and what tracing costs.

Usage: python benchmarks/rows.py [PART...]. The parts are sample, public and cost.
"""

import contextlib
import io
import json
import math
import os
import re
import statistics
import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from public import solved
from racing.model import InstantModel
from racing.sales import MENU, SAMPLE, write_sales
from racing.track import Runner, Track, hardware, row
from speed import CODE, QUESTION

import codeact
from codeact.core.threads import blocking
from codeact.core.trails import FigureAt, Trail

PLANS = Path(__file__).parents[1] / "tests" / "fixtures" / "sample-plans.jsonl"
UNTRACED = """import codeact.agent.conversation as conversation, codeact.apps.cli as cli
from codeact.core.table.lines import Lines
async def nothing(*_): pass
conversation.trace_answer, Lines.of = nothing, classmethod(lambda cls, *_: cls())
cli.main()"""
HEADER = ("Questions", "Figures traced", "Answers wholly traced", "Given again by their rows alone")
Case = tuple[str, tuple[Path, ...], str]
"""A question, its files, and right code for it."""


class _Answered(Exception):
    pass


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, pd.Series | pd.DataFrame):
        yield from value.reset_index(allow_duplicates=True).to_numpy().ravel()
    elif isinstance(value, dict):
        yield from _leaves([*value.values()])
    elif pd.api.types.is_list_like(value):
        yield from (leaf for item in value for leaf in _leaves(item))
    else:
        yield value


def _values(code: str, tables: dict[str, pd.DataFrame]) -> list[Any]:
    """Run the project's own code for a question in plain pandas, and return its answer's values."""

    def final_answer(value: object, note: object = "") -> None:
        raise _Answered(value)

    own = {name: table.copy() for name, table in tables.items()}
    names = {"pd": pd, "np": np, "df": next(iter(own.values())), "tables": own}
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            exec(code, names | {"final_answer": final_answer})
    except _Answered as answered:
        return [*_leaves(answered.args[0])]
    except Exception:
        pass
    return []


def _is_written_as(value: Any, figure: str) -> bool:
    if isinstance(value, bool | np.bool_):
        return figure.lower() in (("yes", "true") if value else ("no", "false"))
    if isinstance(value, int | float | np.number):
        with contextlib.suppress(ValueError):
            return math.isclose(value, float(figure), rel_tol=1e-5, abs_tol=1e-4)
    return bool(re.search(rf"(?<![\w.]){re.escape(figure)}(?!\w)", str(value)))


def _comes_again(trail: Trail, code: str, tables: dict[str, pd.DataFrame]) -> bool:
    """Whether the same code gives a figure again when it has only the named rows."""
    named = {rows.table.name: rows.positions for rows in trail.rows}
    alone = {name: table.iloc[named.get(name, [])] for name, table in tables.items()}
    return any(_is_written_as(value, trail.figure) for value in _values(code, alone))


def coverage(title: str, cases: Iterable[Case]) -> None:
    model, counts = InstantModel(), Counter[str]()
    by_files = defaultdict(list)
    for question, files, code in cases:
        by_files[files].append((question, code))
    options: Any = {"base_url": model.url, "model": "codeact", "sandbox": "bubblewrap"}
    for files, questions in by_files.items():
        with codeact.Analyst(*files, keep=False, progress=False, **options) as analyst:
            tables = {table.name: table.to_frame() for table in analyst._conversation.tables}
            for question, model.code in questions:
                cited = [one for one in analyst.ask(question).citations if one.source == "cell"]
                counts.update(figures=len(cited), answers=bool(cited))
                counts["whole"] += bool(cited) and all(one.trail for one in cited)
                for one in cited:
                    comes_again = bool(one.trail and _comes_again(one.trail, model.code, tables))
                    counts.update(traced=bool(one.trail), again=comes_again)
                    if not comes_again:
                        print(f"{one.figure}: {one.steps}\n  {model.code!r}", file=sys.stderr)
    traced = (
        f"{counts['traced']} of {counts['figures']}, {counts['traced'] / counts['figures']:.0%}"
    )
    row(title, traced, f"{counts['whole']} of {counts['answers']}", counts["again"])


def sample() -> None:
    row(*HEADER)
    plans = map(json.loads, PLANS.read_text().splitlines())
    coverage("Sample questions", (("What?", (SAMPLE, MENU), plan["code"]) for plan in plans))


def public() -> None:
    row(*HEADER)
    for title, is_second in (("Public questions", False), ("Further public questions", True)):
        coverage(title, ((q["question"], (*files,), code) for q, files, code in solved(is_second)))


def cost() -> None:
    """Compare whole questions with the same program, less its tracing and its line numbers."""
    track = Track(Path.cwd())
    track.model.code = CODE
    row("Rows", "Time", "CPU time", "Peak memory", "Opening a figure, in seconds")
    for rows, rounds in ((5_000_000, 5), (3666, 5)):
        path = write_sales(track.folder / f"{rows}.csv", rows)
        _, *arguments = track.ask(QUESTION, path)
        starts = {"with": "import codeact.agent.conversation, codeact.apps.cli as cli; cli.main()"}
        runners = {
            name: Runner([sys.executable, "-c", start, *arguments], before=track.forget)
            for name, start in (starts | {"without": UNTRACED}).items()
        }
        runs = [{name: _times(track, one) for name, one in runners.items()} for _ in range(rounds)]
        seconds, busy = (
            {name: statistics.median(run[name][at] for run in runs) for name in runners}
            for at in (0, 1)
        )
        peaks = {name: track.peak(runner) for name, runner in runners.items()}
        ratios = (one["with"] / one["without"] for one in (seconds, busy, peaks))
        row(f"{rows:,}", *ratios, _opening_seconds(track.model, path))


def _times(track: Track, runner: Runner) -> tuple[float, float]:
    """Return how long one run takes, and its CPU time, which other programs disturb less."""
    before = sum(os.times()[2:4])
    return track.seconds({"": runner}, 1)[""], sum(os.times()[2:4]) - before


def _opening_seconds(model: InstantModel, path: Path) -> float:
    options: Any = {"base_url": model.url, "model": "codeact", "sandbox": "bubblewrap"}
    with codeact.Analyst(path, keep=False, cache=False, progress=False, **options) as analyst:
        transcript = analyst.ask(QUESTION)._transcript
        transcript.trails, began = {}, time.perf_counter()
        assert blocking(analyst._conversation.trace(transcript, FigureAt(0)))
        return time.perf_counter() - began


if __name__ == "__main__":
    print(f"{hardware()}\n")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for part in sys.argv[1:] or ("sample", "public", "cost"):
            {"sample": sample, "public": public, "cost": cost}[part]()
