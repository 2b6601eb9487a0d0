"""Turns the sandbox's reply into trails. The reply is untrusted, so all of it is bounded."""

import base64
import functools
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from codeact.core.table.record import Table
from codeact.core.text import listed
from codeact.core.trails import Positions, TableRows, Term, Trail

MAX_FORMULA_ROWS = 2**20

_Text = Annotated[str, Field(max_length=1000)]


class _Rows(BaseModel):
    table: str
    columns: list[str]
    flags: str = ""
    """A bit for each of the table's rows, packed."""
    joined: list[str] = Field([], max_length=50)
    query: str | None = Field(None, max_length=20_000)
    count: int | None = Field(None, ge=0)
    """How many rows the query shows, if they were counted."""


class _Term(BaseModel):
    kind: Literal["number", "cells", "operation", "summary"]
    name: _Text = ""
    number: FiniteFloat | None = None
    table: str = ""
    rows: str = ""
    terms: list["_Term"] = []


class _Trail(BaseModel):
    figure: _Text = ""
    labels: list[_Text] = Field([], max_length=4)
    steps: list[_Text] = Field(max_length=40)
    rows: list[_Rows] = Field(min_length=1, max_length=100)
    parts: list["_Trail"] = Field([], max_length=12)
    formula: _Term | None = None
    number: FiniteFloat | None = None


def trails_in(line: str, tables: Mapping[str, Table], figure: str | None) -> list[Trail]:
    """Return the trails on one line of the reply, or none if it does not fit the tables."""
    try:
        return [_trail(one, tables, figure) for one in _adapter().validate_json(line)]
    except (ValueError, KeyError, zlib.error):
        return []


def worked_out(figure: str, parts: Sequence[Trail]) -> Trail:
    """Return the trail of a figure that is worked out from others in its sentence."""
    by_table: dict[tuple[str, str | None], list[TableRows]] = {}
    for rows in (rows for part in parts for rows in part.rows):
        by_table.setdefault((rows.table.name, rows.query), []).append(rows)
    step = f"worked out from {listed([f'{part.figure} ({part.text})' for part in parts])}"
    return Trail(figure, (step,), tuple(map(_united, by_table.values())), tuple(parts))


def in_cells(figure: str, count: int, cells: Sequence[Trail]) -> Trail:
    """Return the trail of a figure that stands in `count` cells, of which these are traced."""
    return Trail(figure, (f"stands in {count:,} cells, each with its own rows",), (), tuple(cells))


def _united(some: Sequence[TableRows]) -> TableRows:
    def unpack() -> Positions:
        return np.unique(np.concatenate([rows.positions for rows in some]))

    columns = tuple(dict.fromkeys(name for rows in some for name in rows.columns))
    count = some[0].count if some[0].query else len(unpack())
    return replace(some[0], columns=columns, count=count, unpack=unpack)


@functools.cache
def _adapter() -> TypeAdapter[list[_Trail]]:
    return TypeAdapter(list[_Trail])


def _trail(given: _Trail, tables: Mapping[str, Table], figure: str | None) -> Trail:
    return Trail(
        figure or given.figure,
        tuple(given.steps),
        tuple(
            _rows(rows, tables)
            for rows in sorted(given.rows, key=lambda r: [*tables].index(r.table))
        ),
        tuple(_trail(part, tables, None) for part in given.parts),
        () if figure else tuple(given.labels),
        _term(given.formula, tables) if given.formula else None,
        given.number,
    )


def _rows(given: _Rows, tables: Mapping[str, Table]) -> TableRows:
    table = tables[given.table]

    def unpack() -> Positions:
        bits = _unpacked(given.flags, table.rows // 8 + 1, np.uint8)
        return np.flatnonzero(np.unpackbits(bits, count=table.rows))

    names = (n for own in (given.table, *given.joined) for n in tables[own].data.column_names)
    columns = tuple(dict.fromkeys(name for name in names if name in given.columns))
    if given.query:
        none = np.zeros(0, np.int64)
        return TableRows(table, columns, given.count, lambda: none, given.query, (*given.joined,))
    return TableRows(table, columns, len(unpack()), unpack)


def _term(given: _Term, tables: Mapping[str, Table]) -> Term:
    if given.kind != "cells":
        terms = tuple(_term(term, tables) for term in given.terms)
        return Term(given.kind, given.name, terms, given.number)
    table, positions = tables[given.table], _unpacked(given.rows, MAX_FORMULA_ROWS * 8, np.int64)
    if ((positions < 0) | (positions >= table.rows)).any():
        raise ValueError("the table has no such row")
    return Term("cells", given.name, table=table, positions=positions)


def _unpacked(text: str, most_bytes: int, kind: Any) -> Any:
    return np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(text), most_bytes), kind)
