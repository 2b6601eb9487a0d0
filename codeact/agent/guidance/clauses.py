"""Mends the clauses of a SELECT that DuckDB would refuse, or that cannot mean what they say."""

from sqlglot import exp

from codeact.agent.guidance import named_rows
from codeact.agent.guidance.kinds import MOST
from codeact.agent.guidance.mentions import plain_words
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import aggregates_in, conditions_of


def lift_extremes(select: exp.Select, asked: Question) -> None:
    """Turn `WHERE x = MAX(x)` into a subquery over the rows that the other conditions keep."""
    source, tests = select.args.get("from_"), conditions_of(select)
    if not source or select.args.get("joins") or asked.says("overall|all"):
        return
    others = [test.copy() for test in tests if not aggregates_in(test, select)]
    for call in [call for test in tests for call in aggregates_in(test, select)]:
        if isinstance(call, exp.Min | exp.Max):
            inner = exp.select(call.copy()).from_(source.this.copy()).where(*others)
            call.replace(inner.subquery())


def go_to_related(select: exp.Select, asked: Question) -> None:
    """Filter to the row after a named one, or to those like it, and not to the named row."""
    rows = None if select.parent or select.args.get("joins") else named_rows.related(asked)
    if not rows or any(part.find(exp.Select) for part in select.expressions):
        return

    for test in conditions_of(select):
        if not isinstance(test, exp.EQ | exp.ILike | exp.GT | exp.LT):
            continue
        said = {*plain_words(test.expression.name)} if test.expression.is_string else set()
        is_named = said and said <= {*plain_words(rows.start.values[0])}
        if is_named and test.this.name.lower() == rows.start.column.lower():
            test.replace(exp.condition(rows.condition, dialect="duckdb"))
            select.set("offset", None)


def group(select: exp.Select, asked: Question) -> None:
    """Group what is ranked by an aggregate, and leave a single row of aggregates unsorted."""
    if select.args.get("group") or select.is_star:
        return
    plain = [part.unalias() for part in select.expressions if not aggregates_in(part, select)]
    order, limit = select.args.get("order"), select.args.get("limit")
    ranking = [part for part in (order, select.args.get("having")) if part]
    if plain and any(aggregates_in(part, select) for part in ranking):
        select.group_by(*(part.copy() for part in plain), copy=False)
    elif not plain and order and (not limit or limit.text("expression") == "1"):
        # A ranking by another column, or by a count, shows that the aggregate is the slip.
        summed = {c.name for part in select.expressions for c in part.find_all(exp.Column)}
        if all(key.this.name in {*summed, "rowid"} for key in order.expressions):
            select.set("order", None)


def count_rows(select: exp.Select, asked: Question) -> None:
    """Count rows, where a count of a column's distinct values is filtered to one of them."""
    equalities = (test for test in conditions_of(select) if isinstance(test, exp.EQ))
    fixed = [test.this.name for test in equalities if test.expression.is_string]
    for call in [] if select.args.get("group") else aggregates_in(select, select):
        match call:
            case exp.Count(this=exp.Distinct(expressions=[exp.Column(name=name)])) if name in fixed:
                call.set("this", exp.Star())


def count_cases(select: exp.Select, asked: Question) -> None:
    """Count the rows where a condition holds. COUNT would take a false or a 0 for a row too."""
    for call in aggregates_in(select, select):
        counted = call.this.expressions[:1] if isinstance(call.this, exp.Distinct) else [call.this]
        match counted if isinstance(call, exp.Count) else []:
            case [exp.Predicate() | exp.And() | exp.Or() as test]:
                call.set("this", exp.case().when(test, "1"))
            case [exp.Case() as flag] if [one.text("true") for one in flag.args["ifs"]] == ["1"]:
                if flag.text("default") in ("", "0"):
                    flag.set("default", None)
                    call.set("this", flag)


def name_groups(select: exp.Select, asked: Question) -> None:
    """Select the group, where the question asks which one and the query gives only its figure."""
    keys = select.args["group"].expressions if select.args.get("group") else []
    order = select.args["order"].expressions if select.args.get("order") else []
    if asked.kind != "name" or select.parent or any(one.is_int for one in keys):
        return
    if all(aggregates_in(part, select) for part in select.expressions):
        for key in (key for key in order if key.this.is_int):
            key.set("this", exp.Literal.number(int(key.this.name) + len(keys)))
        select.set("expressions", [*(key.copy() for key in keys), *select.expressions])


def take_first(select: exp.Select, asked: Question) -> None:
    """Keep the first rows of a ranking, where the question asks which are the most."""
    is_open = select.args.get("order") and not select.find(exp.Limit) and not select.parent
    if not is_open or asked.says("each|per|every|and|at (?:least|most)"):
        return
    is_for_one = asked.says(
        rf"^(?:which|what) \w*[^s ] (?:does|do|did|has|is|was|had) .*(?:{MOST})"
        r"|^what (?:is|was|s) the (?:most|least)"
    )
    if asked.count and asked.says(rf"top|first|last|{MOST}"):
        select.limit(asked.count, copy=False)
    elif asked.kind == "choice" or (is_for_one and not asked.says("by")):
        select.limit(1, copy=False)


def limit_to_whole(select: exp.Select, asked: Question) -> None:
    """Keep to the poetry, in an average that is to give "the percentage of poetry that ..."."""
    whole, calls = named_rows.whole_of_share(asked), aggregates_in(select, select)
    if not whole or select.parent or any(map(select.args.get, ("where", "group", "joins"))):
        return
    used = {column.name.lower() for column in select.find_all(exp.Column)}
    if len(calls) == 1 and isinstance(calls[0], exp.Avg) and used - {whole.column.lower()}:
        select.where(exp.column(whole.column, quoted=True).eq(whole.values[0]), copy=False)


def name_truths(select: exp.Select, asked: Question) -> None:
    """Turn the 1 and 0 of a CASE into TRUE and FALSE, where the question asks for a yes or a no."""
    case = select.expressions[0].unalias() if select.expressions else None
    if asked.kind != "yes or no" or select.parent or not isinstance(case, exp.Case):
        return
    otherwise = case.args.get("default") or exp.null()
    outcomes = [*(one.args["true"] for one in case.args["ifs"]), otherwise]
    if all(one.is_int and one.name in ("0", "1") for one in outcomes):
        for one in outcomes:
            one.replace(exp.Boolean(this=one.name == "1"))


def join_truths(select: exp.Select, asked: Question) -> None:
    """Turn a truth for each row or group into one, where the question is about any or all."""
    if select.parent or len(select.expressions) != 1 or select.args.get("limit"):
        return
    test = select.expressions[0].unalias()
    if not (isinstance(test, exp.Case) and isinstance(test.args.get("default"), exp.Boolean)):
        return
    is_grouped = select.args.get("group") or test.find(exp.Window)
    has_own_columns = any(column.parent_select is select for column in test.find_all(exp.Column))
    if not is_grouped and (aggregates_in(test, select) or not has_own_columns):
        return
    is_about_all = bool(asked.says("(?<!at )all|every|always"))
    if is_about_all == bool(asked.says("any|ever|there|at all")):
        return
    if is_grouped:
        inner = select.select(exp.alias_(test.copy(), "holds"), append=False)
        select.args.clear()
        select.from_(inner.subquery(), copy=False)
        test = exp.column("holds")
    joined = exp.Anonymous(this="bool_and" if is_about_all else "bool_or", expressions=[test])
    select.set("expressions", [joined if is_about_all else exp.func("coalesce", joined, "FALSE")])
    select.set("order", None)


MENDS = {
    "a subquery for an extreme": lift_extremes,
    "the rows beside the named one": go_to_related,
    "the grouping": group,
    "a count of rows": count_rows,
    "a count of cases": count_cases,
    "the group's name": name_groups,
    "the first rows": take_first,
    "the whole of a share": limit_to_whole,
    "a truth for a number": name_truths,
    "one truth for all rows": join_truths,
}
