"""How charts look unless a cell says otherwise, and the fonts behind whichever it names."""

import io
import logging
import re
import warnings
from pathlib import Path
from typing import Any

from libraries import when_imported

FONTS = Path(__file__).parent / "fonts"
_INK, _FAINT = "#2b2f36", "#c4c8ce"
_COLOURS = "2f6fb0 e8862b 3d9c6c cc4b4b 8565b8 8c6a55 d877b2 7b828c b5ad35 3bb0c4"
_STYLE = {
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

missing: set[str] = set()
"""The characters that no font had, since this was last cleared."""


def install() -> None:
    when_imported("matplotlib", _set_style)
    when_imported("matplotlib._afm", _defer_metrics)
    when_imported("matplotlib.font_manager", _add_fallbacks)
    when_imported("matplotlib._text_helpers", _note_missing)


def _set_style(matplotlib: Any) -> None:
    for settings in (matplotlib.rcParams, matplotlib.rcParamsDefault):
        settings.update(_STYLE)
    is_math = matplotlib.cbook.is_math_text

    def is_formula(text: object) -> bool:
        """ "$5 to $10" is none."""
        is_money = _MONEY.search(str(text)) and not re.search(r"[\\^{]", str(text))
        return not is_money and is_math(text)

    matplotlib.cbook.is_math_text = is_formula
    warnings.filterwarnings("ignore", "The figure layout has changed|Tight layout not applied")


def _defer_metrics(module: Any) -> None:
    """A new sandbox has no list of fonts. Nine tenths of making one go on the metrics of PostScript
    fonts, of which the list needs only the names."""
    parse, parse_header = module.AFM.__init__, module._parse_header

    def begin(self: Any, fh: Any) -> None:
        self._unread = fh.read()
        self._header = parse_header(io.BytesIO(self._unread))

    def finish(self: Any, name: str) -> Any:
        if "_unread" in vars(self):
            parse(self, io.BytesIO(vars(self).pop("_unread")))
        return object.__getattribute__(self, name)

    module.AFM.__init__, module.AFM.__getattr__ = begin, finish


def _add_fallbacks(module: Any) -> None:
    """Below the settings, which seaborn's themes and a cell's own choice of font both replace."""
    logging.getLogger(module.__name__).setLevel(logging.ERROR)  # a line for every missing font
    find = module.FontManager._find_fonts_by_props
    paths = [str(path) for path in sorted(FONTS.glob("*.tt[fc]"))]
    spares = [module.FontPath(path, 0) for path in paths]

    def with_spares(self: Any, prop: Any, fontext: str = "ttf", *more: Any, **named: Any) -> Any:
        found = find(self, prop, fontext, *more, **named)
        if fontext != "ttf":
            return found
        return list(dict.fromkeys([*found, self.findfont("DejaVu Sans"), *spares]))

    module.FontManager._find_fonts_by_props = with_spares


def _note_missing(module: Any) -> None:
    module.warn_on_missing_glyph = lambda codepoint, _: missing.add(chr(codepoint))
