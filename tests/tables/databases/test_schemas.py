"""What the model is told of a database."""

# ruff: noqa: E501 (a query reads best on one line)
import pytest
from database_servers import answering

from codeact.agent.prompting.profile.naming import tokens
from codeact.agent.prompting.profile.profile import BUDGET, Profile


def test_500_tables_stay_within_the_budget(database_file, opened):
    script = "".join(
        f"CREATE TABLE ledger_{n}_{chr(97 + n % 26) * 3} (id INTEGER PRIMARY KEY, code_{n} TEXT);"
        for n in range(497)
    )
    script = f"""BEGIN; {script}
        CREATE TABLE parrots (id INTEGER PRIMARY KEY, colour TEXT);
        CREATE TABLE owners (id INTEGER PRIMARY KEY, town TEXT);
        CREATE TABLE x17 (a INTEGER REFERENCES parrots, b INTEGER REFERENCES owners);
        INSERT INTO parrots VALUES (1, 'green'); COMMIT"""
    profile = Profile([*opened(database_file("sqlite", script))[1].values()], private=False)
    details = profile.details("Which owner has most parrots?")
    assert tokens(profile.text) + tokens(details) <= BUDGET
    assert all(part in details for part in ('"green"', 'table "owners"', "references parrots.id"))
    assert "ledger" not in details
    assert "code_311" in profile.schema.describe_tables("ledger_311_zzz")
    assert "No table" in profile.schema.describe_tables("zeppelin")


def test_a_large_table_is_sampled_and_never_scanned(postgresql, opened):
    address = postgresql.create(
        "large",
        """CREATE SCHEMA shop; CREATE UNLOGGED TABLE shop.visits WITH (autovacuum_enabled = off) AS
            SELECT n, CASE WHEN n < 150000 THEN 'early' ELSE 'late' END AS phase
            FROM generate_series(1, 300000) n;
        COMMENT ON COLUMN shop.visits.phase IS 'Before or after the move';
        CREATE VIEW endless AS SELECT COUNT(*) FROM shop.visits a, shop.visits b; ANALYZE""",
    )
    loader, tables = opened(address)
    text = Profile([*tables.values()], private=False).text
    assert 'table "shop.visits": about 300000 rows' in text and "Before or after the move" in text
    assert "in a sample, " in text and '"early"' in text and '"late"' in text
    assert 'view "endless": rows not counted' in text
    loader.close()
    postgresql.drop_connections()  # A session reports what it has read when it ends.
    ((read,),) = postgresql.run("SELECT seq_tup_read FROM pg_stat_user_tables", "large")
    assert 0 < read < 20_000


def test_a_value_that_cannot_be_shown_is_no_null(server, opened):
    picture = {"postgresql": "BYTEA", "mysql": "BLOB"}[server.scheme]
    script = f"""CREATE TABLE t (picture {picture}, spot POINT, label TEXT);
        INSERT INTO t VALUES ('x', POINT(1, 2), 'quay'), (NULL, POINT(3, 4), NULL)"""
    table = opened(server.create("odd", script))[1]["t"]
    assert [table.facts(name).missing for name in table.data.column_names] == [1, 0, 1]
    assert table.facts("label").commonest == ("quay",)


CHINOOK = {
    "postgresql": ("Chinook_PostgreSql.sql", "CREATE TABLE album"),
    "mysql": ("Chinook_MySql.sql", "CREATE TABLE `Album`"),
}
REVENUE = """SELECT SUM(l.UnitPrice * l.Quantity) FROM InvoiceLine l
    JOIN Track t ON t.TrackId = l.TrackId JOIN Genre g ON g.GenreId = t.GenreId
    JOIN Invoice i ON i.InvoiceId = l.InvoiceId WHERE g.Name = 'Rock' AND BillingCountry = 'Germany'"""


@pytest.mark.parametrize("kind", ["sqlite", *CHINOOK])
def test_chinook(kind, shared, servers, start, model):
    source, query = shared / "chinook" / "Chinook_Sqlite.sqlite", REVENUE
    if kind in CHINOOK:
        name, first = CHINOOK[kind]
        script = source.with_name(name).read_text("utf-8-sig")
        source = servers(kind).create("chinook", script[script.index(first) :])
    if kind == "postgresql":
        for word in ("Price", "Line", "Id", "Country"):
            query = query.replace(word, f"_{word}")
    model.says(answering(query))
    with start(source) as talk:
        answer = talk.ask("What did rock bring in from Germany?")
    assert (answer.status, answer.warnings) == ("answered", [])
    assert answer.value == pytest.approx(61.38)
    prompt = str(model.requests[0]["messages"])
    assert '"Germany"' in prompt and '"Rock"' in prompt and "puja_srivastava" not in prompt
