"""The look of the sandbox's charts, for code that runs outside it."""

import logging

import matplotlib as mpl
from matplotlib import font_manager

from codeact.core.paths import sandbox_module


def style_charts() -> None:
    """Give Matplotlib the sandbox's style, and its fonts for non-Latin scripts."""
    look = sandbox_module("chart_look")
    for path in look.FONTS:
        font_manager.fontManager.addfont(path)
    spares = [font_manager.get_font(path).family_name for path in look.FONTS]
    look.set_style(mpl)
    mpl.rcParams["font.family"] = ["sans-serif", *spares]
    # The spares have no bold face, which it would report for each of them.
    logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)
