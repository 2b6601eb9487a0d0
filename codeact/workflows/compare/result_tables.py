"""A comparison's tables as text, for the terminal and the page alike."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from codeact.core.text import counted, listed
from codeact.workflows.compare.summary import JsonDict
from codeact.workflows.compare.trials import CAUSES

MAX_PAIRS = 10
"""Twelve variants make 66 pairs. Past this many, only the pairs with the first one are shown."""
Groups = dict[str, list[list[str]]]
FACTORS = {"plan_format": "plan formats", "strategy": "strategies", "model": "models"}


@dataclass(frozen=True)
class ResultTable:
    title: str
    names: list[str]
    """The names of the columns after the first, which labels the rows."""
    groups: Groups
    """The rows, under their headings. A lone group has none."""
    note: str = ""


class Naming:
    """Names each variant by only what sets it apart from the others."""

    # The first factor that varies gives a variant its name, and the others give its group.

    def __init__(self, results: Sequence[JsonDict]) -> None:
        self._varied = [name for name in FACTORS if len({r[name] for r in results}) > 1]
        self._first, *self._rest = self._varied or ["plan_format"]
        models = {result["model"] for result in results}
        short = {model: model.rpartition("/")[2] or model for model in models}
        self._short = short if len({*short.values()}) == len(models) else {}
        self.names = [*dict.fromkeys(map(self.name, results))]
        self.groups: dict[str, list[JsonDict]] = {}
        for result in results:
            self.groups.setdefault(self.group(result), []).append(result)

    @property
    def title(self) -> str:
        factors = listed([FACTORS[name] for name in self._varied])
        return f"{factors.capitalize()} compared" if factors else "Answers and their scores"

    def name(self, variant: JsonDict) -> str:
        return self._value(variant, self._first)

    def group(self, variant: JsonDict) -> str:
        return " · ".join(self._value(variant, factor) for factor in self._rest)

    def rows(self, items: Iterable[JsonDict], cells: Callable[[JsonDict], Iterable[str]]) -> Groups:
        """Return a row for each result or trial, under the heading of its group."""
        groups: Groups = {}
        for one in items:
            groups.setdefault(self.group(one), []).append([self.name(one), *cells(one)])
        return groups

    def _value(self, variant: JsonDict, factor: str) -> str:
        value: str = variant[factor]
        return self._short.get(value, value) if factor == "model" else value


def result_tables(summary: JsonDict) -> list[ResultTable]:
    naming = Naming(summary["results"])
    is_scored = any(result["scored"] for result in summary["results"])
    makers = (_accuracy, _differences, _failures, _effort, _by_tag) if is_scored else (_effort,)
    tables = [table for make in makers if (table := make(summary, naming)).groups]
    if old := sum(result["from_other_version"] for result in summary["results"]):
        note = (
            f"{counted(old, 'trial')} came from another version of codeact; a new --out asks all."
        )
        tables[0] = replace(tables[0], note=f"{tables[0].note} {note}".strip())
    return tables


def percent(figures: JsonDict | None) -> str:
    if not figures or figures["accuracy"] is None:
        return "–"
    low, high = figures["interval"]
    return f"{figures['accuracy']:.0%} ({low * 100:.0f}–{high * 100:.0f})"


def _accuracy(summary: JsonDict, naming: Naming) -> ResultTable:
    results = summary["results"]
    parts = {
        key: f"{name} ({size})"
        for key, name in (("within_tools", "within tools"), ("beyond_tools", "beyond tools"))
        if (size := max(r[key]["questions"] if r[key] else 0 for r in results))
        and (key == "beyond_tools" or size < max(r["questions"] for r in results))
    }
    rows = naming.rows(
        results, lambda r: [f"{r['right']}/{r['scored']}", *map(percent, (r, *map(r.get, parts)))]
    )
    note = "In brackets, the 95% interval."
    if parts:
        tools = summary["settings"]["tools"]
        note += f" The questions' tags say what the {tools} tools can express."
    return ResultTable("Accuracy", ["right", "all questions", *parts.values()], rows, note)


def _differences(summary: JsonDict, naming: Naming) -> ResultTable:
    def points(figures: JsonDict | None) -> str:
        if not figures:
            return "–"
        numbers = (round(100 * n) for n in (figures["difference"], *figures["interval"]))
        return "{} ({} to {})".format(*(f"{n:+d}" if n else "0" for n in numbers))

    pairs, first = summary["differences"], naming.names[0]
    note = "In points, on the same questions. Where an interval holds 0, either may be the better."
    if math.comb(len(naming.names), 2) > MAX_PAIRS:
        pairs = [p for p in pairs if naming.name(p["first"]) in (first, naming.name(p["second"]))]
        note += f" Only the pairs with {first} are here; --json gives them all."
    has_part = any(
        pair["within_tools"] and pair["within_tools"]["questions"] < pair["questions"]
        for pair in pairs
    )
    rows: Groups = {}
    for pair in sorted(pairs, key=lambda p: naming.name(p["first"]) == naming.name(p["second"])):
        name, group = (
            " − ".join(dict.fromkeys(map(called, (pair["first"], pair["second"]))))
            for called in (naming.name, naming.group)
        )
        p = "<0.001" if pair["p"] < 0.001 else f"{pair['p']:.3f}"
        within = [points(pair["within_tools"])] if has_part else []
        rows.setdefault(group, []).append([name, points(pair), p, *within])
    names = ["all questions", "p", "within tools"] if has_part else ["all questions", "p"]
    return ResultTable("Differences", names, rows, note)


def _failures(summary: JsonDict, naming: Naming) -> ResultTable:
    results = summary["results"]
    extra = {"not scored": "unavailable"} if any(r["unavailable"] for r in results) else {}
    rows = naming.rows(
        results, lambda r: map(str, (*r["failures"].values(), *map(r.get, extra.values())))
    )
    return ResultTable("Failures", [*CAUSES, *extra], rows)


def _effort(summary: JsonDict, naming: Naming) -> ResultTable:
    results = [result for result in summary["results"] if result["calls"] is not None]
    names = ["calls", "steps", "tokens in", "tokens out", "cost", "seconds"]
    if all(result["cost"] is None for result in results):
        names.remove("cost")

    def cells(result: JsonDict) -> list[str]:
        about = "~" if result["tokens_estimated"] else ""
        shown = {name: f"{result[name]:.1f}" for name in ("calls", "steps", "seconds")}
        shown["tokens in"] = f"{about}{result['prompt_tokens']:,.0f}"
        shown["tokens out"] = f"{about}{result['completion_tokens']:,.0f}"
        shown["cost"] = "–" if result["cost"] is None else f"{result['cost']:.5f}"
        return [shown[name] for name in names]

    is_estimated = any(result["tokens_estimated"] for result in results)
    note = "~ The endpoint left out some counts, which are estimated." if is_estimated else ""
    return ResultTable("Mean for a question", names, naming.rows(results, cells), note)


def _by_tag(summary: JsonDict, naming: Naming) -> ResultTable:
    """Return the accuracy for each tag, except those that all the questions have."""

    def share(figures: JsonDict) -> str:
        return "–" if figures["accuracy"] is None else f"{figures['accuracy']:.0%}"

    results = summary["results"]
    rows: Groups = {}
    for tag in results[0]["by_tag"]:
        size = max(result["by_tag"][tag]["questions"] for result in results)
        if 0 < size < max(result["questions"] for result in results):
            for group, members in naming.groups.items():
                shares = (share(member["by_tag"][tag]) for member in members)
                rows.setdefault(group, []).append([f"{tag} ({size})", *shares])
    return ResultTable("Accuracy by tag", naming.names, rows)
