"""Reads large frames from the bytes that follow a reply.

They are the bare buffers of flat Arrow arrays, and not Arrow's own file format. So there is no
place for compression, extension types, metadata, or arrays that share their bytes.

| A column of | Its arrays |
|---|---|
| categories | the codes; then those of the labels |
| intervals | those of the left ends; then those of the right |
| times and periods | whole numbers |
| numbers or text | the values |
| anything else | each cell's kind of gap, or 0; the other cells, if need be each as JSON |
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from codeact.core.values.convert import label
from codeact.core.values.large import first_rows, large_frames, to_cells, value_adapter
from codeact.core.values.objects import assembled, categorical, dtype_named, to_python, typed
from codeact.core.values.wire import (
    Array,
    Frame,
    Group,
    Interval,
    Mapping,
    Value,
    Whole,
    WireColumn,
)

MAX_BYTES = 256 * 2**20
MAX_CELLS = 30_000_000
"""Cells are limited too, since a boolean takes one bit here and far more as an object."""
MAX_LOOSE_VALUES = 1_000_000
MAX_JSON_CHARS = 2**33
"""JSON repeats the columns' names and the categories' labels in each record."""
FIRST_CHARS = 200_000
"""The room for the first rows of all an answer's large frames together."""
_TYPES = {
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("bool", "halffloat", "float", "double", "large_string", "large_binary"),
    *("date32[day]", "date64[ms]", "time32[s]", "time32[ms]", "time64[us]", "time64[ns]"),
    *(f"duration[{unit}]" for unit in ("s", "ms", "us", "ns")),
}


def unpack(value: Value, size: int, read: Callable[[int], bytes]) -> None:
    """Fill in a value's large frames from the next `size` bytes. Any fault is a ValueError."""
    frames = [*large_frames(value)]
    arrays = [array for _, whole in frames for column in whole.arrays for array in column]
    if not sum(sum(array.sizes) for array in arrays) == size <= MAX_BYTES:
        raise ValueError("the answer's bytes are too many, or not as it says")
    cells = sum(whole.rows * (len(frame.index) + len(frame.columns)) for frame, whole in frames)
    # Beside its cells, a column may have as many gaps, right ends or labels, or all three.
    if cells > MAX_CELLS or sum(array.length for array in arrays) > 4 * MAX_CELLS:
        raise ValueError("the answer has too many cells")
    reader = _Reader(read)
    for frame, whole in frames:
        try:
            data = reader.frame(frame, whole)
            first = first_rows(frame, data, FIRST_CHARS // len(frames))
        except EOFError:
            raise
        except Exception as error:  # pandas and Arrow raise many kinds for impossible values.
            raise ValueError("the answer's bytes are no frame") from error
        frame.index, frame.columns, whole.arrays = first.index, first.columns, []
        whole.hold(data)


class _Reader:
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self._object_count = self._json_chars = 0

    def frame(self, frame: Frame, whole: Whole) -> Any:
        digest, columns = hashlib.sha256(), []
        for column, layout in zip([*frame.index, *frame.columns], whole.arrays, strict=True):
            arrays = [*map(self._array, layout)]
            columns.append(self._cells(column, arrays))
            if len(columns[-1]) != whole.rows:
                raise ValueError("its columns differ in length")
            if columns[1:] or not frame.numbered:
                for piece in (
                    column.dtype.encode(),
                    *(p for a in arrays for p in _bytes_to_hash(a)),
                ):
                    digest.update(piece)
            self._json_chars += whole.rows * len(label(column.name))
        if self._json_chars > MAX_JSON_CHARS:
            raise ValueError("it stands for too much text")
        whole.digest = digest.hexdigest()
        return assembled(frame, columns[: len(frame.index)], columns[len(frame.index) :])

    def _array(self, layout: Array) -> Any:
        import pyarrow as pa

        if layout.type not in _TYPES:
            raise ValueError("the type is not flat")
        gaps, *buffers = (pa.py_buffer(self._read(size)) for size in layout.sizes)
        kind = pa.type_for_alias(layout.type)
        array = pa.Array.from_buffers(kind, layout.length, [gaps if gaps.size else None, *buffers])
        array.validate(full=True)
        return array

    def _cells(self, column: WireColumn, arrays: Sequence[Any]) -> Any:
        import numpy as np
        import pandas as pd

        if labels := column.categories:
            codes, found = arrays[0].to_numpy().copy(), self._cells(labels, arrays[1:])
            cells = categorical(codes, found, column)
            self._json_chars += int(np.append(_json_sizes(found), 0)[codes].sum())
            return cells
        dtype = dtype_named(column.dtype)
        if isinstance(dtype, pd.IntervalDtype):
            left, right = (_flat(array, dtype.subtype).array for array in arrays)
            return pd.Series(pd.arrays.IntervalArray.from_arrays(left, right, dtype.closed))
        if len(arrays) == 1:
            return _flat(arrays[0], dtype)
        objects = self._objects(*arrays)
        if dtype is None or column.dtype == "object":
            return pd.Series(objects, dtype=object, copy=False)
        return typed([None if cell is pd.NA else cell for cell in objects], column.dtype)

    def _objects(self, gaps: Any, filled: Any) -> Any:
        import numpy as np
        import pandas as pd

        kinds = gaps.to_numpy()
        cells = np.array([None, None, np.nan, pd.NA, pd.NaT], object)[kinds]
        if np.count_nonzero(kinds == 0) != len(filled) or filled.null_count:
            raise ValueError("its gaps and its values do not add up")
        if filled.type != "large_binary":
            cells[kinds == 0] = filled.to_pandas().to_numpy(object)
            return cells
        self._object_count += len(filled)
        texts = filled.to_pylist() if self._object_count <= MAX_LOOSE_VALUES else []
        self._object_count += sum(map(b"".join(texts).count, b",[{"))
        if self._object_count > MAX_LOOSE_VALUES:
            raise ValueError("it holds too many objects")
        values = map(value_adapter().validate_json, texts)
        cells[kinds == 0] = np.fromiter(map(to_python, map(_refuse_frames, values)), object)
        return cells


def _refuse_frames(value: Value) -> Value:
    """Return a cell, unless it holds a frame: each would take the host a millisecond."""
    if isinstance(value, Frame):
        raise ValueError("a cell holds a frame")
    if isinstance(value, Mapping):
        _refuse_frames([part for pair in value.items for part in pair])
    elif isinstance(value, Interval | Group):
        _refuse_frames([*value.ends] if isinstance(value, Interval) else value.items)
    elif isinstance(value, list):
        return [*map(_refuse_frames, value)]
    return value


def _flat(array: Any, dtype: Any) -> Any:
    """Return an Arrow array as a Series that owns its memory, so that the user can change it."""
    import numpy as np
    import pandas as pd

    if isinstance(dtype, pd.ArrowDtype):
        kind = dtype.pyarrow_dtype
        is_coded = hasattr(kind, "index_type")
        array = array.cast(kind.value_type).dictionary_encode() if is_coded else array
        array = array.cast(kind)
        array.validate(full=True)
        cells = pd.Series(pd.arrays.ArrowExtensionArray(array))
    elif isinstance(dtype, pd.PeriodDtype):
        cells = pd.Series(
            pd.PeriodIndex.from_ordinals(array.to_numpy(), freq=dtype.freq), copy=True
        )
    elif isinstance(dtype, pd.DatetimeTZDtype):
        moments = pd.Series(array.to_numpy().view(f"M8[{dtype.unit}]"), copy=True)
        cells = moments.dt.tz_localize("UTC").dt.tz_convert(dtype.tz)
    elif dtype.kind in "mM":
        cells = pd.Series(array.to_numpy().view(dtype), copy=True)
    elif isinstance(dtype, np.dtype | pd.SparseDtype):
        return pd.Series(array.to_numpy(zero_copy_only=False), dtype=dtype, copy=True)
    else:
        return pd.Series(dtype.__from_arrow__(array), copy=True)
    if (dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype)) and cells.notna().any():
        to_cells(pd.Series([cells.min(), cells.max()], dtype=dtype))  # Checks that they can print.
    return cells


def _json_sizes(labels: Any) -> Any:
    """Return roughly what each label costs as JSON. A tuple is built anew for each row."""
    import numpy as np

    if labels.dtype == "str" or labels.dtype == "string":
        return labels.str.len().to_numpy(int)
    if labels.dtype.kind in "biufmM":
        return np.zeros(len(labels), int)
    return [len(str(one)) * (16 if isinstance(one, tuple | frozenset) else 1) for one in labels]


def _bytes_to_hash(array: Any) -> list[Any]:
    """Return an array's bytes, without the arbitrary ones that pad it or lie under its gaps."""
    import numpy as np
    import pyarrow as pa

    gaps = np.packbits(array.is_null().to_numpy(zero_copy_only=False))
    filled = array.drop_null()
    if not len(filled) or array.type == pa.bool_():
        return [gaps, filled.to_numpy(zero_copy_only=False).astype(bool)]
    if array.type not in (pa.large_string(), pa.large_binary()):
        values = filled.buffers()[1][: len(filled) * array.type.byte_width]
        if pa.types.is_floating(array.type):  # NaN has many forms, and zero has two.
            floats = filled.to_numpy()
            values = np.where(np.isnan(floats), np.nan, floats) + 0
        return [gaps, values]
    ends = np.frombuffer(filled.buffers()[1], np.int64, len(filled) + 1)
    return [gaps, np.diff(ends), filled.buffers()[2][ends[0] : ends[-1]]]
