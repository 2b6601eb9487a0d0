import json
import subprocess
import sys

import pandas as pd


def test_the_samples_are_what_the_generator_writes(root, tmp_path):
    subprocess.run([sys.executable, root / "datasets/generate.py", tmp_path], check=True)
    for name in ("coffee_sales.csv", "coffee_menu.csv", "questions.jsonl"):
        assert (tmp_path / name).read_bytes() == (root / "datasets" / name).read_bytes()


def test_the_sales_have_seasons_price_changes_and_cash(root):
    sales = pd.read_csv(root / "datasets/coffee_sales.csv", parse_dates=["date"])
    menu = pd.read_csv(root / "datasets/coffee_menu.csv")
    assert list(sales) == ["date", "datetime", "cash_type", "card", "money", "coffee_name"]
    assert len(sales.merge(menu, validate="many_to_one")) == len(sales)
    assert sales.card.isna().equals(sales.cash_type == "cash") and sales.card.isna().any()
    assert (sales.groupby("coffee_name").money.nunique() == 3).all()
    cups = pd.crosstab(sales.date.dt.month, sales.coffee_name)["Hot Chocolate"]
    assert cups[1] > 3 * cups[7]


def test_each_question_has_one_level_and_a_plan_unless_it_needs_code(root):
    questions, plans = (
        [json.loads(line) for line in (root / name).read_text().splitlines()]
        for name in ("datasets/questions.jsonl", "tests/fixtures/sample-plans.jsonl")
    )
    for question, plan in zip(questions, plans, strict=True):
        tags = set(question["tags"])
        assert question["id"] == plan["id"]
        assert len(tags & {"basic", "extended", "code-only"}) == 1
        assert (plan["plan"] is None) == ("code-only" in tags)
        assert (question["answer"] is None) == ("unanswerable" in tags)
