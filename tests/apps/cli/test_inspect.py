import gzip
import json
import subprocess
import sys

import pytest
from files import workbook, write
from scripted import block

UNTIDY = "Sales\nshop;day;paid\nQuay;03.04.2025;1,5 €\n=1+1;05.04.2025;2 €\nTotal;;3,5 €\n"


def piped(data, *arguments):
    command = [sys.executable, "-m", "codeact", *arguments]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def test_the_report(cli):
    result = cli("inspect", write(UNTIDY.replace("Quay", "[red]\x1b[2J" + "Quay" * 30)))
    for text in (
        "2 rows, 3 columns",
        "semicolons",
        "header on line 2",
        "number (€)",
        "--date-order",
    ):
        assert text in result.stdout
    assert result.returncode == 0 and "[red]\\x1b[2J" in result.stdout


def test_json(cli):
    found = json.loads(cli("inspect", write(UNTIDY), "--json").stdout)
    table, totals = found["tables"]
    assert (totals["name"], totals["rows"]) == ("t totals", 1)
    assert (table["name"], table["rows"], table["header_rows"], found["error"]) == (
        "t",
        2,
        [2],
        None,
    )
    assert table["columns"][2] == {"name": "paid", "type": "number", "unit": "€", "missing": 0}
    assert found["warnings"] == table["warnings"] and '"day"' in found["warnings"][0]


def test_csv_is_clean_and_holds_no_formula(cli):
    result = cli("inspect", write(UNTIDY), "--csv", "--date-order", "mdy")
    assert result.stdout == "shop,day,paid\nQuay,2025-03-04,1.5\n'=1+1,2025-05-04,2\n"
    assert result.stderr == ""


def test_raw_csv_from_standard_input_keeps_each_record():
    text = b'a,a,\r\n 007,"x\ny",,\r\n=1,NA\r\n'
    assert piped(gzip.compress(text), "inspect", "-", "--raw", "--csv") == text


def test_choosing_a_table(cli):
    book = workbook(menu=[["a"], [1]], costs=[["b"], [2]])
    assert cli("inspect", book, "--csv", "--table", "costs").stdout == "b\n2\n"
    assert 'but not "costs"' in cli("inspect", book, "--csv").stderr


@pytest.mark.parametrize("arguments", [["gone.csv"], ["t.csv", "--type", "a"], ["t.csv", "--csv"]])
def test_a_failure_is_one_line_and_one_object(cli, arguments):
    write("a\n1\n")
    result = cli("inspect", *arguments, "--json")
    assert (
        result.returncode == 2 and result.stderr == f"Error: {json.loads(result.stdout)['error']}\n"
    )


def test_a_question_about_standard_input(model, any_sandbox):
    model.says(block("final_answer([tables['stdin'].zip[0], open('data/stdin').read()])"))
    options = ["--base-url", model.url, "--sandbox", any_sandbox, "--type", "zip=text", "--json"]
    answer = json.loads(piped(b"zip\n90210\n", "ask", "Which?", "-", *options))
    assert answer["value"] == ["90210", "zip\n90210\n"]
