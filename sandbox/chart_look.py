"""The settings and the fonts of charts. An export needs them too, so this stands alone."""

import re
from pathlib import Path
from typing import Any

FONTS = sorted((Path(__file__).parent / "fonts").glob("*.tt[fc]"))
_INK, _FAINT = "#2b2f36", "#c4c8ce"
_COLOURS = "2f6fb0 e8862b 3d9c6c cc4b4b 8565b8 8c6a55 d877b2 7b828c b5ad35 3bb0c4"
STYLE = {
    "figure.figsize": (8.5, 4.8),
    "figure.subplot.left": 0.07,
    "figure.subplot.right": 0.98,
    "figure.titleweight": "bold",
    "figure.max_open_warning": 0,
    "savefig.dpi": 144,
    "savefig.bbox": "tight",
    "savefig.pad_inches": 0.15,
    "axes.prop_cycle": f"cycler('color', {[f'#{colour}' for colour in _COLOURS.split()]})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _FAINT,
    "axes.axisbelow": True,
    "axes.titlelocation": "center",
    "axes.titleweight": "bold",
    "axes.titlepad": 10,
    "grid.color": "#e6e8eb",
    "legend.edgecolor": "none",
    "lines.linewidth": 1.8,
    "date.converter": "concise",
    "svg.hashsalt": "codeact",
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), _INK
    ),
    **dict.fromkeys(("xtick.color", "ytick.color"), _FAINT),
}
_MONEY = re.compile(r"\$\s?\d|\d\s?\$|\(\w{0,3}\$\)")


def set_style(matplotlib: Any) -> None:
    matplotlib.rcParams.update(STYLE)
    is_math = matplotlib.cbook.is_math_text

    def is_formula(given: object) -> bool:
        """Whether a label is TeX. "$5 to $10" is not, nor is "Cost $ vs profit $"."""
        text = str(given)
        is_tight = re.search(r"\$\S([^$]*\S)?\$", text) and not _MONEY.search(text)
        return bool(is_tight or re.search(r"[\\^{]", text)) and is_math(given)

    matplotlib.cbook.is_math_text = is_formula
