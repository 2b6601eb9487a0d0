"""The tables of a comparison that the terminal and the page show."""

from dataclasses import replace

from codeact.workflows.compare import tabular
from codeact.workflows.compare.naming import Naming
from codeact.workflows.compare.summary import Figures

MAX_PAIRS = 10


def grids(summary: Figures) -> list[tabular.Grid]:
    """Twelve entrants make 66 pairs. Of so many, those with the first entrant are shown."""
    naming = Naming(summary["results"])
    names = [*dict.fromkeys(map(naming.name, summary["results"]))]
    if len(names) * (len(names) - 1) / 2 <= MAX_PAIRS:
        return tabular.grids(summary)
    pairs = [
        pair
        for pair in summary["differences"]
        if naming.name(pair["first"]) in (names[0], naming.name(pair["second"]))
    ]
    more = f" Only the pairs with {names[0]} are here; --json gives them all."
    return [
        replace(grid, note=grid.note + more) if grid.title == "Differences" else grid
        for grid in tabular.grids(summary | {"differences": pairs})
    ]
