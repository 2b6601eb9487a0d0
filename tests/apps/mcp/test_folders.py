import os
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st
from scripted import block

from codeact import InputError
from codeact.apps.cli.mcp import chosen_folders, mcp
from codeact.apps.mcp.folders import BadCall, Folders
from codeact.records import read_run


@pytest.fixture
def folders(tmp_path, sales):
    """A folder with a table, and with links to the one that lies outside it."""
    data = tmp_path / "data"
    (data / "linked").mkdir(parents=True)
    for name in ("own.csv", ".secret.csv"):
        (data / name).write_text("a\n1\n")
    (data / "linked/sales.csv").symlink_to(sales)
    (data / "up").symlink_to(tmp_path)
    (data / "loop").symlink_to("loop")
    os.mkfifo(data / "pipe")
    return Folders([data])


@pytest.mark.parametrize(
    "name",
    [
        *("../sales.csv", "up/sales.csv", "linked/sales.csv", "linked", ".secret.csv", "loop"),
        *("pipe", "-", "", "a\0", "a" * 300, "db:shop", "https://example.invalid/a.csv"),
        *("postgresql://example.invalid/a", "sqlite:///../sales.csv"),
    ],
)
def test_only_the_folders_files_are_sources(folders, name):
    with pytest.raises(BadCall):
        folders.source(name)
    assert folders.listing() == ["own.csv"]


def test_no_path_leads_out(folders):
    parts = st.sampled_from(["..", ".", "", "up", "data", "linked", "own.csv", "sales.csv", "loop"])

    @hypothesis.given(
        st.lists(parts, max_size=6), st.sampled_from([folders.source, folders.target])
    )
    def check(names, find):
        try:
            path = find("./" + "/".join(names))
        except BadCall:
            return
        assert Path(os.path.realpath(path)).is_relative_to(folders.roots[0])

    check()


def test_a_second_folder_and_a_named_database(folders, tmp_path, monkeypatch):
    (other := tmp_path / "other").mkdir()
    (other / "costs.csv").touch()
    (config := tmp_path / "config.toml").write_text('[databases.shop]\nurl-env = "SHOP"\n')
    monkeypatch.setenv("CODEACT_CONFIG", str(config))
    both = Folders([*folders.roots, other])
    assert both.listing() == ["db:shop", "own.csv", str(other / "costs.csv")]
    assert [both.source("shop"), both.source("costs.csv")] == ["db:shop", other / "costs.csv"]


def test_nothing_is_written_through_a_link_or_as_definitions(folders, tmp_path):
    (folders.roots[0] / "out").symlink_to(tmp_path)
    with pytest.raises(BadCall):
        folders.out()
    for name in (
        "out/a.html",
        "linked/sales.csv",
        "codeact.md",
        "a.html",
        "./codeact.md",
        ".git/a.py",
        "./pipe",
    ):
        with pytest.raises(BadCall):
            folders.target(name)


def test_a_run_about_other_data_is_refused(folders, ask, model, tmp_path):
    model.says(block("final_answer(len(df))"))
    ask(save=folders.roots[0] / "run.jsonl")
    run = read_run(folders.existing("run.jsonl"))
    with pytest.raises(BadCall, match="outside"):
        folders.check_run(run)
    Folders([tmp_path]).check_run(run)


def test_the_working_folder_is_taken_unless_it_holds_the_home(tmp_path, monkeypatch):
    assert chosen_folders([]) == [tmp_path]
    for home in (tmp_path, tmp_path / "ada"):
        monkeypatch.setenv("HOME", str(home))
        with pytest.raises(InputError, match="codeact mcp FOLDER"):
            chosen_folders([])
    with pytest.raises(InputError, match="not a folder"):
        chosen_folders(["missing"])


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("codeact.apps.cli.mcp.find_spec", lambda _: None)
    with pytest.raises(InputError, match="the extra `mcp`"):
        mcp.callback(folders=(str(tmp_path),), wait=1, tool=None, search=None)
