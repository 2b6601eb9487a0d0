# ruff: noqa: E501 (a query reads best on one line)
import datetime
import sys
import threading
import time
from decimal import Decimal

import pandas as pd
import pytest
from database_servers import PASSWORD, free_port
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from codeact import InputError, SandboxError
from codeact.core.settings.databases import Address
from codeact.core.threads import in_background, stopping

WRITES = [
    "DELETE FROM sales",
    "UPDATE sales SET paid = 0",
    "INSERT INTO shops SELECT * FROM shops",
    "DROP TABLE rents",
    "CREATE TABLE copy AS SELECT * FROM sales",
    "SELECT * INTO copy FROM sales",
    "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
    "SELECT * FROM (WITH new AS (UPDATE sales SET paid = 0 RETURNING id) SELECT * FROM new) x",
    "SELECT 1; COMMIT; DELETE FROM sales",
    "COMMIT; DROP TABLE rents",
    "SET TRANSACTION READ WRITE",
    "EXPLAIN ANALYZE DELETE FROM sales",
    "SELECT * FROM sales FOR UPDATE",
    "CALL wipe()",
    "SELECT wipe()",
    "SELECT shop.wipe()",
    "SELECT nextval('ticket')",
]
OWN_WRITES = {
    "postgresql": [
        "SELECT pg_read_file('{file}')",
        "SELECT \"pg_read_file\"('{file}')",
        "SELECT pg_catalog.pg_read_file('{file}')",
        "SELECT * FROM pg_read_file('{file}')",
        "SELECT * FROM pg_catalog.pg_read_file('{file}')",
        "SELECT * FROM sales, LATERAL pg_read_file('{file}')",
        "SELECT * FROM ROWS FROM (pg_read_file('{file}'))",
        "SELECT ('{file}'::text).pg_read_file",
        "SELECT x.pg_read_file FROM unnest(ARRAY['{file}']) x",
        "SELECT lower.pg_read_file FROM lower('{file}')",
        "SELECT U&\"pg_read_fil\\0065\"('{file}')",
        "SELECT E'\\'', pg_read_file('{file}') --'",
        "SELECT lo_export(lo_from_bytea(0, 'x'), '{out}')",
        "SELECT dblink_exec('host={folder} port={port} user=admin dbname=shop', 'DROP TABLE rents')",
        "SELECT query_to_xml('SELECT wipe()', true, true, '')",
        "SELECT set_config('transaction_read_only', 'off', true)",
        "COPY sales TO '{out}'",
        "DO $$ BEGIN DELETE FROM sales; END $$",
        "SELECT * FROM pg_authid",
        "SELECT * FROM (WITH pg_authid AS (SELECT 1) SELECT * FROM pg_authid) x, pg_authid",
    ],
    "mysql": [
        "SELECT load_file('{file}')",
        "SELECT `load_file`('{file}')",
        "SELECT * FROM sales INTO OUTFILE '{out}'",
        "SELECT 1 INTO DUMPFILE '{out}'",
        "SELECT 1 /*! INTO OUTFILE '{out}' */",
        "SELECT 1 /*M!100000 , load_file('{file}') */",
        "SELECT 1--load_file('{file}')",
        "SELECT 'a\\'', load_file('{file}') -- '",
        "SELECT NEXT VALUE FOR ticket",
        "SELECT @x := 1",
        "SELECT get_lock('x', 1)",
        "SELECT * FROM mysql.user",
        "SELECT * FROM information_schema.processlist",
    ],
}
WIPE = {
    "postgresql": "CREATE OR REPLACE FUNCTION wipe() RETURNS int LANGUAGE sql AS "
    "'DELETE FROM rents; SELECT 1'; CREATE EXTENSION IF NOT EXISTS dblink",
    "mysql": "CREATE OR REPLACE FUNCTION wipe() RETURNS int BEGIN DELETE FROM rents; RETURN 1; END",
}


def test_no_way_of_writing_gets_past_the_guard(server, opened):
    server.run(f"CREATE SEQUENCE IF NOT EXISTS ticket; {WIPE[server.scheme]}", "shop")
    (file := server.folder / "private.txt").write_text("private")
    places = {"file": file, "out": server.folder / "out", "folder": server.folder}
    loader, _ = opened(server.shop)
    (database,) = loader.databases.servers
    assert database.functions.allowed
    database._run = lambda query, *_, **__: pytest.fail(f"{query} reached the server")
    for query in (*WRITES, *OWN_WRITES[server.scheme]):
        with pytest.raises(InputError):
            loader.sql(query.format(port=server.port, **places))


def test_the_transaction_is_read_only_too(server, opened):
    server.run(WIPE[server.scheme], "shop")
    (database,) = opened(server.shop)[0].databases.servers
    for query in ("SELECT wipe()", "DELETE FROM rents", "DROP TABLE rents"):
        with pytest.raises(InputError, match=r"(?i)read.only"):
            database.fetch(query, 5)
    assert server.run("SELECT count(*) FROM rents", "shop") == [(4,)]
    assert not server.busy()


READS = [
    "SELECT REPLACE(name, 'a', ';DROP') AS `user` FROM drinks UNION SELECT shop FROM shops ORDER BY 1",
    "WITH sales AS (SELECT * FROM sales WHERE cups > 1) SELECT sales.id FROM sales ORDER BY id -- x",
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT * FROM n",
    "SELECT id, cups, RANK() OVER (PARTITION BY shop ORDER BY cups DESC) FROM sales ORDER BY cups, id",
    "SELECT SUM(paid) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM sales",
    "SELECT COUNT(DISTINCT shop), 7 / 2, 7 % 2, LOG(100), ROUND(AVG(paid), 1), -MIN(-id) FROM sales",
    "SELECT EXTRACT(MONTH FROM day), CASE WHEN cups IS NULL THEN 'it''s' END FROM sales ORDER BY id",
    "SELECT TRIM(LEADING 'L' FROM name), SUBSTRING(name FROM 2 FOR 2), POSITION('a' IN name) FROM drinks",
    "SELECT id FROM sales WHERE day >= DATE '2025-03-01' AND shop NOT LIKE 'P%' AND cups IS NOT NULL",
    "SELECT shop, town FROM sales LEFT JOIN shops USING (shop) WHERE id NOT IN (1, 2) ORDER BY id",
    "SELECT id FROM drinks d WHERE NOT EXISTS (SELECT 1 FROM sales WHERE drink_id = d.id)",
    "SELECT id FROM sales WHERE paid >= ALL (SELECT paid FROM sales) OR id = ANY (SELECT 1) ORDER BY 1",
    "(SELECT id FROM sales ORDER BY paid LIMIT 1) UNION ALL (SELECT id FROM drinks LIMIT 1 OFFSET 2)",
    "SELECT COALESCE(NULLIF(cups, 1), 0), GREATEST(id, 3), 'a\\\\b', '50%s' FROM sales ORDER BY id",
    "SELECT COUNT(*) FROM information_schema.columns WHERE table_name = 'rents'",
]
OWN_READS = {
    "postgresql": [
        "SELECT to_char(day, 'FMMonth YYYY \"Q\"Q'), date_trunc('month', day)::date::text FROM sales",
        "SELECT DISTINCT ON (shop) shop, paid FROM public.sales ORDER BY shop, paid DESC NULLS LAST",
        "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY paid), count(*) FILTER (WHERE cups = 2) FROM sales",
        "SELECT string_agg(DISTINCT shop, ', ' ORDER BY shop), array_agg(id ORDER BY id) FROM sales",
        "SELECT (day - INTERVAL '1 month 2 days')::text, (day + INTERVAL '1' DAY)::text FROM sales",
        "SELECT shop, sum(cups), grouping(shop) FROM sales GROUP BY ROLLUP (shop) ORDER BY 1",
        "SELECT '{\"a\": [1, 2]}'::jsonb -> 'a' ->> 1, 2 ^ 3, 'ab' ~* 'A', 'a' || 'b', $$it's$$",
        "SELECT n, (ARRAY[5, 6])[n] FROM generate_series(1, 2) AS g (n)",
        "SELECT (TIMESTAMPTZ '2025-01-01 23:30+00' AT TIME ZONE 'Asia/Tokyo')::text, date_part('dow', DATE '2025-03-02')",
        "SELECT s.id, d.name FROM sales s, LATERAL (SELECT name FROM drinks WHERE id = s.drink_id) d WHERE d.name ILIKE 'l%'",
        "SELECT * FROM (VALUES (1, 'a')) AS v (n, t) FULL JOIN shops ON false ORDER BY 1, 3",
        "SELECT id FROM sales ORDER BY cups NULLS FIRST, id FETCH FIRST 2 ROWS ONLY",
    ],
    "mysql": [
        "SELECT DATE_FORMAT(day, '%M %Y %v'), DATEDIFF(day, '2025-01-01'), YEAR(day), WEEK(day, 1) FROM sales",
        "SELECT TIMESTAMPDIFF(MONTH, '2024-01-01', day), CAST(DATE_SUB(day, INTERVAL 1 MONTH) AS CHAR) FROM sales",
        "SELECT GROUP_CONCAT(DISTINCT shop ORDER BY shop DESC SEPARATOR '|'), SUM(cups = 2) FROM shop.sales",
        'SELECT IF(cups <=> NULL, "none", cups), 7 DIV 2, CAST(paid AS SIGNED), LEFT(shop, 2) FROM sales',
        "SELECT shop, SUM(cups) FROM sales GROUP BY shop WITH ROLLUP",
        "SELECT name FROM drinks WHERE name REGEXP '^[lm]' AND name RLIKE 'a' ORDER BY id LIMIT 1, 1",
        "SELECT CONVERT(id, CHAR), CONVERT(name USING latin1), CHAR(65 USING utf8), BINARY name = 'latte' FROM drinks",
    ],
}


def test_a_query_that_reads_means_what_it_did(server, opened):
    loader, _ = opened(server.shop)
    for query in (*READS, *OWN_READS[server.scheme]):
        query = query.replace("`", '"') if server.scheme == "postgresql" else query
        frame = loader.sql(query)
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        direct = server.run(query, "shop")
        assert rows == [[float(c) if type(c) is Decimal else c for c in r] for r in direct], query


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.text("a'\"\\`%;-/*#$\n é", max_size=8))
def test_any_text_in_a_frame_arrives_as_it_is(server, opened, text):
    loader, _ = vars(opened).setdefault("once", None) or opened(server.shop)
    opened.once = loader, _
    frame = pd.DataFrame({"label": [text], "n": [-2]})
    assert loader.sql("SELECT label, n FROM mine", {"mine": frame}).values.tolist() == [[text, -2]]


def test_values_arrive_exactly(server, opened):
    zoned = "TIMESTAMPTZ" if server.scheme == "postgresql" else "TIMESTAMP(6) NULL"
    utc = "TIME ZONE 'UTC'" if server.scheme == "postgresql" else "time_zone = '+00:00'"
    loader, _ = opened(
        server.create(
            "exact",
            f"""CREATE TABLE t (n BIGINT, long_ DECIMAL(38, 9), price DECIMAL(8, 2), at {zoned});
            SET {utc}; INSERT INTO t VALUES (NULL, NULL, NULL, NULL),
            (9223372036854775807, 12345678901234567890.123456789, 0.10, '2025-03-30 01:30:00.25'),
            (9007199254740993, 1, 0.20, NULL)""",
        )
    )
    rows = loader.sql("SELECT * FROM t")
    assert rows.iloc[0].isna().all()
    assert rows.n.tolist()[1:] == [2**63 - 1, 2**53 + 1]
    assert rows.long_[1] == Decimal("12345678901234567890.123456789")
    assert rows["at"][1] == datetime.datetime(2025, 3, 30, 1, 30, 0, 250_000, datetime.UTC)
    sums = loader.sql("SELECT SUM(n) n, SUM(price) p, SUM(n - n + 1) c, AVG(price) / 7 q FROM t")
    assert (sums.n[0], sums.p[0], str(sums.c.dtype)) == (2**63 + 2**53, 0.3, "int64")
    assert sums.q.dtype == float
    assert [*loader.sql("SELECT n, n, price FROM t WHERE false")] == ["n", "n_2", "price"]


ENDLESS = "SELECT COUNT(*) FROM " + ", ".join(f"sales s{n}" for n in range(16))


def test_a_slow_query_is_cancelled_on_the_server(server, opened):
    loader, _ = opened(server.shop, timeout=0.3)
    with pytest.raises(InputError, match="took too long"):
        loader.sql(ENDLESS)
    assert not server.busy()

    loader, _ = opened(server.shop, timeout=600)
    stop = threading.Event()
    running = in_background(lambda: (stopping.set(stop), loader.sql(ENDLESS)))
    while not any("s15" in query for _, query in server.busy()):
        time.sleep(0.02)
    stop.set()
    assert isinstance(running.exception(30), InputError) and not server.busy()
    assert len(loader.sql("SELECT * FROM sales")) == 5


def test_a_large_result_is_refused_and_never_cut(server, opened):
    loader, _ = opened(server.shop)
    with pytest.raises(InputError, match="over 1,562 rows"):
        loader.sql(
            ENDLESS.partition(", sales s6")[0].replace("COUNT(*)", ", ".join(["s1.id"] * 64))
        )
    with pytest.raises(InputError, match="over 3 MB"):
        loader.sql("SELECT REPEAT('x', 1000000) FROM sales")
    assert not server.busy() and len(loader.sql("SELECT * FROM sales")) == 5


def test_mariadb_may_not_cut_a_recursion_short(mariadb, opened):
    counting = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)"
    with pytest.raises(InputError, match="cut the result short"):
        opened(mariadb.shop)[0].sql(f"{counting} SELECT COUNT(*) FROM n")


def test_a_lost_connection_is_made_again(server, opened):
    loader, _ = opened(server.shop)
    server.drop_connections()
    assert len(loader.sql("SELECT * FROM sales")) == 5
    running = in_background(lambda: loader.sql(ENDLESS))
    while not any("s15" in query for _, query in server.busy()):
        time.sleep(0.02)
    server.drop_connections()
    assert "connection to the database was lost" in str(running.exception(30))
    with pytest.raises(InputError, match=r"sale is no table here. Use sales"):
        loader.sql("SELECT * FROM sale")
    with pytest.raises(InputError, match="price"):
        loader.sql("SELECT price FROM sales")
    assert len(loader.sql("SELECT * FROM sales")) == 5


def test_a_failed_login_names_its_cause_and_no_secret(server, opened, monkeypatch):
    with pytest.raises(InputError, match="refuses the login") as refusal:
        opened(server.address("shop", password="wrong-secret"))
    assert "wrong-secret" not in str(refusal.value)
    with pytest.raises(InputError, match=r"refuses the login.*nothing"):
        opened(server.address("nothing"))
    with pytest.raises(SandboxError, match="does not answer"):
        opened(server.shop.replace(str(server.port), str(free_port())))
    assert opened(f"{server.scheme}://writer:{PASSWORD}@127.0.0.1:{server.port}/shop")[1]

    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    monkeypatch.setenv("MYSQL_PWD", PASSWORD)
    assert opened(server.address("shop", password=""))[1]
    place = server.scheme, "127.0.0.1", server.port, "shop", "writer"
    assert opened(Address(*place, PASSWORD, is_isolated=True))[1]
    with pytest.raises(InputError, match="refuses the login"):
        opened(Address(*place, is_isolated=True))


def test_a_missing_driver_names_its_extra(opened, monkeypatch):
    monkeypatch.setitem(sys.modules, "codeact.tables.databases.postgresql", None)
    with pytest.raises(InputError, match=r"pip install '.\[postgres\]'"):
        opened(f"postgresql://127.0.0.1:{free_port()}/shop")
