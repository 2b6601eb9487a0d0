"""Databases that are named in the page or on the command line. No password is ever stored."""

import sqlite3

import database_servers
import pytest
from database_servers import PASSWORD
from scripted import block
from web_client import Watcher

SHOP = "CREATE TABLE sales (id INTEGER PRIMARY KEY, paid INTEGER); INSERT INTO sales VALUES (1, 5)"
TOTAL = block("final_answer(sql('SELECT SUM(paid) AS paid FROM sales')['paid'].item())")


@pytest.fixture(scope="module")
def server(unavailable):
    try:
        server = database_servers.PostgreSQL()
    except database_servers.Missing as error:
        unavailable(str(error))
    yield server
    server.close()


@pytest.fixture
def login(server):
    server.create("shop", SHOP)
    place = {"engine": "postgresql", "host": "127.0.0.1", "port": server.port, "database": "shop"}
    return place | {"user": "writer", "password": PASSWORD}


def holds_the_password(folder):
    return any(b"s3cr" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def rows_behind(talk):
    behind = {"place": {"turn": 1, "figure": 0}, "path": [0]}
    assert talk.post("/queried", **behind)["rows"] == 1
    return [row["cells"] for row in talk.post("/rows", table="sales", behind=behind)["rows"]]


def test_a_database_is_asked_replayed_and_logged_in_to_again(
    start, web, server, login, model, words, tmp_path
):
    model.says(TOTAL)
    talk = Watcher(web, web.post("/conversations", login=login)["id"])
    assert words(talk.ask("How much?")) == "5"
    assert rows_behind(talk) == [["1", "5"]]
    server.run("INSERT INTO sales VALUES (2, 7)", "shop")
    today = Watcher(web, talk.post("/replay")["id"])
    today.until(lambda: today.state.get("earlier"))
    today.until(lambda: today.state.get("data"))
    assert (words(today.turns[1]), today.state["outdated"]) == ("12", 0)

    again = Watcher(web := start(), talk.id)
    again.until(lambda: again.state["opening"]["problem"])
    assert again.state["opening"]["problem"]["login"]["port"] == server.port
    for wrong in ({"password": "wrong"}, {"database": "postgres"}):
        assert web.refusal(f"{talk.path}/login", login=login | wrong)[0] == 400
    again.post("/login", login=login)
    assert words(again.ask("And now?")) == "12"
    assert not holds_the_password(tmp_path)


def test_a_typed_server_gets_no_password_of_this_machine(web, login, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert web.refusal("/conversations", login=login | {"password": ""})[0] == 400
    assert web.refusal("/conversations", login=login | {"host": "%2Ftmp"})[0] == 400
    assert web.refusal("/conversations", named="sales.csv")[0] == 400
    assert web.http.get("/conversations").json() == []


def test_an_address_on_the_command_line_is_stored_without_its_password(
    start, server, login, model, words, tmp_path
):
    model.says(TOTAL)
    web = start(server.address("shop"))
    talk = Watcher(web, web.http.get("/watch").json()["app"]["first"])
    assert words(talk.ask("How much?")) == "5"
    assert not holds_the_password(tmp_path)


def test_a_database_file_can_be_uploaded(web, model, words, tmp_path):
    sqlite3.connect(tmp_path / "shop.db").executescript(SHOP).connection.close()
    model.says(TOTAL)
    talk = web.begin({"shop.db": (tmp_path / "shop.db").read_bytes()})
    assert words(talk.ask("How much?")) == "5"
    assert talk.post("/rows", table="sales")["rows"][0]["cells"] == ["1", "5"]
    assert rows_behind(talk) == [["1", "5"]]


def test_starters_are_about_the_table_with_dated_amounts(web, shared):
    talk = web.begin({"shop.db": (shared / "chinook/Chinook_Sqlite.sqlite").read_bytes()})
    assert talk.state["data"]["starters"][0].endswith("Total, in Invoice?")
