"""Whole questions on PostgreSQL, beside the bare query and a small question, with an instant model.

Usage: python benchmarks/databases.py ADDRESS. The address's role must be able to create databases.
Four named codeact_benchmark_* are made on that server, and dropped again.
"""

import contextlib
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from racing.track import Runner, Track, hardware, row

ROWS = 10_000_000
TABLES = 500
ROUNDS = 3
QUESTION = "What did each shop take in sales?"
BY_SHOP = "SELECT shop, SUM(paid) AS paid FROM sales"
QUERIES = {
    "Group-by": f"{BY_SHOP} GROUP BY shop ORDER BY shop",
    "With a filter": f"{BY_SHOP} WHERE kind = 'tea' GROUP BY shop ORDER BY shop",
    "Only its top row": f"{BY_SHOP} GROUP BY shop ORDER BY paid DESC LIMIT 1",
    "With a join": "SELECT town, SUM(paid) AS paid FROM sales JOIN shops USING (shop) "
    "GROUP BY town ORDER BY town",
}


def _sales(rows: int) -> str:
    return f"""
        CREATE UNLOGGED TABLE sales AS SELECT n AS id, DATE '2025-01-01' + n % 365 AS day,
            'shop ' || n % 20 AS shop, (ARRAY['tea', 'coffee', 'cake'])[n % 3 + 1] AS kind,
            (n % 997 / 100.0)::numeric(8, 2) AS paid
        FROM generate_series(1, {rows}) n;
        CREATE TABLE shops AS SELECT 'shop ' || n AS shop, 'town ' || n % 4 AS town
        FROM generate_series(0, 19) n;"""


def _ledgers(count: int) -> str:
    """Return the SQL for tables of twelve columns and a hundred rows, each tied to the last."""
    notes = ", ".join(f"note_{at} TEXT DEFAULT 'none'" for at in range(9))
    return "".join(
        f"""CREATE TABLE ledger_{at} (id INTEGER PRIMARY KEY, amount NUMERIC, {notes},
            parent_id INTEGER REFERENCES ledger_{max(at - 1, 0)});
        INSERT INTO ledger_{at} (id, amount) SELECT n, n FROM generate_series(1, 100) n;"""
        for at in range(count)
    )


@contextlib.contextmanager
def _database(server: str, name: str, script: str) -> Iterator[str]:
    name = f"codeact_benchmark_{name}"
    address = urlsplit(server)._replace(path=f"/{name}").geturl()
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(address, autocommit=True) as link:
                link.execute(script)
                link.execute("VACUUM ANALYZE")
            yield address
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _bare(address: str, query: str) -> tuple[float, str]:
    """Return a query's time on an open connection, and its first figure."""
    with psycopg.connect(address) as link:
        began = time.perf_counter()
        rows = link.execute(query).fetchall()
        return time.perf_counter() - began, str(rows[0][1])


def _asking(track: Track, address: str, query: str) -> Runner:
    def script_the_model() -> None:
        track.model.code = f'result = format(sql("{query}").paid.iloc[0], ".2f")'

    return Runner(track.ask(QUESTION, address), _bare(address, query)[1], script_the_model)


def _against_the_bare_query(track: Track, small: str, large: str, title: str) -> None:
    query = QUERIES[title]
    runners = {"small": _asking(track, small, query), "large": _asking(track, large, query)}
    rounds = [(_bare(large, query)[0], *track.seconds(runners, 1).values()) for _ in range(ROUNDS)]
    bare, start_up, whole = map(statistics.median, zip(*rounds, strict=True))
    against = f"The bare query, {bare:.2f} s, plus start-up, {start_up:.2f} s"
    row(title, against, whole / (bare + start_up))


def main(server: str) -> None:
    with contextlib.ExitStack() as made:
        track = Track(Path(made.enter_context(tempfile.TemporaryDirectory())))
        scripts = {"small": _sales(100), "tenth": _sales(ROWS // 10), "large": _sales(ROWS)}
        scripts["wide"] = _sales(100) + _ledgers(TABLES - 2)
        small, tenth, large, wide = (
            made.enter_context(_database(server, name, script)) for name, script in scripts.items()
        )
        print(f"{hardware()}\n")
        row("Measure", "Against", "codeact")
        row(*["---"] * 3)
        for title in QUERIES:
            _against_the_bare_query(track, small, large, title)
        query = QUERIES["Group-by"]
        less, more = (track.peak(_asking(track, one, query)) for one in (tenth, large))
        row("Peak memory", f"A tenth of the rows, {less / 2**20:.0f} MB", more / less)
        runners = {"small": _asking(track, small, query), "wide": _asking(track, wide, query)}
        start_up, whole = track.seconds(runners, ROUNDS).values()
        row(f"{TABLES} tables", f"Start-up, {start_up:.2f} s", whole / start_up)


if __name__ == "__main__":
    main(sys.argv[1])
