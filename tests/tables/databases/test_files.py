"""SQLite and DuckDB files."""

# ruff: noqa: E501 (a query reads best on one line)
import contextlib
import datetime
import sqlite3
from decimal import Decimal

import duckdb
import pytest
from plans import step, written

import codeact
from codeact import InputError
from codeact.tables.databases import snapshots

each_kind = pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
WRITES = [
    "DELETE FROM sales",
    "DROP TABLE rents",
    "CREATE TABLE copy AS SELECT * FROM sales",
    "CREATE TEMP TABLE sales AS SELECT 1 AS cups",
    "WITH some AS (SELECT 1) DELETE FROM sales",
    "DELETE FROM sales RETURNING *",
    "SELECT 1; COMMIT; DELETE FROM sales",
    "ATTACH 'other.db' AS other",
    "VACUUM INTO 'other.db'",
    "COPY sales TO 'other.db'",
    "PRAGMA query_only = OFF",
    "CREATE TEMP TABLE sales AS PIVOT rents ON shop",
    "CREATE TEMP VIEW sales AS SELECT 1 AS cups; SELECT 'pivot'",
]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@each_kind
def test_no_query_changes_the_file_or_its_copy(database_file, kind, tmp_path):
    path = database_file(kind)
    before = contents(tmp_path)
    with codeact.connect(path) as shop:
        for query in WRITES:
            with pytest.raises((ValueError, sqlite3.Error, duckdb.Error)):
                shop.sql(query)
        assert shop.sql("SELECT SUM(cups) AS cups FROM sales").cups.tolist() == [6]
        with pytest.raises((sqlite3.Error, duckdb.Error), match="price"):
            shop.sql('SELECT "price" FROM sales')
    assert contents(tmp_path) == before


@each_kind
def test_the_copy_has_what_the_log_holds_and_keeps_no_writer_waiting(database_file, kind):
    path = database_file(kind)
    link = (
        sqlite3.connect(path, 0, isolation_level=None) if kind == "sqlite" else duckdb.connect(path)
    )
    with contextlib.closing(link):
        if kind == "sqlite":
            link.execute("PRAGMA journal_mode = WAL")
        link.execute("INSERT INTO shops VALUES ('Pier', 'Hull')")
        link.execute("BEGIN")
        link.execute("INSERT INTO shops VALUES ('Unsaved', 'Hull')")
        with codeact.connect(path) as shop:
            link.execute("COMMIT")
            assert shop.sql("SELECT shop FROM shops").shop.tolist() == ["North", "South", "Pier"]


def test_a_file_that_stays_locked_or_is_cut_off_is_refused(database_file, monkeypatch):
    path = database_file("sqlite")
    with contextlib.closing(sqlite3.connect(path)) as link, monkeypatch.context() as patch:
        patch.setattr(snapshots, "BUSY_SECONDS", 0)
        link.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="keeps writing"):
            codeact.connect(path)
    for whole in (path, database_file("duckdb", name="duck.dat")):
        whole.write_bytes(whole.read_bytes()[:5000])
        with pytest.raises(InputError, match=rf"{whole.name} cannot be"):
            codeact.connect(whole)


def test_duckdb_takes_a_pivot_for_one_statement(database_file):
    with codeact.connect(database_file("duckdb")) as shop:
        wide = shop.sql("PIVOT (SELECT * FROM rents) ON shop USING SUM(rent); -- ;")
    assert wide.North.tolist() == [220]


def test_duckdb_gives_values_exactly(database_file):
    script = """CREATE TABLE t (n BIGINT, long_ DECIMAL(38, 9), price DECIMAL(8, 2), "at" TIMESTAMPTZ);
        INSERT INTO t VALUES (NULL, NULL, NULL, NULL), (9007199254740993, 1, 0.20, NULL),
        (9223372036854775807, 12345678901234567890.123456789, 0.10, '2025-03-30 03:30:00.25+02')"""
    with codeact.connect(database_file("duckdb", script)) as exact:
        rows = exact.sql("SELECT * FROM t")
        sums = exact.sql("SELECT SUM(n) n, SUM(price) p, SUM(n - n + 1) c FROM t")
    assert rows.iloc[0].isna().all() and rows.n.tolist()[1:] == [2**53 + 1, 2**63 - 1]
    assert rows.long_[2] == Decimal("12345678901234567890.123456789")
    assert rows["at"][2] == datetime.datetime(2025, 3, 30, 1, 30, 0, 250_000, datetime.UTC)
    assert (sums.n[0], sums.p[0], str(sums.c.dtype)) == (2**63 + 2**53, 0.3, "int64")


def test_sqlite_is_typed_by_its_values(database_file, opened):
    script = """CREATE TABLE t (n TEXT, amount INTEGER, day, big INTEGER);
        INSERT INTO t VALUES ('9', 5, '2025-01-31', 9007199254740993), ('10', 'n/a', '2025-02-01', NULL);
        CREATE VIEW broken AS SELECT * FROM gone; CREATE VIRTUAL TABLE notes USING fts5(body)"""
    path = database_file("sqlite", script)
    tables = opened(path)[1]
    assert [*tables] == ["notes", "t"]
    assert tables["t"].last_dates == {"day": datetime.date(2025, 2, 1)}
    assert ['texts such as "n/a"' in warning for warning in tables["t"].warnings] == [True]
    with codeact.connect(f"sqlite:///{path}") as mixed:
        rows = mixed.sql("SELECT amount, big FROM t")
    assert rows.amount.tolist() == [5, "n/a"] and rows.big[0] == 2**53 + 1


def test_a_view_in_a_file_reads_nothing_of_the_hosts(database_file, opened, tmp_path):
    (tmp_path / "private.csv").write_text("word\nXanadu\n")
    script = f"CREATE VIEW prying AS FROM '{tmp_path}/private.csv'; CREATE TABLE t AS SELECT 1"
    assert len(opened(database_file("duckdb", script))[1]["prying"].data) == 0


@each_kind
def test_what_cannot_use_sql_gets_frames(database_file, kind, cli):
    path = database_file(kind)
    assert codeact.load(path, table="sales").cups.sum() == 6
    done = cli("inspect", path, "--table", "shops", "--csv")
    assert done.stdout.split() == ["shop,town", "North,Leeds", "South,York"]


def test_a_comparison_gives_all_formats_the_same_tables(database_file, cli, ready, model):
    plan = step("sum_rows", table="df", column="rent"), step("final_answer", value="$1")
    model.says(written("json", *plan))
    for rent, is_right in ((80, True), (90, False)):
        script = f"CREATE TABLE rents (rent); INSERT INTO rents VALUES ({rent}), (1)"
        path = database_file("sqlite", f"DROP TABLE IF EXISTS rents; {script}")
        done = cli(
            "compare", "Rent?", path, "--answer=81", "--plan-format=json", "--out=o", "--json"
        )
        assert f'"right": {str(is_right).lower()}' in done.stdout, done.stderr
