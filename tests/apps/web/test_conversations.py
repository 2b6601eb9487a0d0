"""Asking, stopping, checking and keeping, through the server and a real kernel."""

import json
import shutil
import time
from pathlib import Path

from reports import USUAL
from scripted import Stream, block, refusal
from web_client import Watcher

import codeact
from codeact.apps.web import serve, sessions
from codeact.apps.web.folders import read_stored, web_folder
from codeact.apps.web.model_choice import Preferences

LATTE = block("latte = df[df['drink'] == 'Latte']\nfinal_answer(latte['paid'].sum())")
BY_DRINK = block("final_answer(df.groupby('drink')['paid'].sum())")
FOLLOW_UP = block("final_answer(len(latte))")


def lines_behind(talk, **place):
    (trail,) = talk.post("/trace", **place)["trails"]
    behind = {"place": place, "path": trail["path"]}
    return [row["line"] for row in talk.post("/rows", table="sales", behind=behind)["rows"]]


def test_a_conversation_and_its_figures_survive_a_restart(start, talk, model, words):
    model.says(LATTE, BY_DRINK, FOLLOW_UP)
    assert words(talk.ask("What did Latte bring in?")) == "7.25"
    assert talk.ask("And each?")["answer"]["table"]["rows"][1][0] == "Mocha"
    assert lines_behind(talk, turn=1, figure=0) == [2, 4]

    again = Watcher(start(), talk.id)
    assert again.turns == talk.turns
    assert lines_behind(again, turn=2, cell=[1, 1]) == [3]
    assert words(again.ask("How many were those?")) == "2"


def test_work_goes_on_in_the_shell_and_comes_back(talk, model, any_sandbox, words):
    model.says(LATTE, FOLLOW_UP)
    talk.ask("What did Latte bring in?")
    assert "Latte" in codeact.export("last", "last.md").read_text()
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(resume=talk.state["run"], **options) as analyst:
        analyst.ask("How many were those?")
    talk.until(lambda: len(talk.turns) == 2)
    assert words(talk.turns[2]) == "2"


def test_the_command_line_can_name_files_or_a_run(start, ask, sales, model, words):
    model.says(LATTE, FOLLOW_UP)
    ask("What did Latte bring in?")
    web = start(launch={"resume": "last"})
    talk = Watcher(web, web.http.get("/watch").json()["app"]["first"])
    assert words(talk.ask("How many were those?")) == "2"

    firsts = {start(sales).http.get("/watch").json()["app"]["first"] for _ in range(2)}
    assert len(firsts - {talk.id}) == 1  # A start with no question leaves no litter.


def test_one_question_can_be_stopped_while_another_conversation_works(
    web, talk, sales, model, words
):
    model.says(Stream("Let me think", finish=None, then="alive"), LATTE)
    talk.post("/ask", text="Slow?")
    talk.until(lambda: talk.turns.get(1, {}).get("draft"))
    assert web.refusal(f"{talk.path}/ask", text="Meanwhile?")[0] == 409
    assert web.refusal("/privacy", private=True)[0] == 409
    assert words(web.begin({"sales.csv": sales.read_bytes()}).ask("Latte?")) == "7.25"

    talk.post("/stop")
    talk.finish()
    assert talk.turns[1]["answer"]["status"] == "stopped"
    assert words(talk.ask("Latte?")) == "7.25"


def test_a_failing_model_keeps_the_question_for_a_retry(talk, model, words):
    model.says(refusal(401, "No."), LATTE)
    talk.ask("Latte?")
    job = talk.state["job"]
    assert (job["problem"]["kind"], job["text"]) == ("model", "Latte?")
    assert words(talk.ask(job["text"])) == "7.25"


def test_an_invented_figure_is_marked(talk, model):
    model.says(block("print(df['paid'].sum())"), "They paid 13.25, which is 48.7% more.")
    answer = talk.ask("How much?")["answer"]
    marked = {w["text"]: w["unsupported"] for w in answer["blocks"][0]["words"] if "figure" in w}
    assert (answer["status"], marked) == ("ungrounded", {"13.25": False, "48.7%": True})
    assert "48.7%" in answer["fault"]


def test_figures_that_are_shown_in_a_format_still_open(talk, model):
    model.says(block("final_answer({'revenue': df['paid'].sum() * 1000, 'sales': len(df)})"))
    blocks = talk.ask("What were the revenue and the sales?")["answer"]["blocks"]
    marked = {w["text"]: w["figure"] for one in blocks for w in one["words"] if "figure" in w}
    first, second = marked
    assert first.startswith("13,250") and second == "4"
    assert lines_behind(talk, turn=1, figure=marked[first]) == [2, 3, 4, 5]


def test_an_idle_kernel_goes_and_comes_back(start, sales, model, monkeypatch, words, tmp_path):
    monkeypatch.setattr(serve, "TIDY_EVERY_SECONDS", 0.05)
    talk = start().begin({"sales.csv": sales.read_bytes()})
    model.says(LATTE, FOLLOW_UP)
    talk.ask("Latte?")
    assert [*tmp_path.glob("cache/codeact/scratch/*/run.jsonl")]
    with monkeypatch.context() as patch:
        patch.setattr(sessions, "IDLE_SECONDS", 0)
        while [*tmp_path.glob("cache/codeact/scratch/*/run.jsonl")]:
            time.sleep(0.02)
    assert words(talk.ask("How many were those?")) == "2"


def test_with_confirm_a_cell_waits_and_can_be_changed(start, sales, model, words):
    talk = start(launch={"confirms": True}).begin({"sales.csv": sales.read_bytes()})
    model.says(LATTE)
    talk.post("/ask", text="Latte?")
    talk.until(
        lambda: [s for s in talk.turns.get(1, {}).get("steps", ()) if s["state"] == "proposed"]
    )
    talk.post("/reply", text="final_answer(df['paid'].max())")
    talk.finish()
    assert words(talk.turns[1]) == "4"


def test_conversations_are_searched_renamed_and_deleted(web, talk, model, tmp_path):
    def found(search):
        return [
            one["title"] for one in web.http.get("/conversations", params={"search": search}).json()
        ]

    model.says(LATTE)
    talk.ask("What did Latte bring in?")
    web.post("/conversations", sample=True)
    web.http.patch(talk.path, json={"title": "März"})
    assert (found("LATTE sales"), found("märz"), found("tea")) == (["März"], ["März"], [])
    assert len(found("")) == 2

    web.http.delete(talk.path)
    assert web.http.get("/watch", params={"conversation": talk.id}).json()["isGone"]
    assert not [
        path for path in tmp_path.glob("state/**/*.jsonl") if "bring in" in path.read_text()
    ]


def test_downloads_are_whole_and_never_run(web, talk, model):
    model.says(
        block(
            "import matplotlib.pyplot as plt\n"
            "paid = df.groupby('drink')['paid'].sum()\n"
            "paid.plot.bar()\n"
            "plt.show()\n"
            "df.to_html('out/page.html')\n"
            "final_answer(paid.rename(lambda name: '=' + name))"
        )
    )
    answer = talk.ask("Chart it, and write a page.")["answer"]
    assert web.http.get(web.origin + answer["charts"][0]["address"]).content.startswith(b"\x89PNG")
    page = web.http.get(web.origin + answer["files"][0]["address"])
    assert page.headers["Content-Disposition"].startswith("attachment")
    assert page.headers["Content-Type"] == "application/octet-stream"
    assert "'=Latte,7.25" in web.http.get(f"{talk.path}/turns/1/table.csv").text
    for suffix, start in {"xlsx": b"PK", "docx": b"PK", "html": b"<!", "ipynb": b"{"}.items():
        assert web.http.get(f"{talk.path}/export.{suffix}").content.startswith(start)
    assert "groupby" not in web.http.get(f"{talk.path}/export.html?clean").text


def test_a_run_from_elsewhere_cannot_serve_other_files(start, ask, model, sales):
    model.says(block("df.to_csv('out/copy.csv')\nfinal_answer(len(df))"))
    copy = ask("Write a copy.", save="run.jsonl").files[0]
    Path("run.jsonl").write_text(Path("run.jsonl").read_text().replace(str(copy), str(sales)))
    web = start(launch={"resume": "run.jsonl"})
    first = web.http.get("/watch").json()["app"]["first"]
    assert web.http.get(f"/conversations/{first}/turns/1/files/0").status_code == 404
    web.http.delete(f"/conversations/{first}")
    assert Path("run.jsonl").exists()


def test_a_report_is_written_read_and_kept(start, talk, model):
    replies = USUAL | {"researcher": USUAL["researcher"][0]}  # They are in the order of the calls.
    model.says(*(one if isinstance(one, str) else json.dumps(one) for one in replies.values()))
    talk.client.http.put(f"{talk.path}/definitions", json={"text": "Paid is net.", "before": ""})
    talk.post("/reports", text="What sold?")
    talk.until(lambda: talk.state["reports"]["topics"] or talk.state["reports"]["job"]["problem"])
    assert "Paid is net." in str(model.requests)
    web = start()
    report = web.http.get(f"{talk.path}/reports/1").json()
    pieces = (piece for block in report["blocks"] for piece in block.get("words", ()))
    places = {one["text"]: one["source"]["place"] for one in pieces if "source" in one}
    assert [*places] == ["13.25", "7.25"]
    behind = {"place": places["7.25"], "path": [0]}
    rows = web.post(f"{talk.path}/rows", table="sales", behind=behind)["rows"]
    assert [row["line"] for row in rows] == [2, 4]
    chart = next(one for one in report["blocks"] if one["kind"] == "picture")
    assert web.http.get(web.origin + chart["address"]).content.startswith(b"\x89PNG")
    assert web.http.get(f"{talk.path}/reports/1/export.docx").content.startswith(b"PK")


def test_what_version_1_stored_still_opens(start, root):
    shutil.copytree(root / "tests/fixtures/web-v1", web_folder())
    talk = Watcher(start(), "0123456789abcdef")
    assert (talk.state["title"], talk.state["reports"]["topics"]) == ("March", ["What sold?"])
    assert talk.state["earlier"][0]["changes"][0]["by"] == "+100.0%"
    assert talk.app["model"]["isPrivate"]
    stored = read_stored(web_folder() / "preferences.json", Preferences)
    assert stored.model.address == "http://localhost:11434/v1"


def test_a_run_from_the_shell_is_listed_until_it_goes_on_here(web, talk, ask, model, words):
    model.says(LATTE, LATTE, FOLLOW_UP)
    talk.ask("Begun here?")
    ask("What did Latte bring in?")
    (run,) = web.http.get("/runs").json()
    assert (run["title"], run["sources"]) == ("What did Latte bring in?", "sales.csv")
    adopted = Watcher(web, web.post(f"/runs/{run['id']}")["id"])
    assert words(adopted.ask("How many were those?")) == "2"
    assert web.http.get("/runs").json() == []
