"""Watches pandas calls for what may spoil an answer. The host words each finding, and decides
whether it bears on the answer. `codeact/core/cell.py` has the fields."""

import contextlib
import difflib
import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import tools
import tracing
from results import clean

MAX_FINDINGS = 100
MAX_VALUES = 12
# What these methods do inside pandas is the cell's own doing.
_RELAYS = {"query", "eval", "eq", "ne", "pivot_table", "crosstab", "apply", "value_counts"}

_found: dict[tuple[object, ...], dict[str, Any] | None] = {}
_observing = False

Observer = Callable[..., None]


def watch(owner: Any, name: str, observer: Observer) -> None:
    """Call `observer(result, *arguments)` after each call that a cell makes of `owner.name`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def call(*arguments: Any, **keywords: Any) -> Any:
        global _observing
        result = original(*arguments, **keywords)
        if not _observing and _called_by_a_cell():
            _observing = True
            try:
                observer(result, *arguments, **keywords)
            except Exception:  # A check must never fail the cell that it watches.
                pass
            finally:
                _observing = False
        return result

    setattr(owner, name, call)


def _called_by_a_cell() -> bool:
    frame, entry = sys._getframe(2), None
    for _ in range(25):
        if frame.f_globals is tracing.namespace or frame.f_globals is vars(tools):
            return entry is None or entry in _RELAYS
        if frame.f_back is None:
            break
        entry = entry if frame.f_globals is globals() else frame.f_code.co_name
        frame = frame.f_back
    return False


def report(kind: str, subject: object, make: Callable[[], dict[str, Any]]) -> None:
    """Note a finding, once for each line and subject, as a loop may come by many times."""
    key = (kind, tracing.current_line(), subject)
    if key not in _found and len(_found) < MAX_FINDINGS:
        _found[key] = {"kind": kind, "line": key[1], **make()}


def clear(kind: str, subject: object) -> None:
    """Rule a finding out: a filter that matches in one round of a loop is sound."""
    key = (kind, tracing.current_line(), subject)
    if key in _found or len(_found) < MAX_FINDINGS:
        _found[key] = None


def take() -> list[dict[str, Any]]:
    found = [finding for finding in _found.values() if finding]
    _found.clear()
    return found


def text(value: object) -> str:
    with contextlib.suppress(AttributeError):
        value = value.item()  # type: ignore[attr-defined]
    if isinstance(value, tuple):
        return " ".join(map(text, value))[:200]
    shown = f"{value:.12g}" if isinstance(value, float) else str(value)
    return clean(shown.removesuffix(" 00:00:00"))[:200]


def texts(values: Iterable[object]) -> list[str]:
    return [text(value) for value, _ in zip(values, range(MAX_VALUES), strict=False)]


def nearest(wanted: str, known: Iterable[object]) -> list[str]:
    """Return up to three near values, the likeliest first. A part or a whole counts as near."""
    folded = {text(value): text(value).casefold().strip() for value in known}
    wanted = wanted.casefold().strip()
    matcher = difflib.SequenceMatcher(None, b=wanted)

    def likeness(name: str) -> float:
        own = folded[name]
        matcher.set_seq1(own)
        ratio = matcher.ratio() if matcher.quick_ratio() > 0.6 else 0
        if ratio <= 0.75 and own[:1] != wanted[:1]:
            ratio = 0
        inside = min(len(own), len(wanted)) > 2 and (own in wanted or wanted in own)
        return max(ratio, 0.7) if inside else ratio

    scores = {name: likeness(name) for name in folded}
    return [name for name in sorted(scores, key=lambda n: -scores[n])[:3] if scores[name] > 0.6]
