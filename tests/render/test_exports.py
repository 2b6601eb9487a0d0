import subprocess
import sys

import nbclient
import nbformat
import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.image import imread
from scripted import block
from tags import Tags

import codeact

HOSTILE = "<img src=x onerror=alert(1)> [a](http://x.test) ``` </pre><script>''' \"\"\""


def test_the_script_and_the_notebook_give_the_same_value(cli, ready, model, tmp_path):
    (tmp_path / "t.csv").write_text("Report\nzip;paid\n01234;1,5\n04321;2,25\nTotal;3,75\n")
    model.says(
        block("total = df.paid.sum()\nnope"),
        block("final_answer(99.5)"),
        block(
            "%time lines = open('data/t.csv').readlines()\ndf.paid.plot(title='咖啡')\nlen(lines)"
        ),
        block(
            "end = '''!\n!'''\nif total > 1:\n"
            "    final_answer(f'{df.zip[0]} {total} {len(lines)} {len(end)}')\n"
            "final_answer('wrong')"
        ),
    )
    assert cli("ask", HOSTILE, "t.csv", "--type", "zip=text").stdout == "01234 3.75 5 3\n"
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    for name in ("run.py", "run.ipynb"):
        assert cli("export", "last", elsewhere / name).returncode == 0
    ran = subprocess.run([sys.executable, "run.py"], cwd=elsewhere, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("5\n01234 3.75 5 3\n", "")  # no glyph is missing
    assert (elsewhere / "out/figure-1.png").exists()
    book = nbformat.read(elsewhere / "run.ipynb", 4)
    nbformat.validate(book)
    assert "image/png" in str(book.cells) and "99.5" not in str(book.cells)
    assert book.cells[-2].outputs[0].data["text/plain"] == "01234 3.75 5 3"
    nbclient.execute(book, cwd=elsewhere)
    assert book.cells[-2].outputs[0].data["text/plain"] == "'01234 3.75 5 3'"


def test_a_script_draws_each_chart_by_itself(ask, model, tmp_path):
    model.says(
        block("import matplotlib.pyplot as plt\ndf.paid.plot.bar(title='$5 #to $9')"),
        block("df.paid.plot()\nplt.savefig('out/line.png')"),
        block("df.paid.plot.bar()\nplt.show()\nplt.savefig('out/bars.png')"),
        block("df.paid.plot()\nplt.savefig('out/again.png')\nfinal_answer('Here is the chart.')"),
    )
    ask()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    command = [sys.executable, codeact.export("last", elsewhere / "run.py")]
    assert subprocess.run(command, cwd=elsewhere, capture_output=True).stderr == b""
    made = {path.stem: path.read_bytes() for path in (elsewhere / "out").iterdir()}
    assert made["line"] == made["again"] and len(made) == 4
    assert np.ptp(imread(elsewhere / "out/bars.png")[..., 0]) > 0.5  # it is not blank


@pytest.mark.parametrize("suffix", [".py", ".ipynb"])
def test_an_exported_program_writes_its_files_by_the_rules_of_a_question(
    ask, model, tmp_path, suffix
):
    (tmp_path / "t.csv").write_text("name,n\n=1+1,2\nplain,3\n")
    model.says(
        block("df.to_csv('out/a.csv', index=False)\ndf.to_csv('b.csv')\nfinal_answer(len(df))")
    )
    of_the_question = ask("Clean it.", "t.csv").files[0].read_text()
    program = codeact.export("last", f"run{suffix}")
    for mine in ("out/a.csv", "b.csv"):
        (tmp_path / mine).write_text("my edits")
    if suffix == ".py":
        ran = subprocess.run([sys.executable, program], capture_output=True, text=True)
        assert (ran.returncode, ran.stdout) == (0, "2\n") and "a-2.csv" in ran.stderr
    else:
        nbclient.execute(nbformat.read(program, 4), cwd=tmp_path)
    assert {(tmp_path / mine).read_text() for mine in ("out/a.csv", "b.csv")} == {"my edits"}
    assert (tmp_path / "out/a-2.csv").read_text() == of_the_question
    assert "\n=1+1" not in of_the_question


def test_a_script_gets_the_replies_of_your_tools_as_the_run_did(ask, model):
    numbers = iter(range(1, 10))

    def recorded(key: object) -> list[int]:
        """The next number."""
        return [next(numbers)]

    def stock(drink: str) -> list[int]:
        """What is left."""
        return {"Latte": [40]}[drink]

    model.says(
        block(
            "keys = [1, 1, '1', list(df.card), set(df.drink), {df.date[0].date(): df.paid[0]}]\n"
            "seen = [recorded(key)[0] for key in keys]\n"
            "seen += [stock(df.drink[0]).pop(), stock(df.drink[0]).pop()]\n"
            "try:\n    stock(df.drink[1])\n"
            "except Exception as error:\n    seen.append(str(error))\n"
            "final_answer(seen)"
        )
    )
    value = ask(tools=[recorded, stock]).value
    assert value == [1, 2, 3, 4, 5, 6, 40, 40, "stock raised KeyError: 'Mocha'"]
    script = codeact.export("last", "run.py")
    assert subprocess.check_output([sys.executable, script], text=True) == f"{value}\n"


def test_text_stays_text_in_every_page(ask, model, tmp_path):
    (tmp_path / "t.csv").write_text(f'<b>,n\n"{HOSTILE.replace(chr(34), "")}",1\nx|y,2\n')
    model.says(block("print(df)\n# </pre><script>\nfinal_answer(df, note=df.iloc[0, 0])"))
    ask(HOSTILE, "t.csv")
    render = MarkdownIt().enable("table").render
    book = nbformat.read(codeact.export("last", "run.ipynb"), 4)
    pages = [
        codeact.export("last", "run.html").read_text(),
        render(codeact.export("last", "run.md").read_text()),
        render("\n\n".join(cell.source for cell in book.cells if cell.cell_type == "markdown")),
    ]
    for page in map(Tags, pages):
        assert HOSTILE in page.text and "x|y" in page.text
        assert not {"img", "script", "link"} & {tag for tag, _ in page.tags}
        assert all(
            attributes.get("href", "#").startswith("#")
            for tag, attributes in page.tags
            if tag == "a"
        )


def test_an_export_replaces_only_an_untouched_export(root, tmp_path):
    fixture, script = root / "tests/fixtures/run-v1.jsonl", tmp_path / "run.py"
    other = codeact.export(fixture, "other.jsonl")
    other.write_text(other.read_text().replace("Latte", "Mocha"))
    codeact.export(fixture, script)
    with pytest.warns(UserWarning, match="The earlier"):
        codeact.export(other, script)
    script.write_text(script.read_text() + "# mine\n")
    with pytest.raises(codeact.InputError, match="--force"):
        codeact.export(fixture, script)
    assert "mine" not in codeact.export(fixture, script, force=True).read_text()
    with pytest.raises(codeact.InputError, match=r"must end in \.ipynb"):
        codeact.export(fixture, "run.pdf")
