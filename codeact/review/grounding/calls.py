"""What particular library calls do: which values a chart shows, and which tables SQL reads."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from codeact.review.grounding.lineage import DATA, TYPED, Constant, Lineage, Namespace, joined

FIGURE_MAKERS = {
    "subplots",
    "subplot",
    "figure",
    "Figure",
    "add_subplot",
    "add_axes",
    "subplot_mosaic",
}
"""The arguments of these calls are sizes and positions, and no data."""
SAMPLE_DATA = re.compile(
    r"load_(iris|wine|digits|diabetes|breast_cancer|linnerud|dataset|pandas)"
    r"|make_(classification|regression|blobs|moons|circles)"
)
# These draw their first argument. The calls in `_OF_PAIRS` draw their second, if there is one.
_OF_VALUES = re.compile(
    r"hist|pie|imshow|matshow|heatmap|clustermap|stairs|ecdf|box|kde|density|area|line"
    r"|(box|violin|hist|kde|dis|count|pair|ecdf)plot"
)
_OF_PAIRS = re.compile(
    r"plot|barh?|scatter|step|stem|errorbar|hexbin|hist2d|loglog|semilog[xy]"
    r"|(stack|bar|line|scatter|point|strip|swarm|reg|lm|rel|cat|joint|boxen)plot"
)
_INDEXERS = {"set_index", "groupby"}
_QUERIES = {"sql", "query", "execute", "from_query"}
_IS_SQL = re.compile(r"(?im)^\W*(select|with|from|pivot|unpivot|summarize|describe|create)\s")
_SOURCE = re.compile(
    r"""(?i)\b(?:from|join|pivot|summarize|describe)\s+(["'`][^"'`]+["'`]|[\w.]+)"""
)
_FIRST_ROWS = re.compile(r"""(?i)\s*select\s+\*\s+from\s+("[^"]+"|\S+)\s+limit\s+[1-5]\s*;?\s*""")
_LITERAL = re.compile(r"'([^']*)'|(?<![\w.])(\d+(?:\.\d+)?)(?![\w.])")
_TYPED_COLUMN = re.compile(r"(?i)(?:\bselect|,)\s*(\d+(?:\.\d+)?)\s+as\b")


def charted_values(
    name: str, node: ast.Call, callee: Lineage, values: Sequence[Lineage]
) -> Lineage | None:
    """Return the lineage of what a call draws: the bars' heights, not their names or colours."""
    if not (_OF_VALUES.fullmatch(name) or _OF_PAIRS.fullmatch(name)):
        return None
    given = [v for n, v in zip(node.args, values, strict=False) if not _is_text(n)]
    keywords = zip(node.keywords, values[len(node.args) :], strict=True)
    named = {k.arg: value for k, value in keywords if not isinstance(k.value, ast.Constant)}
    if len(node.args) > 1 and ast.dump(node.args[0]) == ast.dump(node.args[1]):
        return None  # A value against itself is only a diagonal line.
    keys = ["width"] if name == "barh" else ["y", "height"]
    if name == "barplot" or _OF_VALUES.fullmatch(name):
        keys.append("x")
    if not (parts := [named[key] for key in keys if key in named]):
        parts = given[:1] if _OF_VALUES.fullmatch(name) else given[1:2] or given[:1]
        parts += {"stackplot": given[2:], "plot": given[3::2]}.get(name, [])
    shown = joined(*parts)
    if not (shown.derived or shown.made_up or shown.numbers):
        # The arguments name columns, of the frame that is given or whose method this is.
        frames = [named["data"]] if "data" in named else [v for v in given[:1] if v.derived]
        shown = joined(*frames or (callee, *given))
    return replace(shown, listed=_among_values(node, shown.listed))


def _among_values(
    node: ast.Call, listed: frozenset[tuple[str, float]]
) -> frozenset[tuple[str, float]]:
    """Return those of a frame's typed columns that the call draws as values."""

    def words(*parts: ast.AST) -> set[object]:
        inner = (one for part in parts for one in ast.walk(part))
        return {getattr(one, "attr", None) or getattr(one, "value", None) for one in inner}

    keywords = {keyword.arg: keyword.value for keyword in node.keywords}
    chosen = [keywords["y"]] if "y" in keywords else node.args[1:2] or node.args
    if chosen:
        return frozenset(pair for pair in listed if pair[0] in words(*chosen))
    calls = (part for part in ast.walk(node.func) if isinstance(part, ast.Call))
    indexes = (key for c in calls if getattr(c.func, "attr", "") in _INDEXERS for key in c.args)
    places = words(*indexes, *filter(None, [keywords.get("x")]))
    return frozenset(pair for pair in listed if pair[0] not in places)


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def query_result(
    name: str, arguments: Lineage, scope: Namespace, tables: Collection[str]
) -> Lineage | None:
    """Return the lineage of a SQL query's result, or None if the call is no query.

    DuckDB finds a frame by its variable. codeact's `sql` also knows `tables`, named in lower case.
    """
    texts = [constant for constant in arguments.typed if isinstance(constant, str)]
    if name not in _QUERIES or not any(map(_IS_SQL.search, texts)):
        return None
    sql = "\n".join(sorted(texts))
    own = {word.lower() for word in re.findall(r"(?i)(\w+)(?:\([^()]*\))?\s+as\s*\(", sql)}
    own |= {"values", "range", "generate_series", "unnest"}
    names = [found.strip('"`') for found in _SOURCE.findall(sql) if found.lower() not in own]
    # A name that no variable holds is a file, or a table that an earlier query made.
    sources = [known.lineage if (known := scope.find(one)) else DATA for one in names]
    if name == "sql" and (named := _tables_in(sql, tables, own)):
        variables = zip(names, sources, strict=True)
        sources = [DATA, *(source for one, source in variables if one.lower() not in named)]
    if name == "sql" and sources == [DATA] and _FIRST_ROWS.fullmatch(sql):
        return replace(DATA, preview=True)
    if len(texts) > 1 and re.search(r"(?im)\b(from|join)\s*$", sql):  # A name is formatted in.
        sources += [known.lineage for text in texts if (known := scope.find(text))] or [DATA]
    literals: set[Constant] = {
        text or float(number) for text, number in _LITERAL.findall(sql) if text or number
    }
    amounts = frozenset(map(float, _TYPED_COLUMN.findall(sql)))
    parameters = replace(arguments, typed=arguments.typed - {*texts} | literals, amounts=amounts)
    source = joined(TYPED, *sources)
    if source.derived or arguments.derived:
        return (source | parameters).computed() | Lineage(typed=source.typed & source.numbers)
    return replace(source | parameters, made_up=True)


def _tables_in(sql: str, tables: Collection[str], own: Collection[str]) -> set[str]:
    """Return the tables that a query reads. One that a WITH clause hides must appear twice."""
    joins = re.findall(r"""(?i)\bfrom\s+((?:[\w."`]+(?:\s+(?:as\s+)?\w+)?\s*,\s*)+[\w."`]+)""", sql)
    listed = (part.split()[0] for join in joins for part in join.split(","))
    read = Counter(name.strip('"`').lower() for name in (*_SOURCE.findall(sql), *listed))
    return {name for name in tables if read[name] > (name in own)}
