"""Columns of every type, and the way of a value from a cell to the host, with no sandbox."""

import asyncio
import datetime
import decimal
import importlib
import json
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa

from codeact.core import paths
from codeact.kernel.link import Link

with mock.patch.object(sys, "path", [*sys.path, str(paths.shipped("sandbox"))]):
    results, packing = map(importlib.import_module, ("results", "packing"))

# The clocks go back in Paris, so two of these read 02:30.
MOMENTS = pd.date_range("2024-10-26 23:30", periods=4, freq="h", tz="UTC")
DAYS = pd.to_datetime(["2025-03-01", None, "1969-12-31", "2025-03-01"])
PAID = [3.5, None, 0.1, 12.0]
WORDS = ["tea", None, "", "é😀\n"]
WHOLE = [2**62 + 1, None, -3, 0]
DATES = [datetime.date(2025, 3, 1), None, datetime.date(1, 1, 1), datetime.date(1970, 1, 1)]
AMOUNTS = [decimal.Decimal("1.10"), None, decimal.Decimal("-0.05"), decimal.Decimal("3.00")]
TIMES = [datetime.time(8, 30), None, datetime.time(0), datetime.time(1, 2, 3, 4)]


def _arrow(values, kind):
    return pd.arrays.ArrowExtensionArray(pa.array(values, kind))


def _objects(*values):
    return pd.Series(np.fromiter(values, object), dtype=object)


_HASHABLE = {
    **{kind: np.array([1, 0, 100, 1], kind) for kind in ("int8", "int64", "uint16", "bool")},
    **{kind: np.array([0.1, np.nan, -np.inf, 1e30], kind) for kind in ("float32", "float64")},
    "uint64": np.array([2**64 - 1, 0, 1, 2], "uint64"),
    "Int64": pd.array(WHOLE, "Int64"),
    "UInt8": pd.array([1, None, 2, 3], "UInt8"),
    "UInt64": pd.array([2**64 - 1, None, 2, 3], "UInt64"),
    **{kind: pd.array(PAID, kind) for kind in ("Float32", "Float64", "float[pyarrow]")},
    **{kind: pd.array([True, None, False, True], kind) for kind in ("boolean", "bool[pyarrow]")},
    **{kind: pd.array(WORDS, kind) for kind in ("str", "string", "string[python]")},
    **{f"days in {unit}": DAYS.as_unit(unit) for unit in ("s", "ms", "us", "ns")},
    "nanoseconds": DAYS.as_unit("ns") + pd.Timedelta(1),
    "long ago": np.array(["1066-10-14", "NaT", "9999-12-31", "0001-01-01"], "M8[s]"),
    "UTC": MOMENTS,
    "a zone": MOMENTS.tz_convert("Europe/Paris").as_unit("ms"),
    "a zone with gaps": DAYS.tz_localize("America/New_York"),
    "an offset": MOMENTS.tz_convert("-03:30"),
    "durations": pd.to_timedelta(["1 days 2h", None, "-3ms", "0s"]),
    "long durations": np.array([10**11, "NaT", -1, 0], "m8[s]"),
    **{f"periods of {f}": DAYS.to_period(f) for f in ("M", "W-WED", "Q-MAR", "Y", "D", "15min")},
    "ordered": pd.Categorical(["low", None, "top", "low"], ["low", "mid", "top"], ordered=True),
    "unordered": pd.Categorical(["b", "a", "b", "b"], ["c", "b", "a"]),
    "coded numbers": pd.Categorical([3, None, 1, 3], [3, 2, 1]),
    "coded float32": pd.Categorical(np.array([0.1, 0.2, 0.1, np.nan], "float32")),
    "coded truths": pd.Categorical([True, None, False, True]),
    "coded periods": pd.Categorical(DAYS.to_period("M")),
    "coded zones": pd.Categorical(MOMENTS.tz_convert("Europe/Paris")),
    "cut": pd.cut([1, 5, 99, 1], [0, 2, 9, 20]),
    "cut to infinity": pd.cut([0.5, 5, 99, np.nan], [-np.inf, 2.5, np.inf], right=False),
    "cut days": pd.cut(DAYS, 2),
    "intervals": pd.arrays.IntervalArray.from_tuples([(0, 1.5), None, (1, 3), (0, 9)], "both"),
    "whole intervals": pd.interval_range(0, 4),
    "zoned intervals": pd.arrays.IntervalArray.from_arrays(MOMENTS, MOMENTS + pd.Timedelta("1h")),
    "Arrow integers": _arrow(WHOLE, pa.int64()),
    "Arrow text": _arrow(WORDS, pa.string()),
    "Arrow dates": _arrow(DATES, pa.date32()),
    "Arrow times": _arrow(TIMES, pa.time64("us")),
    "Arrow zones": _arrow([0, None, 10**12, 1], pa.timestamp("ms", "Asia/Tokyo")),
    "Arrow durations": _arrow([0, None, 10**6, 1], pa.duration("s")),
    "Arrow decimals": _arrow(AMOUNTS, pa.decimal128(9, 2)),
    "text objects": _objects("a", None, np.nan, pd.NA),
    "truth objects": _objects(True, np.nan, False, True),
    "dates": _objects(*DATES),
    "times": _objects(*TIMES),
    "decimals": _objects(*AMOUNTS),
    "huge integers": _objects(10**30, -(10**25), 1, 2),
    "mixed": _objects(1, "1", 2.5, pd.Timestamp("2025-03-01 10:00", tz="Asia/Tokyo")),
    "tuples": _objects((1, "a"), (2, "b"), (1, "c"), (3, "a")),
}
HASHABLE = {name: pd.Series(cells) for name, cells in _HASHABLE.items()}
_OTHERS = {
    "float16": np.array([0.1, np.nan, 3, 4], "float16"),
    "sparse": pd.arrays.SparseArray([0, 3, 0, 0]),
    "sparse truths": pd.arrays.SparseArray([False, True, False, False]),
    "lists": _objects([1, None], [], None, ["a", [2.5]]),
    "sets and dicts": _objects({1, 2}, {"a": 1}, frozenset("x"), b"\0\xff"),
    "arrays": _objects(np.array([1, 2]), np.array([0.5]), pd.array(["a"], "str"), pd.NaT),
    "Arrow lists": _arrow([[1, None], None, [], [3]], pa.list_(pa.int64())),
    "Arrow categories": _arrow(["b", None, "a", "b"], pa.dictionary(pa.int32(), pa.string())),
    "Arrow gaps": _arrow([None] * 4, pa.null()),
}
COLUMNS = HASHABLE | {name: pd.Series(cells) for name, cells in _OTHERS.items()}


def reply(value, is_packed=False):
    """The line and the bytes that the bridge would send."""
    path = Path("packed")
    with mock.patch.object(results, "MAX_INLINE_CELLS", -1 if is_packed else 50_000):
        encoded = results.encode_answer(value, (), packing.Packer(path))
    content = path.read_bytes() if path.exists() else b""
    ending = {"status": "answered", "note": "", "value": encoded, "line": 1}
    return json.loads(json.dumps({"id": 1, "ending": ending, "packed": len(content)})), content


def received(line, content):
    """The value, or None if the host refuses it."""
    pieces = iter([json.dumps(line).encode() + b"\n", content])

    async def exchange():
        return await Link(mock.Mock(read=lambda: next(pieces, b""))).run("1")

    result = asyncio.run(exchange())
    return result and result.ending.value


def sent(value, is_packed=False):
    return received(*reply(value, is_packed))


def assert_equal(found, expected):
    assert type(found) is type(expected)
    check = pd.testing.assert_series_equal if expected.ndim == 1 else pd.testing.assert_frame_equal
    check(found, expected, check_exact=True)
