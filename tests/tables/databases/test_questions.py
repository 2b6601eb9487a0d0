"""Whole questions about each kind of database."""

# ruff: noqa: E501 (a query reads best on one line)
import pytest
from database_servers import answering
from scripted import block

from codeact import SandboxError

JOINED = "FROM sales s JOIN drinks d ON d.id = s.drink_id"
DOUBTED = {
    "SELECT SUM(paid) FROM sales WHERE shop = 'Nort'": '"Nort" matches nothing in "shop". The '
    'nearest value is "North"',
    f"SELECT COUNT(*) {JOINED} WHERE name LIKE '%Cortado%'": '"Cortado" matches nothing',
    "SELECT COUNT(*) FROM sales WHERE shop IN ('North', 'Sooth')": '"Sooth" matches nothing',
    "SELECT COUNT(*) FROM sales WHERE day > '2026-01-01'": "A filter keeps no rows",
    "SELECT SUM(paid) FROM sales JOIN shops USING (shop)": "drops 1 of 5 rows, which have no match, "
    'such as "Pier"',
    "SELECT SUM(paid) FROM shops t, sales s WHERE s.shop = t.shop": "drops 1 of 5 rows",
    "SELECT COUNT(town) FROM sales s LEFT JOIN shops t ON t.shop = s.shop": "leaves gaps in 1 of 5",
    "WITH x AS (SELECT paid FROM sales s JOIN rents r ON r.shop = s.shop) SELECT SUM(paid) FROM x": (
        'repeats rows, and makes 8 of 5: the other table has more than one for "North"'
    ),
    "SELECT SUM(d.id) FROM drinks d JOIN sales s ON d.id = s.drink_id": "repeats rows",
    f"SELECT SUM(d.id) {JOINED}": "repeats rows",
    f"SELECT SUM(CASE WHEN paid > 0 THEN d.id END) {JOINED}": "repeats rows",
    "SELECT SUM(paid * share) FROM sales JOIN targets USING (shop)": "drops 2 of 5 rows",
    f"SELECT name {JOINED} GROUP BY name ORDER BY COUNT(*) DESC LIMIT 1": "tie for first place, at 2",
    "SELECT shop FROM targets ORDER BY share * 0 LIMIT 1": "tie for first place",
    "SELECT name FROM drinks WHERE id = (SELECT drink_id FROM sales GROUP BY 1 "
    "ORDER BY COUNT(*) DESC LIMIT 1)": "tie for first place",
}
SOUND = [
    f"SELECT name, SUM(paid) AS paid {JOINED} WHERE kind = 'coffee' GROUP BY 1 ORDER BY 2 DESC LIMIT 1",
    "SELECT name, COUNT(s.id) AS n FROM drinks d LEFT JOIN sales s ON d.id = s.drink_id GROUP BY 1",
    "SELECT name FROM drinks d LEFT JOIN sales s ON d.id = s.drink_id WHERE s.id IS NULL",
    "SELECT SUM(paid) FROM sales s JOIN rents r ON r.shop = s.shop WHERE rent < 110",
    "SELECT COUNT(DISTINCT s.id) FROM sales s JOIN rents r ON r.shop = s.shop",
    "SELECT SUM(paid) FROM sales s JOIN (SELECT id FROM drinks WHERE id < 2) d ON d.id = drink_id",
    "SELECT COUNT(*) FROM sales WHERE shop IS NULL",
    f"SELECT SUM(CASE d.kind WHEN 'coffee' THEN 1 ELSE 0 END) {JOINED}",
    "SELECT SUM(price) FROM sales JOIN (SELECT id, id + 0.5 AS price FROM drinks) d ON d.id = drink_id",
    "SELECT COUNT(*) FROM sales part JOIN sales whole ON part.cups = whole.id",
    "SELECT name FROM drinks ORDER BY LENGTH(name) < 6, name LIMIT 1",
]


def test_a_conversation_on_a_database_and_a_spreadsheet(start, model, shop, targets):
    with start(shop, targets) as talk:
        model.says(answering("SELECT SUM(cups) FROM sales"))
        answer = talk.ask("How many cups?")
        assert (answer.status, answer.value, answer.warnings) == ("answered", 6, [])
        assert type(answer.value) is int
        prompt = model.requests[0]["messages"][0]["content"]
        assert 'table "sales": 5 rows' in prompt and 'view "takings"' in prompt
        assert "references drinks.id)" in prompt and '"North", "' in prompt
        assert f"dialect of {talk._open.tables[-1].engine.dialect}" in prompt

        def with_offered_days(request):
            days = (
                request["messages"][-1]["content"].split("means the rows where ")[1].split("\n")[0]
            )
            return answering(f"SELECT SUM(paid) FROM sales WHERE {days}")

        model.says(with_offered_days)
        assert talk.ask("What were the sales last month?").value == 10.5

        model.says(
            block('sql("DELETE FROM sales")'),
            block('tables["sales"].paid'),
            answering(
                "SELECT SUM(paid * share) FROM targets t JOIN sales s ON s.shop = t.shop "
                "WHERE s.shop = 'North' AND opened < day"
            ),
        )
        answer = talk.ask("What is the share of North?")
        assert answer.value == pytest.approx(4.925) and answer.status == "answered"
        assert "is in a database, so query it" in model.heard()

        model.says(block('final_answer(sql("SELECT 41 + 1").iloc[0, 0])'))
        assert talk.ask("And the rest?").status == "ungrounded"

        for query, doubt in DOUBTED.items():
            model.says(answering(query))
            assert doubt in " ".join(talk.ask("Which?").warnings), query
        for query in SOUND:
            model.says(answering(query))
            assert talk.ask("Which?").warnings == [], query


def test_a_conversation_outlasts_its_server(start, model, postgresql):
    with start(postgresql.shop) as talk:
        model.says(block('cups = sql("SELECT cups FROM sales").cups\nfinal_answer(cups.sum())'))
        assert talk.ask("How many cups?").value == 6
        postgresql.stop()
        try:
            model.says(answering("SELECT COUNT(*) FROM sales"))
            with pytest.raises(SandboxError, match="does not answer"):
                talk.ask("How many sales?")
        finally:
            postgresql.start()
        model.says(block('final_answer(cups.sum() + len(sql("SELECT * FROM sales")))'))
        assert talk.ask("And both?").value == 11


def test_the_check_of_a_ranking_costs_the_server_no_second_query(start, model, server, monkeypatch):
    with start(server.shop) as talk:
        (database,) = talk._open.state.workspace._loader.databases.servers
        sent, stream = [], database.stream
        monkeypatch.setattr(
            database, "stream", lambda *given: sent.append(given[1]) or stream(*given)
        )
        query = "SELECT kind, COUNT(*) AS n FROM drinks GROUP BY 1 ORDER BY n DESC LIMIT 1"
        model.says(block(f"final_answer(sql({query!r}))"))
        answer = talk.ask("Which?")
    assert len(answer.value) == 1 and "tie for first place" in answer.warnings[0]
    assert len([one for one in sent if "drinks" in one]) == len(answer.cells)
