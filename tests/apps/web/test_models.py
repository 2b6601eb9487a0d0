"""Which model answers, which key it gets, and what it sees."""

import pytest
from scripted import Scripted, block, refusal

TOTAL = block("final_answer(df['paid'].sum())")
KEY = "typed-key-1234567890"


@pytest.fixture
def other():
    server = Scripted()
    yield server
    server.close()


def choose(talk, key="", **choice):
    talk.until(lambda: not talk.app["model"]["job"]["isRunning"])
    talk.client.post("/model", choice={"kind": "endpoint", **choice}, key=key)
    talk.hear()
    talk.until(lambda: not talk.app["model"]["job"]["isRunning"])
    return talk.app["model"]


def test_a_typed_address_gets_the_typed_key_and_no_other(
    start, sales, model, other, monkeypatch, tmp_path
):
    monkeypatch.setenv("OPENAI_API_KEY", "existing-key-1234567890")
    talk = start().begin({"sales.csv": sales.read_bytes()})
    other.says(TOTAL)
    talk.until(lambda: talk.app["model"]["current"])
    assert talk.app["model"]["earlier"]["address"] == model.url
    choose(talk, address=other.url)
    shown = choose(talk, KEY, address=other.url, name="big")
    assert talk.ask("How much?")["answer"]["status"] == "answered"
    assert other.keys == ["Bearer unused", f"Bearer {KEY}", f"Bearer {KEY}"]
    assert shown["current"] == {"name": "big", "host": other.url.split("/")[2]}
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY not in str((shown, stored))


def test_a_model_that_does_not_work_leaves_the_last_in_place(talk, other):
    other.says(refusal(401, f"Bad key {KEY}"))
    shown = choose(talk, KEY, address=other.url, name="big")
    assert "refused the key" in shown["job"]["problem"]["text"] and KEY not in str(shown)
    for choice in ({"address": "file:///x"}, {"address": other.url, "name": "embedded:/x.gguf"}):
        assert choose(talk, **choice)["job"]["problem"]["kind"] == "input"
    assert choose(talk, kind="named", name="./x.gguf")["current"]["name"] == "named"


def test_with_no_model_nothing_is_fetched_until_one_is_chosen(start, sales, other):
    talk = start(base_url=None, model=None).begin({"sales.csv": sales.read_bytes()})
    talk.ask("How much?")
    assert talk.state["job"]["problem"]["text"] == "No model is chosen yet."
    other.says(TOTAL)
    choose(talk, address=other.url)

    talk = start(base_url=None, model=None).begin({"sales.csv": sales.read_bytes()})
    assert talk.ask("How much?")["answer"]["status"] == "answered"


def test_the_private_switch_holds_in_an_open_conversation_and_after_a_restart(start, talk, model):
    model.says(block("print(df)"), TOTAL)
    talk.ask("How much?")
    assert "Mocha" in str(model.requests)
    talk.client.post("/privacy", private=True)
    model.requests.clear()
    model.says(block("print(df)"), TOTAL)
    talk.ask("And again?")
    assert model.requests and "Mocha" not in str(model.requests)
    assert start().http.get("/watch").json()["app"]["model"]["isPrivate"]
