"""Describes a figure to the sandbox, which looks for the value that it was written from."""

import re
from collections.abc import Sequence
from typing import Any

from codeact.review.grounding import find_figures
from codeact.review.grounding.matching import ROUND_NUMBER

_NOISE = 1e-9


def described(text: str, labels: Sequence[str] = (), is_computed: bool = True) -> dict[str, Any]:
    """Return the numbers and days that a figure may stand for. Signs are left out."""
    found = find_figures(text)
    is_whole = len(found) == 1 and found[0].text == text.strip().lstrip("-−+")
    readings = (
        [one for one in found[0].readings if not one.foreign or found[0].readings[0].foreign]
        if is_whole
        else []
    )
    # Some value of an output rounds to almost any short number, so that proves nothing.
    is_short = len(re.sub(r"\D", "", text).lstrip("0")) < 3 and not (is_computed or labels)
    exact, rounded = [], []
    for reading in readings:
        value = reading.value
        slack = value * _NOISE + (0 if is_short else reading.step / 2)
        exact.append((value - slack, value + slack))
        if is_short:
            continue
        if not reading.whole:  # Models often cut digits off, and do not round.
            rounded.append((value - slack, value + 2 * slack))
        elif value / reading.step % 10 == 0 and not found[0].is_year:
            rounded.append((value * (1 - ROUND_NUMBER), value * (1 + ROUND_NUMBER)))
    return {
        "text": text,
        "exact": exact,
        "rounded": rounded,
        "days": found[0].days if is_whole else (),
        "labels": labels,
        "is_computed": is_computed,
    }
