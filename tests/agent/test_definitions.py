"""A team's codeact.md is read, added to, saved with the run, and can hold nothing but words."""

import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import block

import codeact
from codeact.agent.definitions import DefinitionFiles, Search
from codeact.agent.prompting.approved import likest
from codeact.core.events import DefinitionsFile
from codeact.core.settings.layers import resolve_settings
from codeact.core.settings.options import Settings
from codeact.records.definitions import Definitions, Example, with_definition, with_example
from codeact.tables.open import Loader

THIS_YEAR = 'df[df["date"].dt.normalize().between("2024-04-01", "2025-03-23")].paid.sum()'


def sent(model):
    return "\n".join(message["content"] for message in model.requests[-1]["messages"])


def tables_of(*files):
    return Loader(Settings()).read(files, {}, Settings().reading)


def test_the_fiscal_year_holds_for_a_question_and_its_replay(cli, ready, model, sales):
    house = Path("codeact.md")
    house.write_text('model = "other"\nsandbox = "none"\n\nThe fiscal year starts in April.\n')
    sales.write_text(sales.read_text() + "2024-03-31,Tea,100,\n2024-04-01,Tea,10,\n")
    model.says(block(f"final_answer({THIS_YEAR})"))
    done = cli("ask", "What was paid this year?", sales)
    first = done.stderr.splitlines()[0]
    assert "definitions: codeact.md" in first and "sandbox: none" not in first
    assert model.requests[0]["model"] == "named" and '"2024-04-01", "2025-03-23"' in sent(model)
    assert done.stdout.startswith("23.25") and "Warning" not in done.stderr

    sales.write_text(sales.read_text() + "2025-04-02,Tea,7,\n")
    house.write_text(house.read_text() + "Tea is a drink.\n")
    again = json.loads(cli("replay", "last", "--json").stdout)
    assert (again["value"], again["warnings"]) == (7, [])
    model.says(block("final_answer(df[df.date >= '2025-04-01'].paid.sum())"))
    cli("ask", "What was paid this year?", sales, "--no-keep", "--save", "typed.jsonl")
    sales.write_text(sales.read_text() + "2026-04-02,Tea,1,\n")
    stale = cli("replay", "typed.jsonl", "--no-keep")
    assert stale.returncode == 1 and "spells out" in stale.stderr
    house.write_text("The fiscal year starts in July.")
    (warning,) = json.loads(cli("replay", "last", "--json").stdout)["warnings"]
    assert "no longer say" in warning and "starts in April" in warning


def test_a_chat_remembers_and_approves_and_resumes_with_them(cli, ready, model, sales):
    Path("notes.txt").write_text("A card is a customer.")
    model.says(
        block("net = df.paid / 1.2\nfinal_answer(net.max())"),
        block("print(df.drink.unique())"),
        block("final_answer(net.groupby(df.drink).sum())"),
    )
    lines = ["/approve", "/remember Net is paid / 1.2", "Top sale?", "Net by drink?", "/approve"]
    done = cli("chat", sales, "--describe", "notes.txt", typed="\n".join([*lines, "/py 1"]))
    assert "no answer yet" in done.stderr and "Net is paid / 1.2" in sent(model)
    text = Path("codeact.md").read_text()
    assert text.startswith("- Net is paid / 1.2\n\n## Worked examples\n\n### Net by drink?")
    assert "net = df.paid" in text and "unique" not in text

    model.says(block("final_answer(len(df))"))
    for question, options, is_shown in [
        ("Net by card?", ["--no-keep"], True),
        ("How many rows?", ["--no-keep"], False),
        ("Net by card?", ["--no-keep", "--private"], False),
    ]:
        assert cli("ask", question, sales, *options).returncode == 0
        assert ("net.groupby" in sent(model)) == is_shown and "Net is paid" in sent(model)

    Path("codeact.md").unlink()
    Path("notes.txt").unlink()
    done = cli("chat", "--resume", "last", typed="/remember Tea is free\nHow many rows?")
    assert done.stderr.startswith("Definitions: codeact.md") and "Warning" not in done.stderr
    assert all(one in sent(model) for one in ("Net is paid", "is a customer", "Tea is free"))


def test_frames_use_the_personal_file_which_is_read_for_each_question(ready, model, monkeypatch):
    model.says(block("final_answer(df.x.sum())"), block("final_answer(12345)"))
    tables = {"t": pd.DataFrame({"x": [1, 2]})}
    with codeact.Analyst(tables=tables) as analyst, pytest.raises(codeact.InputError, match="own"):
        analyst.remember("x is in kg")
    Path("conf").mkdir()
    Path("conf/config.toml").write_text('definitions = "mine.md"')
    monkeypatch.setenv("CODEACT_CONFIG", "conf/config.toml")
    with pytest.raises(codeact.InputError, match=r"mine\.md does not exist"):
        DefinitionFiles(resolve_settings()).read([])
    (mine := Path("conf/mine.md").absolute()).write_text("")
    with codeact.Analyst(tables=tables, progress=False) as analyst:
        mine.write_bytes("\ufeffx is in €\r\n".encode())
        assert analyst.approve(analyst.ask("Total?")) == mine and "x is in €" in sent(model)
        with pytest.raises(codeact.InputError, match="checked answer"):
            analyst.approve(analyst.ask("And more?"))
    assert mine.read_bytes().startswith("\ufeffx is in €\r\n\r\n## Worked".encode())


def test_where_the_file_is_looked_for(sales):
    folder = Path("team/exports").absolute()
    folder.mkdir(parents=True)
    file = sales.rename(folder / "sales.csv")
    for place in (Path(), folder.parent, folder):
        (place / "codeact.md").write_text(f"in {place.name}")
    files = DefinitionFiles(Settings())
    assert files.read(tables_of(folder)).words == "in team\n\nin exports"
    assert files.read(tables_of(file)).words == "in exports"
    assert not any("codeact.md" in str(note) for note in tables_of(folder)[0].notes)
    fenced = DefinitionFiles(Settings(), search=Search(within=[folder]))
    assert fenced.read(tables_of(folder)).words == "in exports"

    (folder / "codeact.md").unlink()
    assert files.target(tables_of(folder)) == folder.parent / "codeact.md"
    Path("secret").write_text("key")
    (folder / "codeact.md").symlink_to(Path("secret").absolute())
    for use in (files.read, files.target):
        with pytest.raises(codeact.InputError, match="is a link"):
            use(tables_of(file))


def test_the_likest_examples_are_chosen():
    asked = ["Sales by region", "Sales by month", "Churn rate", "Total sales", "Sales by shop"]
    chosen = likest("What were sales in each region?", [Example(one, "1") for one in asked])
    assert len(chosen) == 3 and chosen[0].question == "Sales by region"


LINE = st.text("ab #`-", min_size=1, max_size=8).map(lambda text: f"a{text}b")
CODE = st.lists(st.sampled_from(["x = 1", "### note", "```", "", "## Worked examples"]), max_size=4)


@given(st.lists(st.tuples(LINE, st.none() | CODE), max_size=6))
def test_whatever_is_added_is_read_back(additions):
    text, words, examples = "", {}, {}
    for said, code in additions:
        line = " ".join(said.split())
        if code is None:
            text, words[f"- {line}"] = with_definition(text, said), None
        else:
            examples[line] = "\n".join(["y", *code, "y"])
            text = with_example(text, said, examples[line])
    read = Definitions((DefinitionsFile("house", "", text),))
    assert read.words.splitlines() == [*words]
    assert {one.question: one.code for one in read.examples} == examples
