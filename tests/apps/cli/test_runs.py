import json
from pathlib import Path

from scripted import block


def test_a_kept_run_is_found_and_replayed_by_its_id(cli, ready, model, sales):
    assert "No run is kept" in cli("runs").stderr
    model.says(block("final_answer(df.paid.sum())"), block("final_answer(df.drink.mode()[0])"))
    cli("ask", "What was \x1b[2Jpaid?", sales)
    cli("ask", "Which drink?", sales)
    newest, oldest = json.loads(cli("runs", "--json").stdout)["runs"]
    assert newest["questions"] == [
        {"question": "Which drink?", "status": "answered", "answer": "Latte"}
    ]
    assert oldest["sources"] == [str(sales)]
    Path(newest["path"]).with_name("2020-01-01-000000-00000000.jsonl").write_text(
        '{"event": "Started", "x"\n'
    )
    found = cli("runs", "PAID", "sales.csv").stdout
    assert found.startswith(oldest["id"]) and "drink" not in found and "\x1b" not in found
    assert newest["id"] in cli("runs", "latte").stdout
    assert cli("replay", oldest["id"]).stdout == "13.25\n"
    assert json.loads(cli("runs", "--json").stdout)["runs"][0]["kind"] == "replay"
