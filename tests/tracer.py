"""Runs the sandbox's tracer in this process, on code of the tests' own."""

import base64
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from codeact.agent.rows.wanted import described

sys.path.append(str(Path(__file__).parents[1] / "sandbox"))

import tools
from trails.session import Session

TOOLS = {name: getattr(tools, name) for name in vars(tools) if name[0] != "_"}


def session_of(tables, *cells, **facts):
    known = {name: {"label": f"{name}.csv"} | facts.get(name, {}) for name in tables}
    session = Session(tables, known, TOOLS | {"pd": pd})
    for code in cells:
        session.run(code)
    return session


def answer_of(session):
    return session.shown[-1].answer[0].value


def trail_of(session, figure=None, labels=()):
    """The trail of a figure of the last cell, by default of its whole answer; or None."""
    if figure is None:
        value = answer_of(session)
        figure = f"{value:.9f}" if isinstance(value, float) else str(value)
    wanted = described(figure, labels) | {"kind": "figure", "cell": len(session.shown) - 1}
    wanted["rivals"] = []
    return next(iter(session.trails(wanted, False)), None)


def positions_in(trail):
    """The positions of a trail's rows, by table."""

    def unpacked(flags):
        bits = np.frombuffer(zlib.decompress(base64.b64decode(flags)), np.uint8)
        return np.flatnonzero(np.unpackbits(bits)).tolist()

    return {rows["table"]: unpacked(rows["flags"]) for rows in trail["rows"]}
