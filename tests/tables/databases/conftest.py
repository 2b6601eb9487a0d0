import contextlib
import sqlite3

import database_servers
import duckdb
import pytest

from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.tables.open import Loader

SHOP = """
CREATE TABLE drinks (id INTEGER PRIMARY KEY, name VARCHAR(20), kind VARCHAR(20));
CREATE TABLE sales (
    id INTEGER PRIMARY KEY, drink_id INTEGER, day DATE, paid DECIMAL(8, 2), cups INTEGER,
    shop VARCHAR(20), FOREIGN KEY (drink_id) REFERENCES drinks (id));
CREATE TABLE shops (shop VARCHAR(20), town VARCHAR(20));
CREATE TABLE rents (shop VARCHAR(20), rent INTEGER);
INSERT INTO drinks VALUES (1, 'Latte', 'coffee'), (2, 'Mocha', 'coffee'), (3, 'Chai', 'tea'),
    (4, 'Sencha', 'tea');
INSERT INTO sales VALUES
    (1, 1, '2025-02-01', 3.50, 1, 'North'), (2, 1, '2025-02-10', 7.00, 2, 'South'),
    (3, 2, '2025-03-18', 4.10, 1, 'North'), (4, 2, '2025-03-20', 8.20, 2, 'Pier'),
    (5, 3, '2025-03-23', 2.25, NULL, 'North');
INSERT INTO shops VALUES ('North', 'Leeds'), ('South', 'York');
INSERT INTO rents VALUES ('North', 100), ('North', 120), ('South', 90), ('Pier', 80);
CREATE VIEW takings AS SELECT shop, SUM(paid) AS paid FROM sales GROUP BY shop
"""
SERVERS = {"postgresql": database_servers.PostgreSQL, "mysql": database_servers.MariaDB}


@pytest.fixture(scope="session")
def servers(unavailable):
    """Gives the server of a kind, which is started when it is first wanted."""
    started = {}

    def server(kind):
        if kind not in started:
            try:
                __import__({"postgresql": "psycopg", "mysql": "pymysql"}[kind])
                started[kind] = SERVERS[kind]()
            except (database_servers.Missing, ImportError) as error:
                unavailable(str(error))
            started[kind].shop = started[kind].create("shop", SHOP)
        return started[kind]

    yield server
    for one in started.values():
        one.close()


@pytest.fixture(params=SERVERS)
def server(request, servers):
    return servers(request.param)


@pytest.fixture
def postgresql(servers):
    return servers("postgresql")


@pytest.fixture
def mariadb(servers):
    return servers("mysql")


@pytest.fixture
def database_file(tmp_path):
    """Writes a SQLite or DuckDB file, under a name that does not show which."""

    def write(kind, script=SHOP, name="shop.dat"):
        path = tmp_path / name
        if kind == "sqlite":
            with contextlib.closing(sqlite3.connect(path)) as link:
                link.executescript(script)
        else:
            duckdb.connect(path).execute(script).close()
        return path

    return write


@pytest.fixture(params=["sqlite", "duckdb", *SERVERS])
def shop(request, servers, database_file):
    """The same small database, as a source of each kind."""
    kind = request.param
    return servers(kind).shop if kind in SERVERS else str(database_file(kind))


@pytest.fixture
def targets(tmp_path):
    path = tmp_path / "targets.csv"
    path.write_text("shop,share,opened\nNorth,0.5,2020-01-31\nWest's,0.25,2021-02-28\n")
    return path


@pytest.fixture
def opened():
    """Opens sources, and gives the loader and the tables by name."""
    with contextlib.ExitStack() as stack:

        def open_(*sources, **settings):
            loader = stack.enter_context(contextlib.closing(Loader(Settings(**settings))))
            return loader, {t.name: t for t in loader.read(sources, {}, ReadOptions())}

        yield open_
