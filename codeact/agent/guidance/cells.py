"""Writes the cell that runs a query, and gives its result as a value, a chart or a file."""

from sqlglot import exp

from codeact.agent.formats.query import call_of
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import aggregates_in, parsed
from codeact.core.text import words

_NUMBERED = "numbered = df.assign(rowid=np.arange(1, len(df) + 1))"
_OVER_TIME = "line|trend|over time|daily|weekly|monthly|(by|per) (day|week|month|year)"


def cell_for(query: str, asked: Question, has_rowid: bool) -> str:
    """Return the cell. `has_rowid` says that the table has a column of that name already."""
    lines, tree, kind = [], parsed(query), asked.kind
    if tree and not has_rowid and any(c.name.lower() == "rowid" for c in tree.find_all(exp.Column)):
        for table in [table for table in tree.find_all(exp.Table) if table.name == "df"]:
            table.replace(exp.alias_(exp.table_("numbered"), table.alias_or_name, table=True))
        lines, query = [_NUMBERED], tree.sql("duckdb")
    if tree and _name_figures(tree):
        query = tree.sql("duckdb")
    call, is_one_column = call_of(query), tree and len(tree.selects) == 1 and not tree.is_star
    if kind == "chart":
        lines += [f"shown = {call}", _drawing(asked, tree), "final_answer(shown)"]
    elif kind == "file":
        is_workbook = asked.says("excel|xlsx|spreadsheet|workbook")
        how, path = ("excel", "out/result.xlsx") if is_workbook else ("csv", "out/result.csv")
        lines += [f'{call}.to_{how}("{path}", index=False)', f'final_answer("{path}")']
    elif not is_one_column:
        lines.append(f"final_answer({call})")
    elif kind == "list" and not (isinstance(tree, exp.Select) and _is_one_row(tree)):
        lines.append(f"final_answer({call}.iloc[:, 0].tolist())")
    else:
        lines.append(f"final_answer({call}.squeeze())")
    return "\n".join(lines)


def _name_figures(tree: exp.Query) -> bool:
    """Name a table's calculated columns, which would be `count_star()`. Returns whether any was."""
    taken = {name.name.lower() for name in tree.find_all(exp.Identifier)}
    calls = [part for part in tree.selects if isinstance(part, exp.AggFunc | exp.Anonymous)]
    names = [" ".join(words(call.sql("duckdb"))) for call in calls]
    if len(tree.selects) < 2 or not calls or taken & {*names}:
        return False
    for call, name in zip(calls, names, strict=True):
        call.replace(exp.alias_(call.copy(), name, quoted=True))
    return True


def _is_one_row(select: exp.Select) -> bool:
    is_plain = not any(select.args.get(part) for part in ("group", "having", "offset"))
    return is_plain and bool(aggregates_in(select.expressions[0], select))


def _drawing(asked: Question, tree: exp.Query | None) -> str:
    first, second = "shown.columns[0]", "shown.columns[1]"
    parts = tree.selects if tree and not tree.is_star else []
    is_line = asked.says(_OVER_TIME) and not asked.says("bars?")
    if len(parts) == 1:
        return "shown.plot.hist()"
    if len(parts) == 3 and parts[2].find(exp.AggFunc) and not parts[1].find(exp.AggFunc):
        wide = f"shown.pivot(index={first}, columns={second}, values=shown.columns[2])"
        return f"{wide}.plot.{'line' if is_line else 'bar'}()"
    if asked.says("scatter|against|versus|vs"):
        return f"shown.plot.scatter(x={first}, y={second})"
    if asked.says("pie"):
        return f"shown.set_index({first})[{second}].plot.pie()"
    return f"shown.plot.{'line' if is_line else 'bar'}(x={first})"
