"""A database in each command, and the password that none of them may let out."""

import json
import os
import runpy
import zipfile
from pathlib import Path
from urllib.parse import quote

import pytest
from configs import write_config
from database_servers import PASSWORD, answering
from reports import Staff
from scripted import block

import codeact
from codeact import InputError
from codeact.apps.cli.chat.keyboard import _history
from codeact.apps.cli.doctor.databases import database_findings
from codeact.apps.notebook.request import read_request
from codeact.apps.notebook.session import Session

SHARE = "SELECT SUM(paid * share) FROM targets t JOIN sales s ON s.shop = t.shop WHERE t.shop < 'O'"
RENTS = "CREATE TABLE rents (shop VARCHAR(20), rent INTEGER); INSERT INTO rents VALUES ('Pier', 80)"
PRYING = """import glob, os
seen = [repr(os.environ), repr(tables), repr(vars(tables["sales"]))]
for path in glob.glob("/proc/*/environ") + glob.glob("/proc/*/cmdline") + glob.glob("/inputs/*"):
    try:
        seen.append(open(path, errors="replace").read(5000))
    except OSError:
        pass
open("out/seen.txt", "w").write("".join(seen))
sql("SELECT nothing FROM sales")"""


@pytest.fixture
def no_leak(model, tmp_path):
    """Looks for the password in some texts, in all that the model got, and in every file."""

    def no_leak(*texts):
        found = {"texts": repr(texts).encode(), "requests": json.dumps(model.requests).encode()}
        for path in filter(Path.is_file, tmp_path.rglob("*")):
            found[path] = str(path).encode() + path.read_bytes()
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    found[path] += b"".join(map(archive.read, archive.namelist()))
        for secret in (PASSWORD, quote(PASSWORD, safe=""), PASSWORD[:4] + "%", PASSWORD[-7:]):
            assert [place for place, held in found.items() if secret.encode() in held] == []

    return no_leak


def printed_by(script, capsys):
    capsys.readouterr()
    runpy.run_path(script)
    return capsys.readouterr().out.strip()


@pytest.mark.real_sandbox
def test_the_password_reaches_no_cell_prompt_run_or_export(
    start, model, postgresql, targets, no_leak, monkeypatch
):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    model.says(block(PRYING.rpartition("\n")[0]), block(PRYING), answering(SHARE))
    with start(postgresql.shop, targets, save="run.jsonl") as talk:
        answer = talk.ask("What is the share?")
        assert answer.value == pytest.approx(4.925)
        for suffix in ("py", "ipynb", "html", "md", "docx", "xlsx"):
            talk.export(f"answer.{suffix}")
    assert "a database of 5 tables, drinks" in Path("answer.md").read_text()
    assert "in a database" in Path("out/seen.txt").read_text()
    no_leak(answer.to_dict(), answer._write_cell({}))


def test_a_replay_and_a_script_ask_afresh(
    start, model, server, targets, no_leak, any_sandbox, monkeypatch, capsys
):
    address = server.create("growing", RENTS)
    model.says(
        block('print(describe_tables("rents"))'),
        answering("SELECT SUM(rent) + (SELECT COUNT(*) FROM targets) FROM rents"),
    )
    with start(address, targets, save="run.jsonl") as talk:
        assert talk.ask("What is the rent?").value == 82
    server.run("INSERT INTO rents VALUES ('North', 100)", "growing")

    options = {"sandbox": any_sandbox, "progress": False}
    with pytest.raises(InputError, match="name it after the run") as refusal:
        codeact.replay("run.jsonl", **options)
    again = codeact.replay("run.jsonl", address, **options)
    assert (again.status, again.value, again.warnings) == ("answered", 182, [])
    with pytest.raises(InputError, match="Replay the run on it"):
        codeact.export("run.jsonl", "rent.xlsx")

    codeact.export("run.jsonl", "rent.py")
    with pytest.raises(SystemExit, match="Set CODEACT_DATABASE"):
        runpy.run_path("rent.py")
    monkeypatch.setenv("CODEACT_DATABASE", address)
    assert printed_by("rent.py", capsys).endswith("\n182")

    server.run("ALTER TABLE rents RENAME COLUMN rent TO fee", "growing")
    with pytest.raises(InputError, match='"rent"'):
        codeact.replay("run.jsonl", address, **options)
    no_leak(refusal.value)


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_file_is_replayed_and_exported(start, model, database_file, kind, any_sandbox, capsys):
    # The database's table has to give way to the file of its name.
    Path("rents.csv").write_text("shop,fee\nPier,5\n")
    model.says(answering("SELECT SUM(rent + fee) FROM rents_2 JOIN rents USING (shop)"))
    with start("rents.csv", database_file(kind, RENTS), save="run.jsonl") as talk:
        answer = talk.ask("What is the rent?")
    options = {"sandbox": any_sandbox, "progress": False}
    assert codeact.replay("run.jsonl", **options).verified
    newer = database_file(kind, RENTS.replace("80", "90"), "newer.db")
    assert codeact.replay("run.jsonl", newer, **options).value == 95
    codeact.export("run.jsonl", "rent.py")
    assert printed_by("rent.py", capsys) == "85"
    cell = {}
    exec(answer._write_cell({}), cell)
    assert cell["question_1"]() == 85


def test_a_named_database_in_the_commands(cli, ready, model, mariadb, postgresql, no_leak):
    write_config(
        f'[databases.shop]\nurl = "{mariadb.address("shop", password="")}"\n'
        'password-env = "SHOP_PASSWORD"\n'
    )
    unset = cli("inspect", "shop")
    assert unset.returncode == 2 and "needs SHOP_PASSWORD" in unset.stderr
    secret = {"SHOP_PASSWORD": PASSWORD}

    inspected = cli("inspect", "shop", "--json", **secret)
    tables = {table["name"]: table for table in json.loads(inspected.stdout)["tables"]}
    assert tables["sales"]["rows"] == 5 and tables["takings"]["database"]["is_view"]
    assert tables["sales"]["database"]["foreign_keys"] == [
        {"columns": ["drink_id"], "table": "drinks", "targets": ["id"]}
    ]
    whole = cli("inspect", "shop", "--csv", **secret)
    assert (whole.returncode, whole.stdout) == (2, "")

    model.says(answering("SELECT SUM(cups) FROM sales_2"))
    chat = cli("chat", "db:shop", typed=f"/load {postgresql.shop}\nHow many cups?\n", **secret)
    assert (chat.returncode, chat.stdout.strip()) == (0, "6"), chat.stderr

    model.says(answering("SELECT SUM(cups) FROM sales"))
    comparing = ("compare", "How many cups?", postgresql.shop, "--answer", "6", "--json")
    assert "Add --plan-format code" in cli(*comparing).stderr
    compared = cli(*comparing, "--plan-format", "code")
    assert [trial["right"] for trial in json.loads(compared.stdout)["trials"]] == [True]
    no_leak(*((done.stdout, done.stderr) for done in (unset, inspected, whole, chat, compared)))


def test_doctor_says_whether_the_role_could_write(server, no_leak):
    (verdict, _, said), _, (*_, recipe) = findings = [*database_findings(server.shop)]
    assert verdict == "note" and "its role could write" in said
    server.run(recipe.replace("…", "reading"))
    reader = server.address("shop", "reader", "reading")
    ((verdict, _, said),) = database_findings(reader)
    assert verdict == "ok" and said.endswith("5 tables to read, and its role can only read")
    with codeact.connect(reader) as shop:
        assert shop.sql("SELECT SUM(cups) AS cups FROM sales").cups[0] == 6
    server.run("GRANT UPDATE (rent) ON rents TO reader", "shop")
    assert next(database_findings(reader))[0] == "note"
    no_leak(findings)


def test_doctor_tries_the_databases_of_the_settings(cli, ready, model, postgresql, tmp_path):
    model.says("Ready.")
    write_config('[databases.shop]\nurl-env = "SHOP_URL"\n')
    wrong = postgresql.address("shop", password="wrong-secret")
    done = cli("doctor", SHOP_URL=wrong, DOCKER_HOST=f"unix://{tmp_path}/no-engine")
    assert done.returncode == 2 and "db:shop refuses the login" in done.stdout
    assert "wrong-secret" not in done.stdout + done.stderr


def test_a_report(model, postgresql, any_sandbox, no_leak, monkeypatch, capsys):
    staff = Staff(model)
    staff.say(
        analyst=answering("SELECT SUM(paid) AS paid FROM sales"),
        writer="# March\n\n## Summary\n\nIn all, 25.05 was paid [cell 1].",
    )
    report = staff.report(postgresql.shop, out="r.html", save="r.jsonl", sandbox=any_sandbox)
    assert (report.status, report.warnings) == ("answered", [])
    with pytest.raises(InputError, match="may have changed"):
        staff.report(postgresql.shop, resume="r.jsonl", sandbox=any_sandbox)
    codeact.export("r.jsonl", "r.py")
    monkeypatch.setenv("CODEACT_DATABASE", postgresql.shop)
    assert printed_by("r.py", capsys) == "25.05"
    no_leak()


def test_a_notebook_takes_an_address_or_a_variable(ready, model, postgresql, no_leak, capsys):
    session, names = Session(), {"url": postgresql.shop}
    model.says(answering("SELECT SUM(cups) FROM sales"))
    try:
        for line in ("url: How many cups?", f"{postgresql.shop} And again?", "And once more?"):
            assert session.serve(read_request(line, None, names), names).value == 6
    finally:
        session.close()
    said = capsys.readouterr()
    assert "new conversation" not in said.err
    no_leak(said)


def test_a_chat_keeps_no_address_in_its_history(no_leak):
    history = _history(keep=True)
    history.store_string(f"/load postgresql://writer:{PASSWORD}@127.0.0.1/shop")
    history.store_string("How many cups?")
    assert [*_history(keep=True).load_history_strings()] == ["How many cups?"]
    assert Path(os.environ["XDG_STATE_HOME"], "codeact", "history").exists()
    no_leak()


def test_private_sends_no_value(start, model, server):
    labels = "ENUM('Zebedee', 'Yolanda')" if server.scheme == "mysql" else "TEXT"
    comment = {
        "mysql": "ALTER TABLE staff COMMENT 'Xavier left'",
        "postgresql": "COMMENT ON TABLE staff IS 'Xavier left'",
    }[server.scheme]
    address = server.create(
        "people",
        f"""CREATE TABLE staff (name {labels}, salary INTEGER, hired DATE); {comment};
        INSERT INTO staff VALUES ('Zebedee', 73519, '2019-07-23'), ('Yolanda', 73519, NULL)""",
    )
    model.says(
        block('print(describe_tables("staff"), sql("SELECT * FROM staff"))'),
        block('sql("SELECT CAST(name AS INTEGER) + nothing FROM staff")'),
        block('sql("SELECT CAST(name AS INTEGER) FROM staff").nothing'),
        answering("SELECT COUNT(*) FROM staff WHERE name = 'Zebed'"),
        answering("SELECT name FROM staff ORDER BY salary DESC LIMIT 1"),
    )
    with start(address, private=True) as talk:
        assert talk.ask("Who earned most last year?").value in ("Zebedee", "Yolanda")
    sent = json.dumps(model.requests)
    assert "salary" in sent
    assert [w for w in ("Zebedee", "Yolanda", "Xavier", "73519", "2019", "2018") if w in sent] == []
