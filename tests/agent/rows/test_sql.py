"""Random queries, whose rows are checked by a database of the test's own."""

import contextlib
import os
import random
import sqlite3

import duckdb
import pandas as pd
import pytest
from tracer import answer_of, positions_in, session_of, trail_of

from relations import InDatabase, Place  # isort: skip

SEEDS = int(os.environ.get("CODEACT_PIPELINES", "60"))
# No condition looks at `paid`, so a row whose `paid` changes stays inside or outside all of them.
SOURCES = [
    "sales s",
    "sales s JOIN items i ON i.item = s.item",
    "sales s JOIN items i USING (item)",
    "items i JOIN sales s ON i.item = s.item AND i.rate <> {n}",
]
NESTED = [
    "(SELECT * FROM sales WHERE size_ <> {n}) s",
    "(SELECT * FROM sales ORDER BY serial DESC LIMIT 25) s",
    "(SELECT serial, shop, item, size_, paid * 2 AS paid FROM sales) s",
]
CONDITIONS = [
    "TRUE",
    "size_ > {n}",
    "shop = '{shop}' OR NOT size_ < {n}",
    "s.item IN ('a', 'c') AND size_ BETWEEN 1 AND 3",
    "shop LIKE '%th' AND s.item IS NOT NULL",
]
QUERIES = [
    ("SELECT {f} AS x FROM {source} WHERE {where}", ".x[0]"),
    (
        "SELECT shop, {f} AS x FROM {source} WHERE {where} GROUP BY 1",
        ".set_index('shop').x['{shop}']",
    ),
    (
        "SELECT shop AS place, s.item, {f} AS x FROM {source} WHERE {where} GROUP BY place, s.item",
        '.query(\'place == "{shop}" and item == "a"\').x.iloc[0]',
    ),
    (
        "SELECT size_ % 2, {f} AS x FROM {source} WHERE {where} GROUP BY 1 ORDER BY 1 DESC LIMIT 1",
        ".x[0]",
    ),
    (
        "SELECT s.item, {f} AS x FROM {source} WHERE {where} GROUP BY 1 HAVING COUNT(*) > 3",
        ".x.sum()",
    ),
    ("SELECT serial, paid FROM {source} WHERE {where} ORDER BY serial LIMIT 4", ".paid.sum()"),
    (
        "SELECT {f} AS x, MAX(serial) FROM {source} WHERE {where} GROUP BY shop ORDER BY shop",
        ".x[0]",
    ),
    ("SELECT paid, size_ FROM {source} WHERE {where}", ".paid.sum()"),
]


def made_up(seed, sources):
    chance = random.Random(seed)
    sales = pd.DataFrame(
        {
            "serial": chance.sample(range(40), 40),
            "shop": chance.choices(["north", "south", "o'west"], k=40),
            "item": chance.choices(["a", "b", "c", "d", None], k=40),
            "size_": chance.choices(range(5), k=40),
            "paid": [chance.uniform(1, 99) for _ in range(40)],
        }
    )
    items = pd.DataFrame({"item": ["b", "a", "c", "a"], "rate": chance.choices(range(4), k=4)})
    words = {"n": chance.randint(1, 3), "shop": chance.choice(["north", "south"])}
    words["f"] = chance.choice(["SUM(paid)", "AVG(paid)", "COUNT(*)", "ROUND(SUM(paid) / 2, 6)"])
    words["source"] = chance.choice(sources).format(**words)
    words["where"] = chance.choice(CONDITIONS).format(**words)
    query, rest = (part.format(**words) for part in chance.choice(QUERIES))
    return {"sales": sales, "items": items}, f"sql({query!r}){rest}"


def stored(tables, path=":memory:"):
    link = sqlite3.connect(path)
    for name, table in tables.items():
        table.to_sql(name, link, index=False)
    return contextlib.closing(link)


def figure_of(code, tables):
    """What SQLite makes of the code, or None if its group is missing."""
    with stored(tables) as link, contextlib.suppress(KeyError, IndexError):
        return eval(code, {"sql": lambda query: pd.read_sql(query, link)})


def with_more_paid(tables, serials):
    sales = tables["sales"]
    return tables | {"sales": sales.assign(paid=sales.paid + 1000 * sales.serial.isin(serials))}


def check(code, tables, serials, figure):
    sales, same = tables["sales"], pytest.approx(figure)
    assert figure_of(code, tables | {"sales": sales[sales.serial.isin(serials)]}) == same, code
    assert figure_of(code, with_more_paid(tables, {*sales.serial} - {*serials})) == same, code
    if "COUNT(*) AS" not in code:
        assert figure_of(code, with_more_paid(tables, serials[-1:])) != same, code


def test_the_rows_of_a_large_file_give_the_figure_and_no_other_row_moves_it(tmp_path):
    tried = traced = 0
    for seed in range(SEEDS):
        tables, code = made_up(seed, [*SOURCES, *NESTED])
        if not (figure := figure_of(code, tables)):
            continue
        tables["sales"].to_parquet(path := tmp_path / f"{seed}.parquet")
        given = tables | {"sales": duckdb.read_parquet(str(path))}
        session, tried = session_of(given, f"final_answer({code})", sales={"rows": 40}), tried + 1
        assert answer_of(session) == pytest.approx(figure), code
        if trail := trail_of(session):
            named, traced = positions_in(trail), traced + 1
            check(code, tables, [*tables["sales"].serial[named["sales"]]], figure)
            lookup = tables["items"].iloc[named.get("items", [])]
            assert figure_of(code, tables | {"items": lookup}) == pytest.approx(figure), code
    assert traced > 0.95 * tried > 0.7 * SEEDS


def test_the_rows_that_a_databases_query_shows_give_the_figure(tmp_path):
    tried = traced = 0
    for seed in range(SEEDS):
        tables, code = made_up(seed, SOURCES)
        if not (figure := figure_of(code, tables)):
            continue
        place = Place("shop", "sqlite", tmp_path / f"{seed}.db")
        facts = {name: {"columns": [*table], "key": ()} for name, table in tables.items()}
        facts["sales"]["key"] = ("serial",) if seed % 2 else ()
        with stored(tables, place.file) as link:
            given = {name: InDatabase(name, place) for name in tables}
            session, tried = session_of(given, f"final_answer({code})", **facts), tried + 1
            if trail := trail_of(session):
                (rows,), traced = trail["rows"], traced + 1
                shown = pd.read_sql(rows["query"], link)
                assert rows["count"] == len(shown)
                check(code, tables, [*shown.loc[:, ~shown.columns.duplicated()].serial], figure)
    assert traced > 0.95 * tried > 0.7 * SEEDS
