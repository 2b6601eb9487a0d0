"""Against a real Spark, whose answers are held to pandas' own."""

import json
import shutil
import socket
import time
from pathlib import Path

import pandas as pd
import pytest
from scripted import block

import codeact
from codeact.core import paths
from codeact.core.errors import InputError
from codeact.core.settings.read_options import checked_reading
from codeact.tables.engines.spark.guard import check_plan

SALES, MENU = (paths.shipped("datasets") / f"coffee_{name}.csv" for name in ("sales", "menu"))


@pytest.fixture(scope="module")
def spark(unavailable, tmp_path_factory):
    if not shutil.which("java"):
        unavailable("Spark needs Java")
    from pyspark.sql.connect.session import SparkSession
    from spark import Spark

    server = Spark(tmp_path_factory.mktemp("spark"))
    try:
        owner = SparkSession(server.address)
        owner.sql("CREATE DATABASE shop")
        owner.read.csv(str(MENU), header=True, inferSchema=True).write.saveAsTable("shop.menu")
        owner.sql("CREATE VIEW payroll AS SELECT 1 AS pay")
        owner.stop()
        yield server
    finally:
        server.close()


@pytest.fixture(scope="module")
def cluster(spark):
    from codeact.tables.engines.spark.cluster import Cluster

    opened = Cluster(spark.address, 60)
    yield opened
    opened.close()


@pytest.fixture
def parts(tmp_path):
    """The sample as a folder of Parquet files."""
    sales = pd.read_csv(SALES, parse_dates=["date", "datetime"])
    (folder := tmp_path / "sales").mkdir()
    for quarter, rows in sales.groupby(sales["date"].dt.quarter):
        rows.to_parquet(folder / f"{quarter}.parquet", index=False)
    return folder


QUERIES = '''
grouped = sql("SELECT coffee_name, sum(money) AS paid FROM sales GROUP BY 1 ORDER BY 1")
joined = sql("""SELECT category, sum(money - unit_cost) AS margin
    FROM sales JOIN shop.menu USING (coffee_name) GROUP BY 1 ORDER BY 1""")
top = sql("SELECT datetime, money FROM sales ORDER BY money DESC, datetime LIMIT 5")
final_answer([grouped, joined, top])
'''


def test_its_answers_are_those_of_pandas_and_can_be_replayed(spark, parts, model, ask, any_sandbox):
    model.says(block(QUERIES))
    address = f"{spark.address}/;user_id=hidden-word"
    answer = ask("What?", parts, "shop.menu", engine=address, save="run.jsonl", verify=True)

    sales = pd.read_parquet(parts)
    both = sales.merge(pd.read_csv(MENU)).eval("margin = money - unit_cost")
    expected = [
        sales.groupby("coffee_name", as_index=False).agg(paid=("money", "sum")),
        both.groupby("category", as_index=False)["margin"].sum(),
        sales.sort_values(["money", "datetime"], ascending=[False, True])[["datetime", "money"]]
        .head()
        .reset_index(drop=True),
    ]
    assert answer.status == "answered"
    for ours, theirs in zip(answer.value, expected, strict=True):
        pd.testing.assert_frame_equal(ours, theirs)
    assert all(executor["completedTasks"] for executor in spark.executors())
    told = model.requests[0]["messages"][0]["content"]
    assert "sales: 3666 rows" in told and "Spark SQL" in told and "341 missing; about" in told
    assert "hidden-word" not in Path("run.jsonl").read_text() + told

    options = {"sandbox": any_sandbox, "progress": False}
    recorded = codeact.replay("run.jsonl", **options)
    assert answer.verified and recorded.verified is None
    assert recorded.text.startswith(answer.text) and "and not today's" in recorded.text
    assert "pass --engine" in recorded.warnings[0]
    (parts / "4.parquet").unlink()
    fresh = codeact.replay("run.jsonl", engine=spark.address, **options)
    assert fresh.value[0]["paid"].sum() == pytest.approx(pd.read_parquet(parts)["money"].sum())
    exec(codeact.export("run.jsonl", "run.py").read_text(), names := {})
    pd.testing.assert_frame_equal(names["answers"][-1][1], expected[1])


def test_the_checks_see_its_sql(spark, parts, model, ask):
    query = """SELECT coffee_name, max(money * 0) AS score FROM sales
        JOIN shop.menu USING (coffee_name) WHERE money > 0
        OR coffee_name = 'Latt' GROUP BY 1 ORDER BY 2 LIMIT 1"""
    repeating = "SELECT count(*) FROM shop.menu a JOIN shop.menu b USING (category)"
    model.says(block(f"final_answer([sql({query!r}).iloc[0, 0], sql({repeating!r}).iloc[0, 0]])"))
    warnings = " ".join(ask("Which?", parts, "shop.menu", engine=spark.address).warnings)
    for doubt in ('"Latt" matches nothing', "tie for first place", "repeats rows"):
        assert doubt in warnings


def test_a_cell_is_told_what_may_not_run_and_a_slow_job_is_cancelled(
    spark, parts, model, ready, cli
):
    tries = {
        "SELECT * FROM payroll": "payroll is no table here",
        "DROP TABLE shop.menu": "only a single SELECT",
        "SELECT pay FROM sales": "`pay` cannot be resolved",
        "SELECT * FROM sales, range(3)": "over 10,000 rows",
        "SELECT repeat('x', 5000) FROM sales": "over 3 MB",
        "SELECT sum(crc32(sha2(string(id), 512))) FROM range(10000000000)": "TimeoutError",
    }
    last = """final_answer(sql("SELECT '${spark.app.name}' AS text, count(*) AS n FROM sales"))"""
    model.says(*(block(f"sql({query!r})") for query in tries), block("len(df)"), block(last))
    done = cli("ask", "What?", parts, "--engine", spark.address, "--timeout", 8, "--json")
    result = json.loads(done.stdout)
    for cell, said in zip(result["cells"], [*tries.values(), "is on the cluster"], strict=False):
        assert said in cell["error"]
    assert result["value"] == [{"text": "${spark.app.name}", "n": 3666}]
    assert "Traceback" not in done.stderr and "PySpark" not in done.stderr
    deadline = time.monotonic() + 60
    while any(executor["activeTasks"] for executor in spark.executors()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert any(
        "cancelled" in stage["failureReason"] for stage in spark.status("stages?status=failed")
    )


def attached(cluster, text, name, **options):
    (path := Path(f"{name}.csv").absolute()).write_bytes(text.encode("cp1252"))
    return path, cluster.attach(str(path), checked_reading(options), [])


@pytest.fixture
def few_lines(monkeypatch):
    monkeypatch.setattr("codeact.tables.engines.spark.text_files.FIRST_LINES", 10)


@pytest.mark.filterwarnings("ignore::codeact.ReadingWarning")
def test_the_loader_decides_how_text_is_read(cluster, few_lines):
    rows = [f'{n:02}/03/2025;0{n};1.20{n % 10},50 €;{n};"Café; ""au"" lait"' for n in range(1, 12)]
    text = "\n".join(["day;zip;paid;cups;drink", *rows, "25/03/2025;0042;N/A;2,5; Tea "])
    path, table = attached(cluster, text, "european")
    ours = cluster.sql("SELECT * FROM european ORDER BY day", 60)
    pd.testing.assert_frame_equal(ours, codeact.load(path))
    assert table.units == {"paid": "€"} and table.facts("paid").missing == 1


@pytest.mark.parametrize(
    ("last", "said"),
    [
        ("seven,x", '"seven" does not fit the column "n"'),
        ("7,x,y", "Malformed CSV record: 7,x,y"),
        ("7,Café", "is not in the encoding"),
    ],
)
def test_a_line_that_does_not_fit_is_named(cluster, few_lines, last, said):
    with pytest.raises(InputError, match=said):
        attached(cluster, "n,word\n" + "7,x\n" * 20 + last, "odd")


@pytest.mark.filterwarnings("ignore::codeact.ReadingWarning")
def test_what_comes_late_is_read_as_the_loader_reads_it(cluster, few_lines):
    late = [",n,word,late", ",,,", '20,7,"two\n21,7,lines,",9', "22,7,x,100"]
    text = "\n".join([",n,word,late", *(f"{n},7,x," for n in range(20)), *late])
    path, table = attached(cluster, text, "late")
    ours = cluster.sql("SELECT * FROM late ORDER BY 1", 60)
    pd.testing.assert_frame_equal(ours, codeact.load(path), check_dtype=False)
    assert table.facts("late").ends == (9, 100)


def test_a_folder_is_read_whole_or_refused(cluster, tmp_path):
    for name in ("split/year=2024", "split/year=2025", "nested", "nested/more"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.csv").write_text("word,n\nx,1\ny,2\n")
    cluster.attach(str(tmp_path / "split"), checked_reading({}), [])
    assert cluster.sql("SELECT sum(n * year) FROM split", 60).iat[0, 0] == 3 * (2024 + 2025)
    with pytest.raises(InputError, match=r"would leave out .*more/a\.csv"):
        cluster.attach(str(tmp_path / "nested"), checked_reading({}), [])


def test_a_query_means_what_it_means_to_spark(cluster):
    cluster.attach("shop.menu", checked_reading({}), [])
    query = """WITH m AS (SELECT menu.* FROM shop.menu) -- it's the menu
        SELECT DISTINCT 'Joe''s' AS name, r'\\d' raw, to_char(DATE '2025-03-01', 'yyyy-MM') ym,
            make_interval(1, 1) span, extract(YEAR FROM DATE'2025-03-01' + INTERVAL '1' YEAR) y,
            CAST(try_cast('1.5' AS DECIMAL(3, 1)) AS DOUBLE) AS n,
            transform(array(1), x -> x + 1)[0] AS z,
            count(*) FILTER (WHERE if(m.unit_cost > 0, false, true)) AS free
        FROM m LATERAL VIEW explode(array(1)) t AS one GROUP BY ALL;"""
    row = ["Joe's", "\\d", "2025-03", "1 years 1 months", 2026, 1.5, 2, 0]
    assert cluster.sql(query, 60).to_numpy().tolist() == [row]
    plan = cluster._session.spark.sql("EXPLAIN EXTENDED SELECT (SELECT pay FROM payroll)").head()[0]
    with pytest.raises(InputError, match="on the named tables"):
        check_plan(plan)


def test_what_the_cluster_lacks_is_named(cluster, tmp_path):
    with pytest.raises(InputError, match="has no table or file"):
        cluster.attach(str(tmp_path / "absent.csv"), checked_reading({}), [])
    with pytest.raises(InputError, match="lines that are no records"):
        attached(cluster, "Sales of May\n\nn,word\n1,x\n2,y\n", "titled")


def test_times_with_one_offset_stay_on_their_local_day(cluster):
    rows = ["2025-03-01 00:30+01:00,1", "2025-03-01 09:00+01:00,2", "2025-03-01 23:59:58+01:00,3"]
    _, table = attached(cluster, "\n".join(["at,n", *rows]), "zoned")
    times = cluster.sql("SELECT string(at) AS at FROM zoned ORDER BY n", 60)["at"].tolist()
    assert times == ["2025-03-01 00:30:00", "2025-03-01 09:00:00", "2025-03-01 23:59:58"]
    assert "those of +01:00" in str(table.notes[0])


def test_a_cluster_that_is_down_is_unavailable(ready, cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"sc://127.0.0.1:{closed.getsockname()[1]}/;token=hidden-word"
        done = cli("ask", "What?", "sales", "--engine", address)
    assert done.returncode == 3 and "No Spark answers at 127.0.0.1" in done.stderr
    assert "hidden-word" not in done.stderr
    assert "sc://localhost:15002" in cli("ask", "What?", "sales", "--engine", "spark").stderr


def test_one_that_goes_down_ends_the_question(spark, ready, model):
    """The last test, as it stops the server."""
    model.says(block("sql('SELECT count(*) FROM menu')"))
    with codeact.Analyst("shop.menu", engine=spark.address, progress=False) as analyst:
        spark.close()
        with pytest.raises(codeact.SandboxError, match="No Spark answers"):
            analyst.ask("How many?")
    assert len(model.requests) == 1
