"""Which of the loader's doubts and changes are said beside an answer."""

import ast

import files
import openpyxl
import pytest
from scripted import block

import codeact
from codeact.core.settings.read_options import ReadOptions
from codeact.review.checks.reading import OpenDoubt, open_doubts
from codeact.review.checks.usage import columns_used
from codeact.tables import read_tables
from codeact.tables.stacking.stack import stack

ALL = "day drink paid"


@pytest.fixture
def shop(tmp_path):
    """Its days and months could be swapped, one label has two spellings, and it ends in a total."""
    path = tmp_path / "shop.csv"
    rows = [f"0{n}/02/2025,{drink},{n * 11}" for n, drink in enumerate(["Latte", "Tea"] * 3, 1)]
    path.write_text("\n".join(["day,drink,paid", *rows, "07/02/2025,TEA,9", "Total,,240\n"]))
    return path


@pytest.mark.parametrize(
    ("code", "used"),
    [
        ("len(df)", ""),
        ("df.shape[0], df.columns", ""),
        ("df.paid.sum()", "paid"),
        ("x = df[df['paid'] > 1].sort_values('paid').head(3)\nprint(x['drink'])", "drink paid"),
        ("df.loc[df.paid.idxmax(), 'drink']", "drink paid"),
        ("df.loc[df.paid.idxmax()]['drink']", "drink paid"),
        ("df.groupby('drink').size()", "drink"),
        ("df.groupby('drink').agg(n=('paid', 'sum'))", "drink paid"),
        ("df.query('paid > 3').drink", "drink paid"),
        ("names = ['paid']\ndf[names].sum()", "paid"),
        ("len(df.dropna(subset=['paid']))", "paid"),
        ("df.apply(lambda row: row['paid'] * 2, axis=1)", "paid"),
        ("for _, row in df.iterrows():\n    print(row.drink)", "drink"),
        ("sns.barplot(df, x='drink', y='paid')", "drink paid"),
        ("sql('SELECT count(*), max(PAID) FROM shop')", "paid"),
        ("step_1 = sort_rows(table=df, column='paid')\ncount_rows(table=step_1)", "paid"),
        ("final_answer(df[df.paid > 1])", ALL),
        ("final_answer(df.loc[df.paid.idxmax()])", ALL),
        ("df.iloc[:, 2].sum()", ALL),
        ("df.groupby('drink').sum()", ALL),
        ("df.groupby('drink').agg('max')", ALL),
        ("len(df.dropna())", ALL),
        ("df.duplicated().sum()", ALL),
        ("[df[name].nunique() for name in df.columns]", ALL),
        ("clean = df.copy()\nclean.to_csv('out/clean.csv')", ALL),
        ("def top(frame):\n    return frame.max()\ntop(df)", ALL),
        ("sql('select * from shop')", ALL),
        ("df = tables['shop totals']\ndf.paid.sum()", None),
    ],
)
def test_the_columns_that_code_uses(shop, code, used):
    tables = read_tables([shop], {}, ReadOptions())
    found = columns_used(tables, ast.parse(code).body).get("shop")
    assert found == (None if used is None else set(used.split()))


def test_an_answer_is_told_only_what_bears_on_it(shop, sales, model, any_sandbox):
    def said(code, question="What?"):
        model.says(block(code))
        answer = analyst.ask(question)
        assert answer.usage.calls == 1
        kinds = {"order of day": "order", "commonest spelling": "merged", "Totals are": "total"}
        found = [
            [kind for text in texts for words, kind in kinds.items() if words in text]
            for texts in (answer.warnings, answer.notes)
        ]
        assert [len(answer.warnings), len(answer.notes)] == [*map(len, found)]
        return found

    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(shop, sales, save="run.jsonl", **options) as analyst:
        assert said("final_answer(tables['sales'].paid.sum())") == [[], []]
        assert said("print(df.describe())\nfinal_answer(df.paid.sum())") == [[], ["total"]]
        assert said("final_answer(df[df.drink == 'Latte'].paid.sum())") == [[], []]
        assert said("final_answer(df[df.drink == 'Tea'].paid.sum())") == [["merged"], []]
        assert said("final_answer(df.drink.nunique())") == [["merged"], ["total"]]
        assert said("month = df.day.dt.month\nfinal_answer(len(month))") == [["order"], ["total"]]
        assert said("final_answer(month.max())") == [["order"], ["total"]]
        assert said("cannot_answer('There are no costs.')") == [[], []]
        assert said("cannot_answer('No such day.')") == [["order"], []]
        rows = "df[df.drink {} 'Latte'].to_csv('out/some.csv')\nfinal_answer('Done.')".format
        assert said(rows("=="))[0] == ["order"]
        assert said(rows("!="))[0] == ["order", "merged"]
        least = "final_answer(df.groupby('drink').paid.sum().sort_values().index[{}])".format
        assert said(least(0), "Which drink took the least?")[0] == ["merged"]
        saving = "df.to_csv('out/clean.csv')\nfinal_answer('Done.')"
        assert said(saving) == [["order", "merged"], ["total"]]
    answers = codeact.replay("run.jsonl", sandbox=any_sandbox).answers
    assert [len(answer.warnings) for answer in answers[:7]] == [0, 0, 0, 1, 1, 1, 1]
    assert "Totals are set aside" in answers[1].to_dict()["notes"][0]


def test_a_stack_has_a_doubt_once_under_its_own_name(tmp_path):
    for year, count in ((2024, 1), (2025, 3)):
        rows = [f"{name},{year + n}" for n, name in enumerate(["Tea"] * 9 + ["TEA"] * count)]
        (tmp_path / f"sales_{year}.csv").write_text("\n".join(["drink,paid", *rows]))
    table = stack("sales", files.tables(*sorted(tmp_path.glob("sales_*.csv"))), {})
    (note,) = (note for note in table.notes if note.merged)
    assert OpenDoubt(table, note).text.startswith('Table "sales": Column "drink": in sales_2024')


def test_a_page_of_contents_opens_no_doubt(tmp_path):
    book = openpyxl.Workbook()
    lines = ("Contents", "Tables", "One", "Two", "Notes", "Inquiries")
    for row in (
        ["Bureau"] * 3,
        ["Survey"],
        *([None, n, n[3:] and None] for n in lines),
        [None, "A", "B"],
    ):
        book.active.append(row)
    sheet = book.create_sheet("One")
    for row in (["state", "votes", "votes"], ["Ohio", 1, 2], ["Utah", 3, 4]):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    tables = files.tables(tmp_path / "book.xlsx")
    assert sum(any(note.doubt for note in table.notes) for table in tables) == 2
    assert [doubt.table.origin.sheet for doubt in open_doubts(tables)] == ["One"]


def test_a_label_may_be_named_without_its_gloss(ask, model, tmp_path):
    path = tmp_path / "cash.csv"
    path.write_text("kind,paid\nCash Inflows (Income),5\nCash Outflows (Costs),3\nLoans,1\n")
    model.says(block("final_answer(df[df.kind == 'Cash Inflows (Income)'].paid.sum())"))
    assert ask("What were the total cash inflows in all?", path).warnings == []
