"""A column of periods, such as months.

pandas' own Arrow type holds them as counts, which the model would be shown, and which a kernel that
has not imported that type takes for plain numbers. This one holds them as they are written.
"""

from typing import Any, Self

import numpy as np
import pyarrow as pa

from codeact.core.table.facts import TEXT


class Periods(pa.ExtensionType):  # type: ignore[misc]
    def __init__(self, dtype: str) -> None:
        """`dtype` is pandas' name for the type, such as `period[M]`."""
        self._dtype = dtype
        super().__init__(TEXT, "codeact.periods")

    def __str__(self) -> str:
        return self._dtype

    def __arrow_ext_serialize__(self) -> bytes:
        return self._dtype.encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, _: pa.DataType, serialized: bytes) -> Self:
        return cls(serialized.decode())


def written(periods: Any) -> pa.ChunkedArray:
    """Convert a pandas array of periods to an Arrow column of their texts."""
    codes, distinct = periods.factorize()
    texts = pa.array([*map(str, distinct)], TEXT).take(pa.array(codes, mask=codes < 0))
    return pa.chunked_array([Periods(str(periods.dtype)).wrap_array(texts)])


def counted(column: pa.ChunkedArray) -> pa.Array:
    """Convert a column of periods to the ordinals that pandas expects for their dtype."""
    import pandas as pd

    coded = column.cast(TEXT).combine_chunks().dictionary_encode()
    distinct: Any = pd.array(coded.dictionary.to_pylist(), str(column.type))
    return pa.array(np.asarray(distinct.asi8)).take(coded.indices)
