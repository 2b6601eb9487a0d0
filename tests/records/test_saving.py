import hashlib
import json
import stat

import pandas as pd
import pytest
from scripted import block, refusal

import codeact
from codeact.core.events import Finished, Replied, Usage
from codeact.core.settings.options import Settings
from codeact.records import Record, read_run


def test_a_run_records_its_inputs_and_is_written_as_it_goes(ask, model, sales, tmp_path):
    path = tmp_path / "run.jsonl"
    seen = []
    model.says(block("len(df)"), block("final_answer(df.date.max())"))
    ask(save=path, confirm=lambda code: seen.append(path.read_text()) or code)
    assert '"output": "4"' in seen[1] and "Finished" not in seen[1]
    loaded = read_run(path).loaded
    assert loaded.files[0].sha256 == hashlib.sha256(sales.read_bytes()).hexdigest()
    assert (loaded.tables[0].delimiter, loaded.tables[0].columns["date"]) == (",", "date")
    assert loaded.libraries["pandas"] == pd.__version__
    path.write_text(seen[1] + '{"event": "Cell", "co')
    assert [step.code for step in read_run(path).questions[0].steps] == ["len(df)"]


def test_the_fixture_of_version_1_opens_whole(root, sales, any_sandbox, tmp_path):
    fixture = root / "tests/fixtures/run-v1.jsonl"
    run = read_run(fixture)
    assert len(run.questions[0].events) == len(fixture.read_text().splitlines()) - 2
    again = codeact.replay(fixture, sales, sandbox=any_sandbox)
    assert (again.value, again.verified) == (7.25, True)
    assert "data:image/png" in codeact.export(fixture, "run.html").read_text()


@pytest.mark.parametrize("held", ["duckdb", "spark"])
def test_the_fixtures_with_sql_open_whole(root, sales, any_sandbox, held):
    fixture = root / f"tests/fixtures/run-v1-{held}.jsonl"
    run = read_run(fixture)
    assert len(run.questions[0].events) == len(fixture.read_text().splitlines()) - 2
    assert run.loaded.tables[0].held == held
    assert codeact.replay(fixture, *[sales] * (held == "duckdb"), sandbox=any_sandbox).value == 7.25


def test_a_run_that_gets_no_reply_displaces_none(ask, model):
    model.says(block("final_answer(len(df))"), refusal(401, "expired"))
    ask("First?", save="run.jsonl")
    with pytest.raises(codeact.ModelError):
        ask("Second?", save="run.jsonl")
    assert {read_run(run).questions[0].started.question for run in ("run.jsonl", "last")} == {
        "First?"
    }


def test_saving_never_overwrites_another_kind_of_file(sales):
    before = sales.read_bytes()
    with pytest.raises(codeact.InputError, match="File exists"):
        codeact.Analyst(sales, save=sales)
    assert sales.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "a,b\n1,2\n", "not a saved run"),
        (lambda text: text.replace('"version": 1', '"version": 9'), "Upgrade codeact"),
        (lambda text: text.replace('"Started", "question"', '"Started", "q"'), "Line 3 .* damaged"),
        (lambda text: text.partition("\n")[0], "before any question"),
    ],
)
def test_a_file_that_is_no_whole_run_is_refused(root, tmp_path, change, message):
    (tmp_path / "run").write_text(change((root / "tests/fixtures/run-v1.jsonl").read_text()))
    with pytest.raises(codeact.InputError, match=message):
        read_run("run")


def test_the_newest_runs_are_kept_for_the_user_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEACT_KEEP_RUNS", "2")
    records = []
    for number in range(4):
        (scratch := tmp_path / str(number)).mkdir()
        records.append(kept := Record(scratch, Settings(), print, None, None))
        kept(Replied("", Usage()))
        kept(Finished("answered", f"run {number}"))
    paths = list((tmp_path / "state/codeact/runs").iterdir())
    texts = {json.loads(path.read_text().splitlines()[-1])["text"] for path in paths}
    assert len(texts) == 2 and "run 3" in texts
    assert {stat.S_IMODE(p.stat().st_mode) for p in (*paths, paths[0].parent)} == {0o600, 0o700}

    records[0](Finished("answered", "and on"))  # it was displaced, and is still open
    (text,) = (t for path in paths[0].parent.iterdir() if "and on" in (t := path.read_text()))
    assert [json.loads(line)["text"] for line in text.splitlines()[2:]] == ["run 0", "and on"]


def test_keeping_can_be_turned_off_and_never_fails_a_question(ask, model, tmp_path, monkeypatch):
    model.says(block("final_answer(len(df))"))
    ask(keep=False)
    with pytest.raises(codeact.InputError, match="No run is kept"):
        read_run("last")
    (tmp_path / "state").write_text("in the way")
    assert ask().value == 4
