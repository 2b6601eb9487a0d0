"""The tools of JSON, XML and text plans.

The host reads their signatures and docstrings for the prompt, and copies their source into exports,
so this file stands alone.
"""

import difflib
import operator
import re
from typing import Any, Literal

import pandas as pd

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_CLOCK = re.compile(r"(?i)(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?")


# Under --private the model learns an error's class alone, so each names a cause.
class UnknownColumn(Exception):
    pass


class WrongType(Exception):
    pass


def get_column_max(table: pd.DataFrame, column: str) -> Any:
    """the largest value"""
    cells = _column(table, column)
    return _taken_from(cells, [cells.dropna().max()])[0]


def get_column_min(table: pd.DataFrame, column: str) -> Any:
    """the smallest value"""
    cells = _column(table, column)
    return _taken_from(cells, [cells.dropna().min()])[0]


def get_column_mean(table: pd.DataFrame, column: str) -> Any:
    """the average"""
    return _numbers(table, column).mean()


def get_column_median(table: pd.DataFrame, column: str) -> Any:
    """the median"""
    return _numbers(table, column).median()


def filter_rows(
    table: pd.DataFrame,
    column: str,
    op: Literal["==", "!=", ">", ">=", "<", "<=", "between", "in", "contains"],
    value: Any,
) -> Any:
    """a table of the matching rows; between and in take a list; a date is like 2020-12-31, or 2020-12 for a whole month; null is a missing value"""  # noqa: E501
    return _rows_of(table, _table(table)[_matching(_column(table, column), op, value)])


def _matching(cells: Any, op: str, value: Any) -> Any:
    """Whether each cell passes the filter."""
    if op == "contains":
        text = cells.astype("str").where(cells.notna()).rename(cells.name)
        if cells.dtype.kind == "f":  # One missing value makes every 2 a 2.0.
            text = text.str.removesuffix(".0")
        return text.str.contains(str(_single(value)), case=False, regex=False, na=False)
    if op not in ("between", "in"):
        return _compared(cells, op, _single(value))
    values = list(value) if isinstance(value, list) else [value]
    if isinstance(value, str) and value not in set(cells):
        values = [part.strip() for part in value.split(",")]
    if op == "between":
        if len(values) != 2:
            raise WrongType("between takes a list of two values, the lowest and the highest")
        return _compared(cells, ">=", values[0]) & _compared(cells, "<=", values[1])
    if cells.dtype.kind != "M" and not _holds_times(cells):
        wanted = [_like(cells, _single(one)) for one in values]
        found = cells.isin(wanted)
        return found | cells.isna() if any(map(pd.isna, wanted)) else found
    kept = pd.Series(False, cells.index)
    for one in values:
        kept |= _compared(cells, "==", one)
    return kept


def sum_rows(table: pd.DataFrame, column: str) -> Any:
    """the total"""
    cells = _numbers(table, column)
    # The total of no rows is 0, but that of rows with only missing values is unknown.
    return cells.sum(min_count=min(len(cells), 1))


def get_unique_entries(table: pd.DataFrame, column: str) -> Any:
    """a list of the different values"""
    cells = _column(table, column)
    return _taken_from(cells, list(cells.dropna().drop_duplicates()))


def get_column(table: pd.DataFrame, column: str) -> Any:
    """a list of all values, in order"""
    cells = _column(table, column)
    return _taken_from(cells, list(cells))


def count_rows(table: pd.DataFrame) -> Any:
    """how many rows a table has, or items a list"""
    return len(table if isinstance(table, list) else _table(table))


def sort_rows(table: pd.DataFrame, column: str, descending: bool = False) -> Any:
    """the sorted table"""
    cells = _column(table, column)
    return _table(table).sort_values(
        column, ascending=not descending, kind="stable", key=lambda _: cells
    )


def first_rows(table: pd.DataFrame, count: int) -> Any:
    """a table of the first rows"""
    if isinstance(table, list):
        return table[: _count(count)]
    return _rows_of(table, _table(table).head(_count(count)))


def last_rows(table: pd.DataFrame, count: int) -> Any:
    """a table of the last rows"""
    if isinstance(table, list):
        return table[-_count(count) :]
    return _rows_of(table, _table(table).tail(_count(count)))


def group_rows(
    table: pd.DataFrame,
    by: str | list[str],
    aggregate: Literal["count", "sum", "mean", "median", "min", "max", "distinct"],
    column: str | None = None,
) -> Any:
    """a table with a row for each group of by, a column or a list; its result is in a column named
    as the aggregate"""
    keys = [_column(table, name) for name in (by if isinstance(by, list) else [by])]
    if column is None and aggregate != "count":
        raise WrongType(f"the aggregate {aggregate} needs a column")
    read = _numbers if aggregate in ("sum", "mean", "median") else _column
    cells = keys[0] if column is None else read(table, column)
    if aggregate == "sum":
        result = cells.groupby(keys).sum(min_count=1)
    else:
        result = cells.groupby(keys).agg("nunique" if aggregate == "distinct" else aggregate)
    name = _free(aggregate, [key.name for key in keys])
    return _rows_of(cells.to_frame(name), result.rename(name).reset_index())


def add_date_part(
    table: pd.DataFrame,
    column: str,
    part: Literal["year", "quarter", "month", "week", "day", "weekday", "hour"],
) -> Any:
    """the table with one more column, named as the part"""
    cells = _column(table, column)
    if cells.dtype.kind != "M":
        raise WrongType(f"the column {column!r} holds no dates")
    local = cells.dt.tz_localize(None).dt
    parts = {
        "year": lambda: local.year,
        "quarter": lambda: local.to_period("Q").dt.strftime("%Y-Q%q"),
        "month": lambda: local.strftime("%Y-%m"),
        "week": lambda: local.to_period("W").dt.start_time,
        "day": local.normalize,
        "weekday": local.day_name,
        "hour": lambda: local.hour,
    }
    return _with_column(table, part, parts[part]())


def add_column(
    table: pd.DataFrame, name: str, left: Any, op: Literal["+", "-", "*", "/"], right: Any
) -> Any:
    """the table with one more column; left and right are each a column or a number"""

    def side(given: Any) -> Any:
        is_name = isinstance(given, str) and not re.fullmatch(r"-?[\d.]+", given)
        return _column(table, given) if is_name or given in list(table) else _number(given)

    return _with_column(table, name, _worked(side(left), op, side(right)))


def join_tables(
    left: pd.DataFrame, right: pd.DataFrame, on: str, right_on: str | None = None
) -> Any:
    """left's rows, with the columns of the matching rows of right; a repeated name gains _right"""
    right_on = right_on or on
    keys, right_keys = _column(left, on), _column(right, right_on)
    # To pandas, one missing key matches another.
    left, right = _table(left), _table(right).dropna(subset=right_keys.name)
    if len({_held(one) for one in (keys, right_keys) if one.notna().any()}) > 1:
        raise WrongType(
            f"the keys cannot match: left's {keys.name!r} holds {_held(keys)}, "
            f"and right's {right_keys.name!r} holds {_held(right_keys)}"
        )
    suffix, taken = "_right", {*left.columns, *right.columns}
    while any(f"{name}{suffix}" in taken for name in right.columns if name in left.columns):
        suffix += "_2"
    joined = left.merge(right, "left", left_on=on, right_on=right_on, suffixes=("", suffix))
    return _rows_of(left, joined)


def calculate(
    left: int | float,
    op: Literal["+", "-", "*", "/", "==", "!=", ">", ">=", "<", "<="],
    right: int | float,
) -> Any:
    """arithmetic on two numbers, or whether a comparison holds"""
    sides = [_single(left), _single(right)]
    if op in _COMPARISONS:
        if any(map(pd.isna, sides)):
            raise WrongType("one side is a missing value, which cannot be compared")
        return bool(_COMPARISONS[op](*sides))
    if op == "/" and sides[1] == 0:
        raise ZeroDivisionError("right is zero")
    return _worked(sides[0], op, sides[1])


def preview(result: Any, rows: int = 20, width: int | None = 80) -> str:
    """A step's result, for the model. Of more than `rows` rows, only a few are shown."""
    if getattr(result, "ndim", 0) == 1 and not isinstance(result, pd.Series):
        result = result.tolist()
    if isinstance(result, pd.Series) or (
        isinstance(result, pd.DataFrame)
        and (any(result.index.names) or not pd.api.types.is_integer_dtype(result.index))
    ):
        result = result.reset_index(allow_duplicates=True)
    if isinstance(result, pd.DataFrame):
        size = f"a table of {len(result)} row{'' if len(result) == 1 else 's'}"
        shown = result if len(result) <= rows else result.head(min(rows, 3))
        if not len(shown):
            return size
        which = "" if len(shown) == len(result) else ", which begins"
        return f"{size}{which}:\n{shown.to_string(index=False, max_cols=40, max_colwidth=width)}"
    if isinstance(result, list):
        size = f"a list of {len(result)} item{'' if len(result) == 1 else 's'}"
        items = [_shown(item) for item in result[: 5 if result[max(rows, 5) :] else None]]
        which = "" if len(items) == len(result) else ", which begins"
        return f"{size}{which}: {', '.join(items)}" if items else size
    return _shown(result)


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return repr(value)
    return f"{value:.12g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


def _table(given: Any) -> Any:
    if isinstance(given, pd.Series):
        return given.reset_index()
    if isinstance(given, list) and given and all(isinstance(row, dict) for row in given):
        return pd.DataFrame(given)
    if not isinstance(given, pd.DataFrame):
        kind = "a list" if isinstance(given, list) else "a single value"
        raise WrongType(f"a table is needed, and that step's result is {kind}")
    return given


def _column(table: Any, name: Any) -> Any:
    table, name = _table(table), _single(name)
    if name not in table.columns:
        names = [str(known) for known in table.columns]
        near = names if len(names) <= 15 else difflib.get_close_matches(str(name), names, 8, 0)
        raise UnknownColumn(
            f"the table has no column {name!r}. It has {', '.join(map(repr, near))}"
            + (" and more" if len(near) < len(names) else "")
        )
    cells = table[name]
    if _holds_times(cells):
        times = sorted(cells.dropna().unique(), key=_seconds)
        return cells.astype("str").astype(pd.CategoricalDtype(times, ordered=True))
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return cells
    # Only a scale, such as low < mid < high, keeps its own order.
    is_scale = cells.cat.ordered and cells.cat.categories.inferred_type == "string"
    return cells if is_scale else pd.Series(cells.to_numpy(), cells.index, name=name)


def _with_column(table: Any, name: str, cells: Any) -> Any:
    if name in _table(table).columns:
        print(f"The new column replaces the table's own column {name!r}.")
    return _table(table).assign(**{name: cells})


def _holds_moments(cells: Any) -> bool:
    """Whether a column holds dates with times of day, and not whole days."""
    if cells.dtype.kind != "M":
        return False
    local = cells.dropna().dt.tz_localize(None)
    return cells.name in cells.attrs.get("moments", ()) or (local != local.dt.normalize()).any()


def _rows_of(table: Any, rows: Any) -> Any:
    """The rows, marked so that a column of moments stays one if only its midnights are left."""
    for name, cells in _table(table).items():
        has_dates = cells.dtype.kind == "M" and name in rows and rows[name].dtype.kind == "M"
        if has_dates and not _holds_moments(rows[name]) and _holds_moments(cells):
            rows.attrs = {"moments": [*rows.attrs.get("moments", ()), name]}
    return rows


def _taken_from(cells: Any, values: list[Any]) -> list[Any]:
    """The values, each marked as a moment if its column holds moments."""
    if _holds_moments(cells):
        for value in values:
            if isinstance(value, pd.Timestamp):
                value.is_moment = True  # type: ignore[attr-defined]
    return values


def _is_text(cells: Any) -> bool:
    """Whether a column holds text, which pandas 2 keeps as objects."""
    return isinstance(cells.dtype, pd.StringDtype) or pd.api.types.infer_dtype(cells) == "string"


def _holds_times(cells: Any) -> bool:
    """Whether a column holds times of day as text. Sorted as text, 9:15 would come after 17:45."""
    if not (_is_text(cells) or isinstance(cells.dtype, pd.CategoricalDtype)):
        return False
    known = cells.notna()
    if not known.any() or not _CLOCK.fullmatch(str(cells.iloc[known.argmax()])):
        return False
    return all(_CLOCK.fullmatch(str(one)) for one in cells.dropna().unique())


def _seconds(time: Any) -> float:
    if not (found := _CLOCK.fullmatch(str(time))):
        raise WrongType(f"the column holds times: write {time!r} like 9:00")
    hours, minutes, seconds, half = found.groups()
    hour = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
    return hour * 3600 + int(minutes) * 60 + float(seconds or 0)


def _held(cells: Any) -> str:
    if cells.dtype.kind in "iufbm" or pd.api.types.infer_dtype(cells) in ("decimal", "boolean"):
        return "numbers"
    return "dates" if cells.dtype.kind == "M" else "text"


def _numbers(table: Any, name: str) -> Any:
    cells = _column(table, name)
    if _held(cells) != "numbers":
        raise WrongType(f"the column {name!r} holds {_held(cells)}, and numbers are needed")
    return cells


def _single(value: Any) -> Any:
    """Return a single value. A list or a table that holds one value stands for that value."""
    if isinstance(value, pd.DataFrame | pd.Series) and value.size == 1:
        cells = value.iloc[:, 0] if isinstance(value, pd.DataFrame) else value
        return _taken_from(cells, [value.squeeze()])[0]
    if isinstance(value, list) and len(value) == 1:
        return _single(value[0])
    if isinstance(value, list | dict | pd.DataFrame | pd.Series):
        kind = "a list" if isinstance(value, list) else "a table"
        raise WrongType(f"a single value is needed, and this is {kind} of {len(value)}")
    return value


def _number(value: Any) -> Any:
    value = _single(value)
    if not isinstance(value, str):
        return value
    # "1,5" is left alone: it may be one and a half, or two numbers.
    plain = value.replace(",", "") if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", value) else value
    try:
        return pd.to_numeric(plain or "empty")
    except ValueError:
        raise WrongType(f"a number is needed, and {value!r} is none") from None


def _count(value: Any) -> int:
    count = _number(value)
    if not re.fullmatch(r"[1-9]\d*(\.0)?", str(count)):
        raise WrongType("count must be a whole number, from 1")
    return int(count)


def _free(name: str, taken: list[Any]) -> str:
    return _free(f"{name}_2", taken) if name in taken else name


def _worked(left: Any, op: str, right: Any) -> Any:
    """Return the result of arithmetic. One date less another is a number of days."""
    for side in (left, right):
        if isinstance(side, str) or (isinstance(side, pd.Series) and _is_text(side)):
            raise WrongType("arithmetic needs numbers, and one side is text")
    try:
        result = _ARITHMETIC[op](_widened(left), _widened(right))
    except TypeError:
        raise WrongType("arithmetic needs two numbers, or two dates to subtract") from None
    is_span = isinstance(result, pd.Timedelta) or pd.api.types.is_timedelta64_dtype(result)
    return result / pd.Timedelta(days=1) if is_span else result


def _widened(side: Any) -> Any:
    """Return integers and booleans as 64-bit integers, so that their sums do not wrap around."""
    dtype = getattr(side, "dtype", None)
    if dtype is None or dtype.kind not in "iub" or dtype.itemsize == 8:
        return side
    return side.astype("Int64") if isinstance(side, pd.Series) else int(side)


def _like(cells: Any, value: Any) -> Any:
    """Return a value in the column's own type: XML and text plans cannot tell 7 from "7"."""
    if value is None or cells.dtype.kind == "M":
        return value
    if cells.dtype.kind == "b" or pd.api.types.infer_dtype(cells) == "boolean":
        truths = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
        return truths.get(str(value).lower(), value)
    if cells.dtype.kind in "iuf":
        number = _number(value)
        return cells.dtype.type(number) if cells.dtype == "float32" else number
    held = pd.api.types.infer_dtype(cells)
    if held == "time" and re.fullmatch(r"([01]?\d|2[0-3])(:[0-5]\d){1,2}", str(value)):
        return pd.Timestamp(f"2000-01-01 {value}").time()
    if held not in ("string", "categorical") or isinstance(value, str):
        return value
    spellings = [str(value), str(value).lower(), str(value).upper()]
    return next((one for one in spellings if one in set(cells)), spellings[0])


def _compared(cells: Any, op: str, value: Any) -> Any:
    if value is None:
        if op not in ("==", "!="):
            raise WrongType("a missing value can only be compared with == or !=")
        return cells.isna() if op == "==" else cells.notna()
    value = _like(cells, value)
    if cells.dtype.kind == "M":
        if not isinstance(value, pd.Timestamp):
            cells, value = _as_precise(cells, str(value))
        elif value == value.normalize() and not getattr(value, "is_moment", False):
            cells, value = _as_precise(cells, str(value.date()))
    elif _holds_times(cells):
        cells, value = cells.map(_seconds, na_action="ignore").astype(float), _seconds(value)
    elif op not in ("==", "!=") and _is_text(cells):
        cells, value = _as_ranked(cells, value)
    return _COMPARISONS[op](cells, value).fillna(op == "!=").astype(bool)


def _as_ranked(cells: Any, value: Any) -> tuple[Any, Any]:
    """Return both sides as numbers if the value is one: as text, "10001" is less than "9999"."""
    if not re.fullmatch(r"-?\d+(\.\d+)?", str(value)):
        return cells, value
    try:
        return pd.to_numeric(cells, dtype_backend="numpy_nullable"), _number(value)
    except ValueError:
        raise WrongType(
            f"the column {cells.name!r} holds text such as {cells.dropna().iloc[0]!r}, "
            f"which is not more or less than the number {value}"
        ) from None


def _as_precise(cells: Any, text: str) -> tuple[Any, Any]:
    """Return both sides as precise as the text, so that a day or month is compared as a whole."""
    if not re.match(r"\d{4}(?!\d)|(\d\d? )?[A-Za-z]+\.? (\d\d?,? )?\d{4}$", text):
        raise WrongType(f"the column {cells.name!r} holds dates: write {text!r} like 2020-12-31")
    try:
        if ":" in text:
            moment = pd.Timestamp(text)
            return cells, moment if moment.tz else moment.tz_localize(cells.dt.tz)
        period = pd.Period(text)
    except ValueError:
        raise WrongType(f"{text!r} is no date: write it like 2020-12-31") from None
    return cells.dt.tz_localize(None).dt.to_period(period.freq), period
