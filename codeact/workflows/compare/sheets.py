"""Writes a comparison as CSV, in which text stays text for a spreadsheet."""

import csv
import io
import json
from collections.abc import Sequence

from codeact.kernel.spreadsheets import defuse_text
from codeact.workflows.compare.result_tables import FACTORS
from codeact.workflows.compare.summary import JsonDict
from codeact.workflows.compare.trials import CAUSES

_MEANS = ("calls", "steps", "prompt_tokens", "completion_tokens", "cost", "seconds")


def results_csv(summary: JsonDict) -> str:
    counts = ("questions", "right", "scored", "unavailable")

    rows = []
    for result in summary["results"]:
        groups = {"all": result} | {key: result[key] for key in ("within_tools", "beyond_tools")}
        groups |= {f"tag:{tag}": figures for tag, figures in result["by_tag"].items()}
        for group, one in groups.items():
            if one:
                accuracy = one["accuracy"], *(one["interval"] or (None, None))
                totals = *map(one.get, counts), *one["failures"].values(), *map(one.get, _MEANS)
                rows.append([*map(result.get, FACTORS), group, *accuracy, *totals])
    return _csv([*FACTORS, "group", "accuracy", "low", "high", *counts, *CAUSES, *_MEANS], rows)


def trials_csv(summary: JsonDict) -> str:
    names = [name for trial in summary["trials"][:1] for name in trial if name != "value"]
    return _csv(names, [[trial[name] for name in names] for trial in summary["trials"]])


def _csv(names: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def cell(value: object) -> object:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value

    text = io.StringIO()
    csv.writer(text).writerows([names, *([*map(cell, row)] for row in rows)])
    defuse_text(text.getvalue().encode(errors="replace"), guarded := io.BytesIO())
    return guarded.getvalue().decode()
