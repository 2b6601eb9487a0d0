"""A comparison's tables, as text: for the terminal and the page alike, and as CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codeact.comparing.summary import Figures
from codeact.comparing.trials import CAUSES
from codeact.kernel.spreadsheets import FORMULA

FACTORS = ("plan_format", "strategy", "model")
_MEANS = ("calls", "steps", "prompt_tokens", "completion_tokens", "cost", "seconds")


@dataclass(frozen=True)
class Grid:
    title: str
    names: list[str]
    rows: list[list[str]]
    note: str = ""


def label(summary: Figures, entrant: Figures) -> str:
    """By what sets it apart from the others."""
    varied = [name for name in FACTORS if len({r[name] for r in summary["results"]}) > 1]
    return " · ".join(entrant[name] for name in varied or FACTORS[:1])


def grids(summary: Figures) -> list[Grid]:
    results = summary["results"]
    is_scored = any(result["scored"] for result in results)
    made = [_accuracy(summary), _differences(summary), _failures(summary)] if is_scored else []
    return [grid for grid in (*made, _effort(summary), _by_tag(summary)) if grid.rows]


def percent(figures: Figures | None) -> str:
    if not figures or figures["accuracy"] is None:
        return "–"
    low, high = figures["interval"]
    return f"{figures['accuracy']:.0%} ({low * 100:.0f}–{high * 100:.0f})"


def _accuracy(summary: Figures) -> Grid:
    results = summary["results"]
    parts = {
        key: f"{name} ({size})"
        for key, name in (("within_tools", "within tools"), ("beyond_tools", "beyond tools"))
        if (size := max(r[key]["questions"] if r[key] else 0 for r in results))
        and (key == "beyond_tools" or size < max(r["questions"] for r in results))
    }
    rows = [
        [label(summary, r), f"{r['right']}/{r['scored']}", *map(percent, (r, *map(r.get, parts)))]
        for r in results
    ]
    note = "In brackets, the 95% interval."
    if parts:
        tools = summary["settings"]["tools"]
        note += f" The questions' tags say what the {tools} tools can express."
    return Grid("Accuracy", ["", "right", "all questions", *parts.values()], rows, note)


def _differences(summary: Figures) -> Grid:
    def points(figures: Figures | None) -> str:
        if not figures:
            return "–"
        numbers = (round(100 * n) for n in (figures["difference"], *figures["interval"]))
        return "{} ({} to {})".format(*(f"{n:+d}" if n else "0" for n in numbers))

    pairs = summary["differences"]
    has_part = any(
        pair["within_tools"] and pair["within_tools"]["questions"] < pair["questions"]
        for pair in pairs
    )
    rows = [
        [
            f"{label(summary, pair['first'])} − {label(summary, pair['second'])}",
            points(pair),
            "<0.001" if pair["p"] < 0.001 else f"{pair['p']:.3f}",
            *[points(pair["within_tools"])] * has_part,
        ]
        for pair in pairs
    ]
    note = "In points, on the same questions. Where an interval holds 0, either may be the better."
    return Grid("Differences", ["", "all questions", "p", *["within tools"] * has_part], rows, note)


def _failures(summary: Figures) -> Grid:
    has_outage = any(result["unavailable"] for result in summary["results"])
    rows = [
        [label(summary, r), *map(str, (*r["failures"].values(), *[r["unavailable"]] * has_outage))]
        for r in summary["results"]
    ]
    return Grid("Failures", ["", *CAUSES, *["not scored"] * has_outage], rows)


def _effort(summary: Figures) -> Grid:
    results = [result for result in summary["results"] if result["calls"] is not None]
    is_priced = any(result["cost"] is not None for result in results)
    rows = [
        [
            label(summary, r),
            *(f"{r[name]:.1f}" for name in ("calls", "steps")),
            *(f"{'~' * r['tokens_estimated']}{r[name]:,.0f}" for name in _MEANS[2:4]),
            *["–" if r["cost"] is None else f"{r['cost']:.5f}"] * is_priced,
            f"{r['seconds']:.1f}",
        ]
        for r in results
    ]
    names = ["", "calls", "steps", "tokens in", "tokens out", *["cost"] * is_priced, "seconds"]
    is_estimated = any(result["tokens_estimated"] for result in results)
    note = "~ The endpoint left out some counts, which are estimated." * is_estimated
    return Grid("Mean for a question", names, rows, note)


def _by_tag(summary: Figures) -> Grid:
    results, rows = summary["results"], []
    for tag in results[0]["by_tag"] if results else ():
        figures = [result["by_tag"][tag] for result in results]
        size = max(one["questions"] for one in figures)
        if 0 < size < max(result["questions"] for result in results):
            shares = (
                "–" if one["accuracy"] is None else f"{one['accuracy']:.0%}" for one in figures
            )
            rows.append([f"{tag} ({size})", *shares])
    return Grid("Accuracy by tag", ["", *(label(summary, r) for r in results)], rows)


def results_csv(summary: Figures) -> str:
    counts = ("questions", "right", "scored", "unavailable")

    def rows() -> Iterator[list[object]]:
        for result in summary["results"]:
            groups = {"all": result} | {
                key: result[key] for key in ("within_tools", "beyond_tools")
            }
            groups |= {f"tag:{tag}": figures for tag, figures in result["by_tag"].items()}
            for group, one in groups.items():
                if one:
                    yield [
                        *map(result.get, FACTORS),
                        *(group, one["accuracy"], *(one["interval"] or (None, None))),
                        *(*map(one.get, counts), *one["failures"].values(), *map(one.get, _MEANS)),
                    ]

    return _csv(
        [*FACTORS, "group", "accuracy", "low", "high", *counts, *CAUSES, *_MEANS], [*rows()]
    )


def trials_csv(summary: Figures) -> str:
    names = [name for trial in summary["trials"][:1] for name in trial if name != "value"]
    return _csv(names, [[trial[name] for name in names] for trial in summary["trials"]])


def _csv(names: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def cell(value: object) -> object:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False)
        return f"'{value}" if isinstance(value, str) and re.search(FORMULA, value) else value

    text = io.StringIO()
    csv.writer(text).writerows([names, *([*map(cell, row)] for row in rows)])
    return text.getvalue()
