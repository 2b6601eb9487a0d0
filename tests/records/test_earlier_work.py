"""A repeated command, a full disk or a busy day never costs the user an earlier run or export."""

import contextlib
import os
import tempfile
import time
import warnings
from pathlib import Path

import pytest
from full_disk import files_limited_to
from scripted import block, refusal

import codeact
from codeact.core.events import Cell, Finished, Replied, Started, Usage
from codeact.core.settings.options import Settings
from codeact.records import Record, read_run, recent

SUFFIXES = [".py", ".ipynb", ".md", ".html", ".docx", ".jsonl"]


@pytest.fixture
def notices():
    return []


@pytest.fixture
def record(root, tmp_path, notices):
    """Records a conversation in which each question's one cell prints `output`."""
    loaded = read_run(root / "tests/fixtures/run-v1.jsonl").loaded

    def record(*questions, save=None, output="4"):
        scratch = Path(tempfile.mkdtemp(dir=tmp_path))
        made = Record(scratch, Settings(), lambda notice: notices.append(notice.text), save, None)
        made(loaded)
        for question in questions:
            made(Started(question, "m", None, "none", False))
            made(Replied("", Usage(1), seconds=time.time()))
            made(Cell("print(len(df))", output, None))
            made(Finished("answered", "4", 4, seconds=time.time()))
        return made

    return record


def questions_of(run):
    return [question.started.question for question in read_run(run).questions]


def test_a_chat_saved_again_keeps_the_earlier_one_and_says_where(cli, ready, model, sales):
    model.says(block("final_answer(len(df))"))
    cli("chat", sales, "--save", "q1.jsonl", typed="Monday?\n")
    before = Path("q1.jsonl").read_bytes()
    again = cli("chat", sales, "--save", "q1.jsonl", typed="Tuesday?\n")
    (kept,) = Path().glob("q1.*.jsonl")
    assert (again.returncode, again.stderr.count(kept.name)) == (0, 1)
    assert (kept.read_bytes(), questions_of("q1.jsonl")) == (before, ["Tuesday?"])


def test_a_run_that_fails_after_its_first_reply_loses_nothing(ask, model, capsys):
    model.says(block("final_answer(len(df))"), block("len(df)"), refusal(401, "expired"))
    ask("First?", save="q.jsonl")
    with pytest.raises(codeact.ModelError):
        ask("Second?", save="q.jsonl")
    (kept,) = Path().glob("q.*.jsonl")
    assert questions_of(kept) == ["First?"]
    assert capsys.readouterr().err == f"The earlier run in q.jsonl is kept as {kept.name}.\n"


def test_saving_the_same_work_again_leaves_no_copy(record, notices):
    record("A?", save="q.jsonl")
    record("A?", save="q.jsonl")
    record("A?", "B?").save("q.jsonl")
    record("A?", "B?", save="q.jsonl")
    assert [path.name for path in Path().glob("q*")] == ["q.jsonl"]
    assert questions_of("q.jsonl") == ["A?", "B?"]


def test_saving_in_mid_conversation_keeps_another_run(record, notices):
    record("A?", save="q.jsonl")
    record("B?").save("q.jsonl")
    (kept,) = Path().glob("q.*.jsonl")
    assert questions_of(kept) == ["A?"]
    assert notices == [f"The earlier run in q.jsonl is kept as {kept.name}."]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_export_is_kept_only_where_the_next_one_lacks_its_work(record, suffix):
    out = Path(f"out{suffix}")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for questions in (["A?"], ["A?"], ["A?", "B?"]):
            codeact.export(record(*questions).journal, out)
    before = out.read_bytes()
    with pytest.warns(UserWarning, match="The earlier") as told:
        codeact.export(record("C?").journal, out)
    (kept,) = Path().glob(f"out.*{suffix}")
    assert kept.read_bytes() == before != out.read_bytes()
    assert [str(one.message) for one in told] == [f"The earlier {out} is kept as {kept.name}."]


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_export_onto_a_full_disk_fails_and_leaves_the_earlier_one(record, suffix, force):
    out = codeact.export(record("A?").journal, f"out{suffix}")
    before, run = out.read_bytes(), record("A? " * 50_000).journal
    with files_limited_to(len(before)), pytest.raises(codeact.InputError, match="Free some space"):
        codeact.export(run, out, force=force)
    assert out.read_bytes() == before
    assert [path for path in Path().iterdir() if path.is_file()] == [out]


def test_a_save_onto_a_full_disk_fails_and_leaves_no_stump(record):
    record("A?", save="q.jsonl")
    before = Path("q.jsonl").read_bytes()
    with files_limited_to(20_000), pytest.raises(codeact.InputError, match="Free some space"):
        record("B?", save="q.jsonl", output="x" * 30_000)
    assert [path.read_bytes() for path in Path().glob("q*")] == [before]
    assert questions_of("last") == ["A?"]


def test_a_kept_run_that_outgrows_the_disk_ends_at_its_last_answer(record):
    made = record("A?")
    made(Started("B?", "m", None, "none", False))
    with files_limited_to(20_000), contextlib.suppress(codeact.InputError):
        made(Cell("x", "x" * 30_000, None))
    assert questions_of("last") == ["A?"]


def test_many_short_runs_displace_no_long_one(record):
    record("An hour's chat?")
    for _ in range(30):
        record("Quick?")
    runs = [*map(questions_of, (recent.state_folder() / "runs").iterdir())]
    assert (len(runs), runs.count(["An hour's chat?"])) == (31, 1)


def test_kept_runs_are_bounded_by_age_and_by_size(record):
    kept = {}
    for name, days, size in [("old", 91, 0), ("large", 2, recent.MAX_BYTES), ("recent", 1, 0)]:
        record(name)
        kept[name] = recent.newest()
        os.truncate(kept[name], size or kept[name].stat().st_size)  # The large file is sparse.
        os.utime(kept[name], (time.time() - days * 86400,) * 2)
    record("new")
    assert [name for name, path in kept.items() if path.exists()] == ["recent"]


def test_a_file_name_in_latin_1_is_replayed(ask, model, sales, any_sandbox):
    path = sales.rename(os.fsdecode(b"caf\xe9.csv"))
    model.says(block("final_answer(len(df))"))
    ask("How many?", path)
    again = codeact.replay("last", sandbox=any_sandbox, progress=False)
    assert (again.value, again.verified) == (4, True)
