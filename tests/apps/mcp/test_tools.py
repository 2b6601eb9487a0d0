import base64
import io
import json
import re

import openpyxl
import pytest
from PIL import Image
from scripted import block
from web_client import Client, Watcher, started

import codeact
from codeact.records import read_run

LATTE = "final_answer(df.loc[df.drink == 'Latte', 'paid'].sum())"


def test_the_tools_are_described_in_few_words(host):
    tools = host.tools
    assert [t.name for t in tools] == [
        "open_tables",
        "run_python",
        "check_answer",
        "replay",
        "export",
    ]
    assert all("session" in tool.input_schema["properties"] for tool in tools)
    said = [host.client.instructions, *(t.description + json.dumps(t.input_schema) for t in tools)]
    assert max(map(len, said)) < 2000
    assert len(re.findall(r"\w{1,8}|[^\w\s]{1,2}", " ".join(said))) < 1700


def test_a_question_is_checked_kept_replayed_and_exported(host, any_sandbox):
    (host.data / "codeact.md").write_text("- Takings are the sum of paid.\n")
    opened = host("open_tables", paths=["sales.csv"])
    assert (
        '"drink"' in opened and "Takings are the sum" in opened and "execute_python" not in opened
    )
    assert "KeyError" in host.error(
        "run_python", code="df['price']", question="What did Latte take?"
    )
    assert "7.25" in host("run_python", code=LATTE)

    wrong = host("check_answer", answer="Latte took 8.25.")
    assert wrong["status"] == "ungrounded" and "8.25" in wrong["warnings"][0]
    right = host("check_answer", answer="Latte took 7.25.")
    assert (right["status"], right["value"], right["warnings"]) == ("answered", 7.25, [])
    (cited,) = (one for one in right["citations"] if one["figure"] == "7.25")
    assert (cited["cell"], cited["rows"]) == (2, [{"table": "sales", "count": 2, "lines": [2, 4]}])

    kept = host.last_run
    (question,) = read_run(kept).questions
    assert (question.title, question.finished.text) == ("What did Latte take?", "Latte took 7.25.")
    again = codeact.replay(kept, sandbox=any_sandbox, progress=False)
    assert (again.status, again.value, again.verified) == ("answered", 7.25, True)

    host("export", out="march.jsonl")
    april = host("replay", run="march.jsonl", paths=["april.csv"])
    assert (april["status"], april["answers"][0]["value"]) == ("answered", 13.25)
    assert (april["data_before"], april["data_now"]) == ("sales.csv", "april.csv")
    (change,) = april["answers"][0]["changes"]
    assert (change["before"], change["now"]) == (7.25, 13.25)
    assert host("check_answer", answer="Latte took 13.25, up from 7.75.")["status"] == "ungrounded"
    assert host("check_answer", answer="Latte took 7.25.")["status"] == "ungrounded"
    told = host("check_answer", answer="Latte took 13.25, up 82.8% from 7.25.")
    assert told["status"] == "answered"
    assert {one["figure"]: one["source"] for one in told["citations"]}["7.25"] == "replay"
    host("export", out="april.md", clean=True)
    sent = (host.data / "out/april.md").read_text()
    assert "13.25" in sent and "final_answer" not in sent
    assert "19.25" in host("run_python", code="print(df.paid.sum())")


def test_the_web_app_opens_an_assistants_run(host, model, monkeypatch):
    host("open_tables", paths=["sales.csv"], question="What did the lattes take?")
    host("run_python", code=f"drinks = df.drink.nunique()\n{LATTE}")
    host("check_answer", answer="Latte took 7.25.")
    monkeypatch.setenv("XDG_STATE_HOME", host.env["XDG_STATE_HOME"])
    model.says(block("final_answer(drinks * 11)"))
    options = ("--base-url", model.url, "--model=m", "--sandbox", host.env["CODEACT_SANDBOX"])
    with started(*options) as address:
        web = Client(address)
        (run,) = web.http.get("/runs", params={"search": "lattes"}).json()
        page = Watcher(web, web.post(f"/runs/{run['id']}")["id"])
        assert "7.25" in str(page.turns[1]["answer"]["blocks"])
        assert "33" in str(page.ask("And eleven for each drink?")["answer"]["blocks"])
        web.http.close()


def test_false_sentences_and_typed_figures_are_not_answers(host):
    host("open_tables", paths="sales.csv", question="Which drink took most?")
    host("run_python", code="print(1234.5)\nprint(df.groupby('drink').paid.sum())")
    for draft in ("In all, 1234.5.", "Mocha took 7.25.", "Tea took the most, at 2.0."):
        assert host("check_answer", answer=draft)["status"] == "ungrounded", draft
    for draft in ("Latte took the most, at 7.25.", "Latte leads with 7.25, and Tea has 2.0."):
        assert host("check_answer", answer=draft)["status"] == "answered", draft

    assert "Latte" in host("run_python", code="print(df[df.drink == 'latte'].paid.sum())")
    host("run_python", code="cannot_answer('no costs')", question="What was the profit?")
    assert host("check_answer", answer="The file has no costs.")["status"] == "unanswerable"


def test_changes_to_tables_last_for_one_question_and_tables_can_be_added(host):
    host("open_tables", paths=["sales.csv"], session="two")
    host("run_python", code="df = df[df.paid > 3]; kept = len(df)", question="How many are dear?")
    host("open_tables", paths=["april.csv"], session="two")
    host("run_python", code="final_answer(len(df) + len(tables['april']))")
    assert host("check_answer", answer="There are 7.")["status"] == "answered"
    assert host("replay")["answers"][0]["value"] == 7
    assert "4 3" in host("run_python", code="print(len(df), kept)", session="two")


def test_an_old_session_comes_back_with_its_variables(host):
    host("open_tables", paths=["sales.csv"], session="old")
    host("run_python", code="total = df.paid.sum(); final_answer(total)")
    for _ in range(3):
        host("open_tables", paths=["april.csv"])
    assert host("check_answer", answer="It is 13.25.", session="old")["value"] == 13.25
    for _ in range(3):
        host("open_tables", paths=["april.csv"])
    assert "13.25" in host("run_python", code="print(total)", session="old")


def test_a_figure_is_cited_briefly_with_its_own_labels_and_rows(host):
    rows = (f"{['Ohio', 'Utah', 'UTAH'][n % 2 + (n == 1)]},{n}" for n in range(60))
    (host.data / "pupils_2015.csv").write_text("\n".join(["state,pupils", *rows]))
    assert "Rules" not in host("open_tables", paths=["pupils_2015.csv"])
    code = (
        "g = df.groupby('state', as_index=False).pupils.sum()\nprint(g)\n"
        "final_answer({'state': g.state[0], 'pupils': g.pupils[0], "
        "'of': {'all': len(df)}, 'n': 7 * len(g)})"
    )
    host("run_python", code=code, question="How many had Ohio in 2015-16?")
    told = host(
        "check_answer", answer="In 2015-16, Ohio had 870 pupils. There are 60 rows, and n is 14."
    )
    pupils, rows, n = told["citations"]
    assert [one["figure"] for one in (pupils, rows, n)] == ["870", "60", "14"]
    assert (rows["labels"], n["labels"]) == (["of", "all"], ["n"])
    (own,) = pupils["rows"]
    assert own["count"] == 30 == len(own["lines"]) + own["more_lines"]

    host("run_python", code="print(df.groupby('state').size(), df.duplicated().sum())")
    host("check_answer", answer="Each has 30 rows.")
    code = "print(df.tail(2))\nfinal_answer(df[df.state == 'Ohio'].pupils.mean())"
    host("run_python", code=code, question="And Ohio's mean?")
    told = host("check_answer", answer="Ohio has 29.")
    assert not told["warnings"] and "labels" not in told["citations"][0]
    (host.data / "pupils_2016.csv").write_text("state,pupils\nOhio,4\nUtah,5\nOhio,6\n")
    first, *_, last = host("replay", paths=["pupils_2016.csv"])["answers"]
    assert "from pupils_2016.csv" in first["notes"][0] and not last["notes"]


def test_charts_come_back_small_and_a_file_keeps_its_name(host):
    host("open_tables", paths=["sales.csv"])
    before = {*host.data.glob("out/*")}
    draw = "df.paid.plot.bar(figsize=(16, 9)); df.head({}).to_csv('out/rows.csv')"
    host("run_python", code=draw.format(1))
    result = host.result(
        "run_python", code="df.to_csv('out/rows.csv')\ndf.paid.plot(figsize=(16, 9))"
    )
    words, picture = result.content
    assert str(host.data / "out/rows.csv") in words.text and result.structured_content is None
    assert max(Image.open(io.BytesIO(base64.b64decode(picture.data))).size) == 800
    files = host("check_answer", answer="The rows are in rows.csv.")["files"]
    assert sorted(files) == sorted(map(str, {*(host.data / "out").iterdir()} - before))
    assert len((host.data / "out/rows.csv").read_text().splitlines()) == 5


def test_a_doubt_can_be_settled_and_large_results_are_cut(host):
    (host.data / "days.csv").write_text("day,n\n01/02/2025,1\n03/04/2025,2\n")
    assert "--date-order" in host("open_tables", paths=["days.csv"])
    settled = host("open_tables", paths=["days.csv"], options="--date-order dmy")
    assert "2025-04-03" in settled and "doubt" not in settled
    shown = host("run_python", code="print('ab ' * 10**5); final_answer('cd ' * 10**5)")
    assert len(shown) < 25_000 and "was cut" in shown


def test_a_hidden_sheet_stays_hidden(host):
    book = openpyxl.Workbook()
    for sheet, row in ((book.active, ["Tea", 1]), (book.create_sheet("Pay"), ["Ada", 9])):
        sheet.append(["name", "amount"]), sheet.append(row)
    book["Pay"].sheet_state = "hidden"
    book.save(host.data / "book.xlsx")
    said = [
        host("open_tables", paths=["book.xlsx"], session="book"),
        host("run_python", code="final_answer(df.amount.sum())"),
        host("check_answer", answer="It is 1."),
        host.error("open_tables", paths=["book.xlsx"], options="--sheet nope"),
    ]
    assert "Hidden sheets" in said[2]["warnings"][0] and not re.search("Ada|Pay", str(said))
    assert "unhide" in host.error("open_tables", paths=["book.xlsx"], options="--sheet pay")
    added = host.error("open_tables", paths=["book.xlsx"], options="--sheet Pay", session="book")
    assert "new session" in added


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("open_tables", {"paths": ["sale.csv"]}, '"sales.csv"'),
        ("open_tables", {"paths": 3}, "valid list"),
        ("open_tables", {"paths": ["../state"]}, "outside the folders"),
        ("open_tables", {"paths": ["sales.csv"], "options": "--describe ../x"}, "not --describe"),
        ("open_tables", {"paths": ["sales.csv"], "options": "--date-order x"}, "dmy"),
        ("open_tables", {"paths": ["sales.csv"], "options": "--sheet 'a"}, "not closed"),
        ("run_python", {"code": " "}, "`code` is empty"),
        ("run_python", {"code": "1", "session": "nope"}, "open_tables|no such session"),
        ("check_answer", {}, "required"),
        ("check_answer", {"answer": "a" * 10_001}, "limit"),
        ("replay", {"run": "sales.csv"}, "not a saved run"),
        ("export", {"out": "../a.html"}, "outside the folders"),
    ],
)
def test_a_bad_argument_gets_an_error_to_act_on(host, tool, arguments, said):
    assert re.search(said, host.error(tool, **arguments))


def test_the_legacy_protocol_and_codeacts_own_model(new_host, model):
    model.says(block("final_answer(total * 2)"))
    with new_host().connected("--base-url", model.url, "--model", "m", mode="legacy") as host:
        assert host.client.protocol_version < "2026"
        assert host.tools[-1].name == "ask"
        assert "open_tables first" in host.error("run_python", code="1")
        assert "sales.csv" in host("open_tables", paths=[])
        host("open_tables", paths=["sales.csv"])
        host("run_python", code="total = df.paid.sum(); print(total)")
        assert (
            host("check_answer", answer="It is 13.25.", question="In all?")["status"] == "answered"
        )
        assert host("ask", question="And twice that?")["value"] == 26.5
    assert "total = df.paid.sum()" in str(model.requests)
    assert [one.title for one in read_run(host.last_run).questions] == [
        "In all?",
        "And twice that?",
    ]


def test_private_data_reaches_only_the_users_page(new_host):
    host = new_host()
    (host.data / "bare.csv").write_text("Ann Lee,Latte Road\nBob Ray,Tea Lane\n")
    code = (
        "print(df); df.groupby('drink').paid.sum().plot.bar()\n"
        f"df.to_csv('out/' + df.drink[0] + '.csv'); {LATTE.replace('Latte', 'Mocha')}"
    )
    with host.connected("--private"):
        said = [
            host.error("open_tables", paths=["bare.csv"]),
            host.error("open_tables", paths=["sales.csv"], options="--header-row 2"),
            host("open_tables", paths=["sales.csv"], question="What was paid last week?"),
            host.error("run_python", code="int(df.drink[0])"),
            host.error("check_answer", answer="It is 4.0."),
            host.result("run_python", code=code).content,
            checked := host("check_answer", answer="It is 99."),
            host("replay", paths=["april.csv"]),
            host("export", out="all.md"),
        ]
    assert not re.search(r"Latte|Tea|Ann Lee|4\.0|3\.75|2025|image/png", str(said))
    assert checked["status"] == "answered"
    page = (host.data / checked["page"]).read_text()
    assert "Latte" in page and "It is 99" not in page
