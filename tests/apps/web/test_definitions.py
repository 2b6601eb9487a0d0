"""Definitions are edited in the page, and an approved answer becomes a worked example."""

from scripted import block
from web_client import Watcher

TOTAL = "final_answer(df['paid'].sum())"
FISCAL = "The fiscal year starts in April."


def definitions_of(talk):
    talk.client.http.get(f"{talk.path}/definitions")
    talk.hear()
    return talk.state["definitions"]


def save(talk, text, before=""):
    return talk.client.http.put(f"{talk.path}/definitions", json={"text": text, "before": before})


def test_definitions_and_approved_answers_reach_the_next_upload(web, talk, model, sales):
    model.says(block(TOTAL))
    talk.ask("How much was paid?")
    talk.post("/turns/1/approve")
    assert save(talk, FISCAL).is_success
    assert save(talk, "Another tab's words.").status_code == 409
    shown = definitions_of(talk)
    assert (shown["text"], shown["approved"]) == (FISCAL, [1]) and "April" in shown["fiscalYear"]

    web.begin({"april.csv": sales.read_bytes()}).ask("How much was paid in all?")
    assert FISCAL in str(model.requests[-1]) and TOTAL in model.heard()

    question = {"question": "How much was paid?"}
    web.http.request("DELETE", f"{talk.path}/definitions/examples", json=question)
    assert definitions_of(talk) == shown | {"approved": [], "examples": []}


def test_definitions_lie_beside_named_files_and_come_with_uploaded_ones(start, sales):
    web = start(sales)
    save(Watcher(web, web.http.get("/watch").json()["app"]["first"]), FISCAL)
    assert sales.with_name("codeact.md").read_text() == f"{FISCAL}\n"
    talk = web.begin({"sales.csv": sales.read_bytes(), "codeact.md": b"Paid is in euros."})
    assert definitions_of(talk)["text"] == "Paid is in euros."
