"""The rows behind a figure from a database, which a trail names only by a query."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from codeact.agent.conversation import Conversation
from codeact.core.errors import InputError, one_line
from codeact.core.table.record import Table
from codeact.core.trails import TableRows
from codeact.core.values import to_python
from codeact.core.values.large import MAX_ROWS
from codeact.core.values.wire import Frame
from codeact.tables import distinct_names

_LIMITED = re.compile(r"(?i)\b(LIMIT|OFFSET) \d+$")


async def queried_table(conversation: Conversation, rows: TableRows) -> Table:
    """Return the query's first rows. The sandbox wrote it, so it runs there like any other."""
    query = str(rows.query)
    query = query if _LIMITED.search(query) else f"{query} LIMIT {MAX_ROWS}"
    code, state = f"final_answer(pd.DataFrame(sql({query!r})).head({MAX_ROWS}))", conversation.state
    async with conversation.turn():
        branch = await state.start_kernel(lambda _: None)
        result = await branch.kernel.probe(code, state.briefing.tools_for(code))
    if not (result.ending and isinstance(result.ending.value, Frame)):
        cause = one_line(str(result.error).splitlines()[-1])
        raise InputError(f"The rows cannot be fetched ({cause}).")
    frame = to_python(result.ending.value)
    columns = [_array(column) for _, column in frame.items()]
    data = pa.table(columns, names=distinct_names(map(str, frame.columns)))
    origin = replace(rows.table.origin, lines=None)
    return Table(rows.table.name, data, origin, length=max(rows.count or 0, len(data)))


def _array(column: "pd.Series[Any]") -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # SQLite lets a column hold values of any type.
        return pa.array(column.astype("string"))
