"""Saves the charts that a cell has left open."""

import itertools
import sys
from pathlib import Path

_figure_numbers = itertools.count(1)


def save_figures(began: float) -> None:
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        return
    out = Path.home() / "out"
    pictures = [path for path in out.glob("*") if path.suffix in (".png", ".jpg", ".svg", ".pdf")]
    saved = sum(path.lstat().st_mtime >= began for path in pictures)
    numbers = pyplot.get_fignums()
    for number in numbers if len(numbers) > saved else []:  # else the cell has saved them itself
        path = out / f"figure-{next(_figure_numbers)}.png"
        try:
            pyplot.figure(number).savefig(path, dpi=120, bbox_inches="tight")
            print(f"[a chart was saved as out/{path.name}]")
        except Exception as error:
            print(f"[a chart could not be drawn: {error}]")
    pyplot.close("all")
