"""The README's and the manual's examples work, and their links and options exist.

A page's `sh` and `python` blocks run in order, in one folder, against the scripted model and a real
sandbox. A block is left out only under a line `<!-- not run: REASON -->`, with one of `EXCUSES`.
If a new example names a new input file, add that file to the fixture `sample_files`.
"""

import contextlib
import functools
import json
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from manual import PAGES, ROOT, blocks_in, broken_links, commands_in, links_in
from scripted import block
from traitlets.config import Config

import codeact

EXCUSES = {"installs software", "needs a hosted service", "needs a Spark server"}
RUNNABLE = {"sh", "python"}
OTHER_LANGUAGES = {"json", "toml", "text"}

SAMPLE = pd.read_csv(ROOT / "datasets/coffee_sales.csv")
SAMPLE_TOTAL = SAMPLE["money"].sum()
SALES = SAMPLE.head(40)
TOTAL = round(float(SALES["money"].sum()), 2)
# A decision that is asked for by schema gets these values for the fields that it has.
DECISIONS = {
    "value": True,
    "message": "Go on.",
    "accept": True,
    "objections": [],
    "title": "Sales",
    "sections": ["Summary"],
    "data": ["How much was paid?"],
    "web": [],
}


def examples_of(page):
    blocks = blocks_in(page.read_text())
    return [one for one in blocks if one.language in RUNNABLE and not one.excuse]


def each_page(pages=PAGES):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def reply_to(request):
    """A model that plays any role, and answers every question with the sum of the sales."""
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema:
        fields = schema["properties"]
        choices = {name: field["enum"][0] for name, field in fields.items() if "enum" in field}
        return json.dumps({name: (DECISIONS | choices)[name] for name in fields})
    if any("[chart:" in message["content"] for message in request["messages"]):
        return f"# Sales\n\n## Summary\n\nIn all, {TOTAL} was paid [cell 1]."
    return block("final_answer(df['money'].sum())")


@pytest.fixture
def sample_files(tmp_path):
    """The files that the examples name, in the working folder."""
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    (tmp_path / "exports").mkdir()
    for name in ("sales.csv", "march.csv", "exports/march.csv"):
        SALES.to_csv(tmp_path / name, index=False)
    SALES.head(30).to_csv(tmp_path / "april.csv", index=False)
    SALES.to_excel(tmp_path / "sales.xlsx", sheet_name="sales", index=False)
    with contextlib.closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        SALES.to_sql("orders", shop, index=False)
    menu = pd.read_csv(ROOT / "datasets/coffee_menu.csv")
    menu.to_excel(tmp_path / "costs.xlsx", sheet_name="2025", index=False)
    question = {"files": ["sales.csv"], "question": "How much was paid?", "answer": TOTAL}
    (tmp_path / "questions.jsonl").write_text(json.dumps(question))


@pytest.fixture
def run_example(ready, model, any_sandbox, sample_files, tmp_path, monkeypatch):
    """Runs a block. A page's Python blocks share one IPython shell, so magics work too."""
    model.says(reply_to)
    if any_sandbox != "docker":  # `codeact doctor` would look for the developer's own engine.
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    command = f'codeact() {{ {shlex.quote(sys.executable)} -m codeact "$@"; }}'

    def run(example):
        if example.language == "python":
            shell.run_cell(example.code).raise_error()
            if (answer := shell.user_ns.get("answer")) is not None:
                assert (answer.status, answer.warnings) == ("answered", [])
                assert answer.value in (pytest.approx(TOTAL), pytest.approx(SAMPLE_TOTAL))
            return
        done = subprocess.run(
            ["bash", "-exo", "pipefail", "-c", f"{command}\n{example.code}"],
            input="How much was paid?\n",  # A chat reads its question from here.
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, f"line {example.line}:\n{done.stdout}\n{done.stderr}"

    yield run
    shell.extension_manager.unload_extension("codeact")
    InteractiveShell.clear_instance()


def statuses_of_runs(folder):
    """How each question ended, in all the runs that are kept or saved under a folder."""
    lines = (line for path in folder.rglob("*.jsonl") for line in path.read_text().splitlines())
    return {end["status"] for end in map(json.loads, lines) if end.get("event") == "Finished"}


@pytest.mark.real_sandbox
@each_page([page for page in PAGES if examples_of(page)])
def test_the_examples_run(page, run_example, model, tmp_path):
    for example in examples_of(page):
        run_example(example)
    # In Python a bad answer raises nothing, so the runs say whether all went well.
    assert statuses_of_runs(tmp_path) == ({"answered"} if model.requests else set())


@each_page()
def test_no_block_escapes_by_its_language_or_an_odd_excuse(page):
    for one in blocks_in(page.read_text()):
        assert one.language in RUNNABLE | OTHER_LANGUAGES, f"line {one.line}"
        assert one.excuse in EXCUSES | {None}, f"line {one.line}"


@functools.cache
def flags_of(command):
    arguments = [sys.executable, "-m", "codeact", command, "--help"]
    text = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"--[a-z-]+", text)) | {"--help"}


@each_page([page for page in PAGES if page.name != "CHANGELOG.md"])
def test_every_command_that_is_shown_has_its_flags(page):
    for command, *arguments in commands_in(page.read_text()):
        used = {word.partition("=")[0] for word in arguments if word.startswith("--")}
        assert used <= flags_of(command), command


def test_the_manual_has_every_public_name_and_flag():
    manual = "\n".join(page.read_text() for page in PAGES if page.parent.name == "docs")
    flags = {flag for command, *_ in commands_in(manual) for flag in flags_of(command)}
    assert flags - set(re.findall(r"--[a-z-]+", manual)) == set()
    assert set(codeact.__all__) - set(re.findall(r"`(\w+)[`(]", manual)) == set()


@each_page()
def test_links_and_anchors_resolve(page):
    assert broken_links(page.read_text(), page) == []


@each_page(sorted(ROOT.glob("examples/*.ipynb")))
def test_the_links_of_the_example_notebooks_resolve(page):
    cells = json.loads(page.read_text())["cells"]
    texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
    assert broken_links("\n\n".join(texts), page) == []


def test_the_source_names_only_pages_that_exist():
    source = "\n".join(path.read_text() for path in ROOT.glob("codeact/**/*.py"))
    assert {
        name for name in re.findall(r"docs/[\w-]+\.md", source) if not (ROOT / name).exists()
    } == set()


def test_the_readme_links_to_every_page():
    links = links_in((ROOT / "README.md").read_text())
    assert {str(page.relative_to(ROOT)) for page in PAGES} - {"README.md", *links} == set()


def test_faults_in_a_page_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `--flag`, or two\n\n[ok](#a---flag-or-two) [bad](#two) ![bad](gone.png)\n\n"
        "| `codeact export RUN --force` |\n|---|\n\n"
        "<!-- not run: installs software -->\n```sh\nA=1 codeact ask 'A #1' \\\n --odd # why\n```\n"
        "```python\n1\n```\n"
    )
    text = page.read_text()
    assert broken_links(text, page) == ["#two", "gone.png"]
    assert commands_in(text) == [["export", "RUN", "--force"], ["ask", "A #1", "--odd"]]
    assert [one.excuse for one in blocks_in(text)] == ["installs software", None]
