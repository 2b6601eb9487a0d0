"""Bringing data, correcting how it is read, and running again on new data."""

import io
import socket
import zipfile

import openpyxl
from hypothesis import given
from hypothesis import strategies as st
from scripted import block
from web_client import Watcher

from codeact.apps.web.folders import web_folder
from codeact.apps.web.problems import for_the_page
from codeact.apps.web.ways import ways_in
from codeact.tables.stacking.matching import match_option

DAYS = b"day,paid\n03/04/2025,1\n05/06/2025,2\n"
TOTAL = block("final_answer(df['paid'].sum())")


def month(number):
    return f"id,drink,paid\n{number}1,Tea,{number}\n{number}2,Mocha,10\n".encode()


def tables_of(talk):
    talk.until(lambda: talk.state.get("data"))
    return {table["name"]: table for table in talk.state["data"]["tables"]}


def cells_of(talk, table, **how):
    return [row["cells"] for row in talk.post("/rows", table=table, **how)["rows"]]


def test_a_folder_is_stacked_and_a_zip_is_opened(web):
    talk = web.begin({"2025/jan.csv": month(1), "2025/feb.csv": month(2)})
    (stack,) = tables_of(talk).values()
    assert (stack["rows"], len(stack["files"])) == (4, 2)
    top = talk.post(
        "/rows", table=stack["name"], sort="paid", filters=[{"column": "drink", "contains": "TEA"}]
    )
    assert [(row["line"], row["cells"][-1]) for row in top["rows"]] == [
        (2, "jan.csv"),
        (2, "feb.csv"),
    ]

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("menu.csv", "Our menu\n\ndrink,cost\nTea,1\nMocha,2\n")
    talk.post("/sources", upload=web.upload({"more.zip": packed.getvalue()}))
    roles = [row["role"] for row in talk.post("/sheet", table="menu")["rows"] if any(row["cells"])]
    assert roles == ["note", "header", "data", "data"]


def test_a_bad_file_is_refused_in_plain_words_and_leaves_nothing(web, talk):
    before = sorted(web_folder().rglob("*.csv"))
    for path in ("/conversations", f"{talk.path}/sources"):
        status, text = web.refusal(path, upload=web.upload({"empty.csv": b""}))
        assert (status, text.split(".csv")[0]) == (400, "empty")
    assert sorted(web_folder().rglob("*.csv")) == before
    assert len(cells_of(talk, "sales")) == 4


def test_an_upload_stays_in_its_folder(web):
    for name in ("../a.csv", "/a.csv", "a/../../b.csv", "a\\b", "a\0", "", "a//b"):
        response = web.http.put(f"/uploads/{'a' * 16}", params={"name": name}, content=b"a\n1\n")
        assert response.status_code == 400, name


def test_an_upload_past_the_limit_is_refused_before_its_body(web):
    host = web.origin.removeprefix("http://")
    request = (
        f"PUT /api/uploads/{'a' * 16}?name=big.csv HTTP/1.1\r\nHost: {host}\r\n"
        f"Authorization: Bearer {web.token}\r\nContent-Length: {2**31 + 1}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", int(host.partition(":")[2])), 10) as connection:
        connection.sendall(request.encode())
        assert b" 413 " in connection.recv(100)


def test_a_doubt_is_settled_by_a_choice_which_outlasts_a_restart(start, web, model):
    talk = web.begin({"days.csv": DAYS})
    model.says(TOTAL)
    talk.ask("How much?")
    (doubt,) = [note for note in tables_of(talk)["days"]["notes"] if note["isDoubt"]]
    first = cells_of(talk, "days")[0][0]
    talk.post("/corrections", table="days", choice=[doubt["index"], 1])

    again = Watcher(start(), talk.id)
    assert {first, cells_of(again, "days")[0][0]} == {"2025-03-04", "2025-04-03"}
    assert not [note for note in tables_of(again)["days"]["notes"] if note["isDoubt"]]
    assert again.state["outdated"] == 1


def test_the_header_the_range_and_a_type_can_be_corrected_and_undone(web):
    talk = web.begin({"t.csv": b"a,b,c\ncode,paid,note\n1,2,x\n3,4,y\n5,6,z\n"})
    as_guessed = cells_of(talk, "t")
    talk.post("/corrections", table="t", range="A2:B4")
    talk.post("/corrections", table="t", header_row="2", types={"code": "text"})
    talk.hear()
    assert [(one["name"], one["type"]) for one in tables_of(talk)["t"]["columns"]] == [
        ("code", "text"),
        ("paid", "integer"),
    ]
    assert web.refusal(f"{talk.path}/corrections", table="t", range="what")[0] == 400
    assert cells_of(talk, "t") == [["1", "2"], ["3", "4"]]
    talk.post("/corrections", table="t", undo=True)
    assert cells_of(talk, "t") == as_guessed


def test_new_data_is_answered_beside_the_old_with_no_model(web, model, words):
    talk = web.begin({"jan.csv": month(1)})
    model.says(TOTAL)
    talk.ask("How much?")
    status, text = web.refusal(f"{talk.path}/replay", upload=web.upload({"odd.csv": b"x\n1\n2\n"}))
    assert status == 400 and "paid" in text and len(web.http.get("/conversations").json()) == 1

    new = Watcher(web, talk.post("/replay", upload=web.upload({"feb.csv": month(2)}))["id"])
    new.until(lambda: new.state.get("earlier"))
    (change,) = new.state["earlier"][0]["changes"]
    assert (words(new.turns[1]), change["before"], change["by"]) == ("12", "11", "+9.1%")
    assert len(model.requests) == 1
    assert new.post("/trace", turn=1, figure=0)["trails"][0]["rows"][0]["count"] == 2


def test_a_doubt_that_bears_on_an_answer_is_asked_on_the_way(start, web, model, words):
    talk = web.begin({"days.csv": DAYS})
    model.says(block("final_answer(df.loc[df['day'].dt.month == 4, 'paid'].sum())"))
    talk.post("/ask", text="How much in April?")
    talk.until(lambda: talk.state["query"])
    talk.post("/reply", text=next(one for one in talk.state["query"]["choices"] if "April" in one))
    talk.finish()
    assert (words(talk.turns[1]), talk.turns[1]["answer"]["warnings"]) == ("1", [])
    assert not [note for note in tables_of(talk)["days"]["notes"] if note["isDoubt"]]
    assert cells_of(Watcher(start(), talk.id), "days")[0][0] == "2025-04-03"


def test_a_correction_that_earlier_code_cannot_follow_begins_a_conversation(web, model, words):
    talk = web.begin({"t.csv": b"id,paid\n1,2\n3,4\n"})
    model.says(TOTAL)
    talk.ask("How much?")
    new = Watcher(web, talk.post("/corrections", table="t", header_row="none")["id"])
    assert words(talk.ask("Once more?")) == "6"
    web.http.delete(talk.path)
    assert len(cells_of(new, "t")) == 3


def test_a_replay_keeps_the_files_that_it_shares_with_a_deleted_conversation(start, web, model):
    talk = web.begin({"jan.csv": month(1), "menu.csv": b"drink,cost\nTea,1\nMocha,2\n"})
    model.says(block("final_answer(df.merge(tables['menu'])['cost'].sum())"))
    talk.ask("What did it cost?")
    new = Watcher(web, talk.post("/replay", upload=web.upload({"feb.csv": month(2)}))["id"])
    new.until(lambda: new.state.get("earlier"))
    web.http.delete(talk.path)
    web = start()
    assert len(cells_of(Watcher(web, new.id), "menu")) == 2
    web.http.delete(new.path)
    assert not [*web_folder().rglob("*.csv")]


def test_answers_are_out_of_date_once_a_named_file_has_changed(start, sales, model):
    model.says(TOTAL)
    web = start(sales)
    (talk := Watcher(web, web.http.get("/watch").json()["app"]["first"])).ask("How much?")
    sales.write_text(sales.read_text().replace("3.5", "9.5"))
    tables_of(again := Watcher(start(), talk.id))
    assert again.state["outdated"] == 1
    assert again.ask("And now?")["answer"]["warnings"] == []


RENAMED = b"id,drink,net sum,gross\n31,Tea,2,3\n32,Mocha,9,11\n"


def test_a_renamed_column_of_a_stack_is_settled_by_a_choice(start, web, model, words):
    talk = web.begin({"2025/jan.csv": month(1), "2025/feb.csv": month(2), "2025/mar.csv": RENAMED})
    model.says(TOTAL)
    assert '"paid" is missing' in talk.ask("How much?")["answer"]["fault"]
    (note,) = [note for note in tables_of(talk)["2025"]["notes"] if note["choices"]]
    assert note["choices"][0] == '"net sum" is the same as "paid"'
    settled = talk.post("/corrections", table="2025", choice=[note["index"], 0])
    assert words(Watcher(start(), settled["id"]).ask("And now?")) == "34"


@given(st.text("aé '\".;,-_$", min_size=1, max_size=8), st.text("aé '\".;,-_$=", max_size=8))
def test_every_advised_match_is_read_back(new, old):
    option = match_option(new, old)
    found = ways_in(f"If it is, pass {option}; if not, {option}. Or --match NEW=OLD.")
    assert [way.matches for way in found] == [{new: old}]


def workbook_with(state, last_cell):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Costs")):
        for row in [(sheet.title, "paid"), ("Tea", 1), ("Mocha", 2)]:
            sheet.append(row)
    sheet.sheet_state, sheet[last_cell] = state, 2
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_refused_file_and_a_hidden_sheet_are_read_by_a_button(web):
    files = {
        "late.csv": b"\xff\xfe" + "name,paid\nJosé,2\n".encode("cp1252"),
        "stray.xlsx": workbook_with("visible", "XFD1048576"),
    }
    chosen = []
    for _ in files:
        body = {"upload": web.upload(files), "ways": chosen}
        problem = web.http.post("/conversations", json=body).json()["problem"]
        assert "--" not in problem["text"]
        chosen.append(problem["ways"][0])
    assert [way["label"] for way in chosen] == ["As Western European text", 'Read only "Sheet"']
    talk = Watcher(web, web.post("/conversations", upload=web.upload(files), ways=chosen)["id"])
    assert cells_of(talk, "late") == [["José", "2"]]

    talk = web.begin({"book.xlsx": workbook_with("hidden", "B3")})
    (note,) = tables_of(talk)["Sheet"]["notes"]
    assert note["choices"] == ["Leave them out", 'Read "Costs" too']
    talk.post("/corrections", table="Sheet", choice=[note["index"], 1])
    talk.hear()
    assert [*tables_of(talk)] == ["Sheet", "Costs"]


def test_one_choice_settles_the_columns_with_the_same_doubt(web):
    rows = [f"{at},{at},{at}" for at in range(2, 40)]
    talk = web.begin({"t.csv": "\n".join(["a,b,c", "NReq,1,1", *rows, "1,NReq,soon"]).encode()})
    notes = [note for note in tables_of(talk)["t"]["notes"] if note["choices"]]
    assert [(one["isRepeat"], one["alsoIn"]) for one in notes] == [(0, 1), (1, 1), (0, 0)]
    talk.post("/corrections", table="t", choice=[notes[0]["index"], 1])
    talk.hear()
    assert [one["type"] == "text" for one in tables_of(talk)["t"]["columns"]] == [0, 0, 1]


def test_under_privacy_a_button_vouches_for_the_names_of_one_file_alone(start):
    web, pivot = start(private=True), "Region,{},Bob Jones,Carol White\nNorth,1,2,3\nSouth,4,5,6\n"
    files = {f"{name}.csv": pivot.format(f"{name} Smith").encode() for name in ("Ann", "Eve")}
    way = web.http.post("/conversations", json={"upload": web.upload(files)}).json()
    ways = way["problem"]["ways"][:1]
    _, refusal = web.refusal("/conversations", upload=web.upload(files), ways=ways)
    assert "Eve Smith" in refusal and "Ann Smith" not in refusal


def test_a_message_names_no_flag():
    assert for_the_page("--range takes cells, not 'x'.") == "The range takes cells, not 'x'."
    assert for_the_page("It is long. Shorten it, or pass --raw.") == "It is long. Shorten it."
    assert for_the_page('Under --private, "--raw" goes.') == 'Under private mode, "--raw" goes.'
