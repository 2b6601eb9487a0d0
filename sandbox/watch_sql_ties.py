"""Reports a tie for first place in a SQL ranking."""

from typing import Any

import pandas as pd
from findings import MAX_VALUES, report, text, texts
from sql_scope import Scope
from sqlglot import exp

MAX_FIELDS = 20
_SCORE = "codeact_score"


def check_tie(scope: Scope, result: pd.DataFrame | None) -> None:
    """Check a SELECT that is sorted by one key. A second key breaks ties on purpose."""
    select = scope.select
    order, limit = select.args.get("order"), select.args.get("limit")
    if not order or len(order.expressions) != 1 or select.args.get("offset"):
        return
    key = order.expressions[0].this
    at = _position(select, key)
    if limit and _count(limit) == "1" and not _has_ties(limit):
        wider = select.limit(MAX_VALUES)
        wider.set("with_", None)
        if at is None:
            wider = wider.select(exp.alias_(key.copy(), _SCORE))
        _report("tie", scope.ask(scope.sql(wider)), -1 if at is None else at)
    elif result is not None and at is not None:
        _report("tie_first", result, at)
    elif result is not None and isinstance(key, exp.Column) and key.name in result:
        _report("tie_first", result, [*result.columns].index(key.name))


def _count(limit: Any) -> str:
    count = limit.args.get("count") if isinstance(limit, exp.Fetch) else limit.expression
    return str(count.name) if count else "1"


def _has_ties(limit: Any) -> bool:
    options = limit.args.get("limit_options")
    return bool(options and options.args.get("with_ties"))


def _position(select: Any, key: Any) -> int | None:
    """Return the position in the result of the column that is sorted by, if it is there."""
    if key.is_int:
        return int(key.name) - 1
    columns = select.expressions
    is_name = isinstance(key, exp.Column) and not key.table
    for at, column in enumerate(columns):
        if column.unalias() == key or (is_name and column.output_name.lower() == key.name.lower()):
            if not any(earlier.is_star for earlier in columns[:at]):
                return at
            return None if any(later.is_star for later in columns[at:]) else at - len(columns)
    return None


def _report(kind: str, ranking: pd.DataFrame, at: int) -> None:
    scores = ranking.iloc[:, at]
    # Rows of one day, or of one name, are in no contest.
    if len(scores) < 2 or pd.isna(scores.iloc[0]) or not pd.api.types.is_number(scores.iloc[0]):
        return
    best: Any = scores.tolist()[0]
    tied = ranking[[not pd.isna(one) and abs(one - best) * 10**12 <= abs(best) for one in scores]]
    others = [column for name, column in tied.items() if name != scores.name][:MAX_FIELDS]
    fields = {text(one.name): texts(dict.fromkeys(map(text, one.dropna()))) for one in others}
    if labels := next((values for values in fields.values() if len(values) > 1), None):
        about = {"rows": len(tied), "value": text(best), "fields": {"": labels, **fields}}
        report(kind, None, about.copy)
