"""How charts look unless a cell says otherwise, and the fonts behind whichever it names."""

import io
import logging
import warnings
from typing import Any

from chart_look import FONTS, STYLE, set_style
from libraries import when_imported

missing: set[str] = set()
"""The characters that no font had, since this was last cleared."""


def install() -> None:
    when_imported("matplotlib", _set_style)
    when_imported("matplotlib._afm", _defer_metrics)
    when_imported("matplotlib.font_manager", _add_fallbacks)
    when_imported("matplotlib._text_helpers", _note_missing)


def _set_style(matplotlib: Any) -> None:
    set_style(matplotlib)
    matplotlib.rcParamsDefault.update(STYLE)
    warnings.filterwarnings("ignore", "The figure layout has changed|Tight layout not applied")


def _defer_metrics(module: Any) -> None:
    """Parse PostScript fonts' metrics only on use: they take nine tenths of listing the fonts."""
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
    """Add spare fonts to each look-up. As settings, a theme or a cell would replace them."""
    logging.getLogger(module.__name__).setLevel(logging.ERROR)  # It logs every missing font.
    find = module.FontManager._find_fonts_by_props
    spares = [*map(str, FONTS)]
    if hasattr(module, "FontPath"):  # Since Matplotlib 3.11, a path also names a face.
        spares = [module.FontPath(path, 0) for path in spares]

    def with_spares(self: Any, prop: Any, fontext: str = "ttf", *more: Any, **named: Any) -> Any:
        found = find(self, prop, fontext, *more, **named)
        if fontext != "ttf":
            return found
        return list(dict.fromkeys([*found, self.findfont("DejaVu Sans"), *spares]))

    module.FontManager._find_fonts_by_props = with_spares


def _note_missing(module: Any) -> None:
    module.warn_on_missing_glyph = lambda codepoint, _: missing.add(chr(codepoint))
