"""Holds a query and its result against the question."""

import re
from collections.abc import Iterator

from sqlglot import exp

from codeact.agent.guidance import named_rows
from codeact.agent.guidance.mentions import plain_words
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import conditions_of
from codeact.core.text import quoted, words
from codeact.core.values import Value, to_json

FINDS_NOTHING = "The query finds nothing."
_QUANTITIES = {"quantity", "qty", "units"}
_PERIODS = "(?i)year|yr|date|day|month|week|hour|time|season|jahr"
_TIMES = "when|year|date|day|month|time|first|last|wann|datum|cuando|quando"


def wrong_kind(value: Value, tree: exp.Query, asked: Question) -> str | None:
    """Return how a result differs from the kind of answer that was asked for, if it does."""
    plain = to_json(value, 2)
    rows = plain if isinstance(plain, list) else [] if plain == {} else [plain]
    if plain is None or (not rows and asked.kind in ("yes or no", "number")):
        return FINDS_NOTHING
    if not rows:
        return None  # "None of them" may be the truth.
    is_one = len(rows) == 1 and not (isinstance(plain, dict) and len(plain) > 1)
    if asked.kind == "yes or no" and not (is_one and any(map(_is_a_truth, _cells(rows[0])))):
        return "The question asks for a yes or a no, and the result is neither."
    if asked.kind in ("number", "choice") and not is_one:
        wanted = "one number" if asked.kind == "number" else "one of its options"
        return f"The question asks for {wanted}, and the result has several rows."
    if asked.kind in ("name", "choice") and all(
        _is_a_figure(part.unalias(), asked) for part in tree.selects
    ):
        return "The question asks which one it is, and the result is only its figure."
    if asked.count and is_one:
        return f"The question asks for {asked.count} rows, and the result has one."
    return None


def slips(tree: exp.Query, asked: Question) -> Iterator[str]:
    """Yield a sentence for each sign that a query is about something else."""
    used = [_folded(node.name) for node in tree.find_all(exp.Literal, exp.Identifier)]
    for mention in (mention for mention in asked.mentions if mention.is_whole):
        values = [*map(_folded, mention.values)]
        if not any(
            one in text or (len(text) > 2 and text in one) for one in values for text in used
        ):
            named = quoted(mention.values[0])
            yield f"The query makes no use of {named}, which the question names."
    bare = tree.transform(lambda node: node.unalias() if isinstance(node, exp.Alias) else node)
    for hint in asked.hints:
        if not re.search(hint.needs, bare.sql("duckdb"), re.IGNORECASE):
            yield f"The query may calculate the wrong thing. {hint.say}"
    for count in tree.find_all(exp.Count):
        is_quantity = isinstance(count.this, exp.Column) and _QUANTITIES & {*words(count.this.name)}
        if is_quantity and not asked.says("ha(?:s|ve) an?|with an?|missing"):
            yield f"The query counts the rows of {quoted(count.this.name)}. SUM would add it up."
    if (choice := named_rows.choice(asked)) and choice.grouping and not tree.find(exp.AggFunc):
        yield "The query compares single rows, although each option has several."
    if _ranks_chance_rows(tree):
        yield "The query ranks after DISTINCT, which keeps any one row of each value."
    cases = [case.this for part in tree.selects for case in part.find_all(exp.If)]
    if any(test in cases for test in conditions_of(tree)):
        yield "The query's CASE only repeats its WHERE, and lacks the question's other condition."
    where, chosen = tree.args.get("where"), tree.selects[0].unalias()
    if asked.kind == "name" and where and len(tree.selects) == 1 and not where.find(exp.Or):
        for test in where.find_all(exp.EQ, exp.ILike):
            if test.parent_select is tree and test.this == chosen and test.expression.is_string:
                yield f"The query only gives back the {quoted(chosen.name)} that it looked for."


def _ranks_chance_rows(tree: exp.Query) -> bool:
    """Whether it is `SELECT DISTINCT x ... ORDER BY y LIMIT n`, which only DuckDB allows."""
    if not all(map(tree.args.get, ("distinct", "order", "limit"))) or tree.args.get("group"):
        return False
    shown = {one.name.lower() for part in tree.selects for one in part.find_all(exp.Identifier)}
    keys = {column.name.lower() for column in tree.args["order"].find_all(exp.Column)}
    return bool(keys - shown) and not tree.is_star


def _folded(text: str) -> str:
    return "".join(plain_words(text))


def _cells(row: object) -> list[object]:
    return [*row.values()] if isinstance(row, dict) else [row]


def _is_a_truth(cell: object) -> bool:
    return str(cell).lower() in ("true", "false", "yes", "no")


def _is_a_figure(part: exp.Expr, asked: Question) -> bool:
    if isinstance(part, exp.Min | exp.Max):
        is_dated = any(column.name in asked.dates for column in part.find_all(exp.Column))
        is_a_time = asked.says(_TIMES) and (is_dated or re.search(_PERIODS, part.sql("duckdb")))
        return not (is_a_time or asked.says(r"(?:what|which) \w+ (?:is|was) the \w+$"))
    return isinstance(part, exp.Count | exp.Sum | exp.Avg)
