"""Writes the columns of large answers to a file, as the bare buffers of flat Arrow arrays.

`codeact/core/values/unpacking.py` reads them back, and has the layout.
"""

import json
from collections.abc import Iterator
from datetime import date, time
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from results import clean, encode_cells

MAX_BYTES = 256 * 2**20
MAX_CELLS = 30_000_000
MAX_LOOSE_VALUES = 1_000_000
"""The most values in columns of mixed Python objects, which travel one by one."""
_NULLABLE = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
_TIMES: Any = (pd.arrays.PeriodArray, pd.arrays.DatetimeArray, pd.arrays.TimedeltaArray)


class Packer:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes = self._cells = self._loose = 0
        path.unlink(missing_ok=True)

    def __call__(self, columns: list[Any]) -> list[list[dict[str, Any]]]:
        """Write each column, a Series or an Index, and return the layouts of its arrays."""
        self._cells += sum(map(len, columns))
        if self._cells > MAX_CELLS:
            raise _too_large(f"{MAX_CELLS:,} cells, with the row labels")
        with self._path.open("ab") as file:
            return [[self._write(a, file) for a in self._arrays(one.array)] for one in columns]

    def _write(self, array: Any, file: BinaryIO) -> dict[str, Any]:
        buffers = _buffers(array, MAX_BYTES - self._bytes)
        file.writelines(buffers)
        self._bytes += sum(sizes := [*map(len, buffers)])
        return {"type": str(array.type), "length": len(array), "sizes": sizes}

    def _arrays(self, cells: Any) -> Iterator[Any]:
        dtype = cells.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            yield pa.array(cells.codes)
            yield from self._arrays(cells.categories.array)
        elif isinstance(dtype, pd.IntervalDtype):
            yield from self._arrays(cells.left.array)
            yield from self._arrays(cells.right.array)
        elif isinstance(cells, _TIMES):
            yield pa.array(cells.asi8)
        elif isinstance(dtype, pd.SparseDtype) and dtype.kind in "biuf":
            yield pa.array(cells.to_dense())
        elif isinstance(dtype, pd.ArrowDtype) and (flat := _flat(pa.array(cells))) is not None:
            yield flat
        elif isinstance(dtype, pd.StringDtype):
            yield _texts(cells)
        elif isinstance(cells, _NULLABLE):
            yield pa.array(cells)
        elif isinstance(cells, pd.arrays.NumpyExtensionArray) and dtype.kind in "biuf":
            yield pa.array(np.asarray(cells))
        else:
            is_objects = isinstance(cells, pd.arrays.NumpyExtensionArray) and dtype.kind == "O"
            yield from self._objects(
                np.asarray(cells) if is_objects else np.fromiter(cells, object)
            )

    def _objects(self, cells: np.ndarray) -> Iterator[Any]:
        """Yield an array of each cell's kind of missing value, and then one of the other cells."""
        is_gap = pd.isna(cells)
        gaps = np.zeros(len(cells), np.int8)
        gaps[is_gap] = [*map(_gap, cells[is_gap])]
        yield pa.array(gaps)
        filled = cells[gaps == 0]
        kinds = set(map(type, filled))
        if kinds <= {str}:
            yield _texts(filled)
        elif kinds in ({bool}, {date}) or (kinds == {time} and _are_naive(filled)):
            yield pa.array(filled)
        else:
            yield pa.array(self._loosely(filled), pa.large_binary())

    def _loosely(self, cells: np.ndarray) -> list[bytes]:
        refusal = _too_large(f"{MAX_LOOSE_VALUES:,} values in columns of mixed types or of lists")
        if self._loose + len(cells) > MAX_LOOSE_VALUES:
            raise refusal
        texts, size = [], self._bytes
        for encoded in encode_cells(cells):
            texts.append(text := json.dumps(encoded).encode())
            self._loose += 1 + sum(map(text.count, b",[{"))
            if self._loose > MAX_LOOSE_VALUES or (size := size + len(text)) > MAX_BYTES:
                raise refusal
        return texts


def _too_large(limit: str) -> ValueError:
    return ValueError(
        f"this answer is too large (at most {limit}): "
        "summarise it, or give only the rows and columns that were asked for"
    )


def _gap(cell: object) -> int:
    if isinstance(cell, float | np.floating):
        return 2
    return 1 if cell is None else 3 if cell is pd.NA else 4 if cell is pd.NaT else 0


def _are_naive(times: np.ndarray) -> bool:
    return not any(one.tzinfo for one in times)


def _texts(cells: Any) -> Any:
    if isinstance(cells, pd.arrays.ArrowStringArray):
        return pa.array(cells)
    # Many cells may share one long text, and Arrow would spell each out.
    if sum(len(cell) for cell in cells if isinstance(cell, str)) > MAX_BYTES:
        raise _too_large(f"{MAX_BYTES // 2**20} MB")
    try:
        return pa.array(cells, pa.large_string(), from_pandas=True)
    except UnicodeError:
        texts = [clean(cell) if isinstance(cell, str) else None for cell in cells]
        return pa.array(texts, pa.large_string())


def _flat(array: Any) -> Any:
    """Return an Arrow-backed column as a type with no parts, or None if it has no such form."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _flat(array.cast(kind.value_type))
    if pa.types.is_timestamp(kind):
        return array.cast(pa.int64())
    if pa.types.is_decimal(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return array.cast(pa.large_string())
    return array if pa.types.is_primitive(kind) and not pa.types.is_null(kind) else None


def _buffers(array: Any, room: int) -> list[Any]:
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    if array.nbytes <= room:
        # This copies, since a slice would bring all of its parent's bytes.
        whole = pa.concat_arrays(chunks or [pa.array([], array.type)])
        buffers = [b"" if buffer is None else buffer for buffer in whole.buffers()]
        if sum(map(len, buffers)) <= room:
            return buffers
    raise _too_large(f"{MAX_BYTES // 2**20} MB")
