"""Finds the numbers in a column that was kept as text. As text, "9 km" is more than "10 km"."""

import re

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from codeact.agent.guidance.mentions import MAX_VALUES
from codeact.core.table.facts import is_text

_NUMBER = r"-?\d[\d,]*(?:\.\d+)?"
_WITH_UNIT = re.compile(
    r"([$€£#]?)-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:st|nd|rd|th|\s?([^\W\d][\w/]*|%))?"
    r"(?:\s*[(\[*†].*)?",
    re.DOTALL,
)


def are_numbers(cells: pa.ChunkedArray) -> bool:
    """Whether most texts are a number, in one unit and with any remark, and the rest hold none."""
    if not is_text(cells.type):
        return False
    texts = pc.unique(cells).drop_null()[:MAX_VALUES].to_pylist()
    found = [_WITH_UNIT.fullmatch(text) for text in texts if re.search(r"\d", text)]
    units = {one.groups("") if one else None for one in found} - {("", "")}
    return 2 * len(found) > len(texts) and None not in units and len(units) <= 1


def number_in(column: exp.Column) -> exp.Expr:
    digits = exp.func(
        "regexp_extract", column.copy(), exp.Literal.string(_NUMBER), dialect="duckdb"
    )
    plain = exp.func("replace", digits, exp.Literal.string(","), exp.Literal.string(""))
    return exp.TryCast(this=plain, to=exp.DataType.build("double"))
