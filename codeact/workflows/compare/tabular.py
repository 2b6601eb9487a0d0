"""A comparison's tables, as text: for the terminal and the page alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from codeact.workflows.compare.naming import Naming
from codeact.workflows.compare.summary import Figures
from codeact.workflows.compare.trials import CAUSES

Groups = dict[str, list[list[str]]]


@dataclass(frozen=True)
class Grid:
    title: str
    names: list[str]
    """Of the columns after the first, which labels the rows."""
    groups: Groups
    """The rows, under their headings. A lone group has none."""
    note: str = ""


def grids(summary: Figures) -> list[Grid]:
    naming = Naming(summary["results"])
    is_scored = any(result["scored"] for result in summary["results"])
    makers = (_accuracy, _differences, _failures, _effort, _by_tag) if is_scored else (_effort,)
    return [grid for make in makers if (grid := make(summary, naming)).groups]


def by_entrant(
    naming: Naming, entrants: Iterable[Figures], cells: Callable[[Figures], Iterable[str]]
) -> Groups:
    groups: Groups = {}
    for one in entrants:
        groups.setdefault(naming.group(one), []).append([naming.name(one), *cells(one)])
    return groups


def percent(figures: Figures | None) -> str:
    if not figures or figures["accuracy"] is None:
        return "–"
    low, high = figures["interval"]
    return f"{figures['accuracy']:.0%} ({low * 100:.0f}–{high * 100:.0f})"


def _accuracy(summary: Figures, naming: Naming) -> Grid:
    results = summary["results"]
    parts = {
        key: f"{name} ({size})"
        for key, name in (("within_tools", "within tools"), ("beyond_tools", "beyond tools"))
        if (size := max(r[key]["questions"] if r[key] else 0 for r in results))
        and (key == "beyond_tools" or size < max(r["questions"] for r in results))
    }
    rows = by_entrant(
        naming,
        results,
        lambda r: [f"{r['right']}/{r['scored']}", *map(percent, (r, *map(r.get, parts)))],
    )
    note = "In brackets, the 95% interval."
    if parts:
        tools = summary["settings"]["tools"]
        note += f" The questions' tags say what the {tools} tools can express."
    return Grid("Accuracy", ["right", "all questions", *parts.values()], rows, note)


def _differences(summary: Figures, naming: Naming) -> Grid:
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
    rows: Groups = {}
    for pair in sorted(pairs, key=lambda p: naming.name(p["first"]) == naming.name(p["second"])):
        name, group = (
            " − ".join(dict.fromkeys(map(called, (pair["first"], pair["second"]))))
            for called in (naming.name, naming.group)
        )
        p = "<0.001" if pair["p"] < 0.001 else f"{pair['p']:.3f}"
        within = [points(pair["within_tools"])] * has_part
        rows.setdefault(group, []).append([name, points(pair), p, *within])
    note = "In points, on the same questions. Where an interval holds 0, either may be the better."
    return Grid("Differences", ["all questions", "p", *["within tools"] * has_part], rows, note)


def _failures(summary: Figures, naming: Naming) -> Grid:
    has_outage = any(result["unavailable"] for result in summary["results"])
    rows = by_entrant(
        naming,
        summary["results"],
        lambda r: map(str, (*r["failures"].values(), *[r["unavailable"]] * has_outage)),
    )
    return Grid("Failures", [*CAUSES, *["not scored"] * has_outage], rows)


def _effort(summary: Figures, naming: Naming) -> Grid:
    results = [result for result in summary["results"] if result["calls"] is not None]
    is_priced = any(result["cost"] is not None for result in results)

    def cells(r: Figures) -> list[str]:
        tokens = r["prompt_tokens"], r["completion_tokens"]
        return [
            *(f"{r[name]:.1f}" for name in ("calls", "steps")),
            *(f"{'~' * r['tokens_estimated']}{count:,.0f}" for count in tokens),
            *["–" if r["cost"] is None else f"{r['cost']:.5f}"] * is_priced,
            f"{r['seconds']:.1f}",
        ]

    names = ["calls", "steps", "tokens in", "tokens out", *["cost"] * is_priced, "seconds"]
    is_estimated = any(result["tokens_estimated"] for result in results)
    note = "~ The endpoint left out some counts, which are estimated." * is_estimated
    return Grid("Mean for a question", names, by_entrant(naming, results, cells), note)


def _by_tag(summary: Figures, naming: Naming) -> Grid:
    """A tag that all the questions have tells nothing new."""

    def share(figures: Figures) -> str:
        return "–" if figures["accuracy"] is None else f"{figures['accuracy']:.0%}"

    results = summary["results"]
    rows: Groups = {}
    for tag in results[0]["by_tag"]:
        size = max(result["by_tag"][tag]["questions"] for result in results)
        if 0 < size < max(result["questions"] for result in results):
            for group, members in naming.groups.items():
                shares = (share(member["by_tag"][tag]) for member in members)
                rows.setdefault(group, []).append([f"{tag} ({size})", *shares])
    return Grid("Accuracy by tag", [*dict.fromkeys(map(naming.name, results))], rows)
