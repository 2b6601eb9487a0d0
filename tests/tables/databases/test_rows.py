"""A figure from each kind of database comes with the query that shows its rows."""

import openpyxl
from scripted import block

import codeact

CODE = '''\
by_drink = sql("""SELECT name, SUM(paid) AS paid FROM sales s JOIN drinks d ON d.id = s.drink_id
    WHERE day < '2025-03-20' GROUP BY name""").set_index("name").paid
dearest = sql("SELECT id, paid FROM sales ORDER BY paid DESC LIMIT 2").paid[0]
running = sql("SELECT SUM(paid) OVER (ORDER BY id) AS run FROM sales ORDER BY id").run[2]
final_answer([by_drink["Latte"], dearest, running])'''


def test_the_query_of_a_figure_shows_just_its_rows(ask, ready, model, shop):
    model.says(block(CODE))
    lattes, dearest, running = ask("How much?", shop, save="run.jsonl").citations
    assert lattes.steps.startswith("sales → joined with drinks → day is below 2025-03-20 → name is")
    assert lattes.rows[0]["table"] == "sales joined with drinks"
    assert lattes.rows[0]["count"] == (None if "://" in shop else 2)
    assert running.rows is None
    queries = [cited.rows[0]["query"] for cited in (lattes, dearest)]
    model.says(block(f"final_answer([sorted(sql(query).paid) for query in {queries!r}])"))
    assert ask("Which rows?", shop).value == [[3.5, 7.0], [8.2]]

    assert "SELECT * FROM sales" in codeact.export("run.jsonl", "page.html").read_text()
    if "://" not in shop:
        sheet = openpyxl.load_workbook(codeact.export("run.jsonl", "check.xlsx")).worksheets[-2]
        assert sheet["A8"].value == queries[0]
