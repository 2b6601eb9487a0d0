"""What the checks find, on a real kernel and the sample tables."""

import pytest
from scripted import block

from codeact.core.settings.read_options import ReadOptions
from codeact.review.checks.totals import totals_taken_too
from codeact.tables import read_tables

MENU = "menu = tables['coffee_menu']\n"
PLAN = MENU + "plan = menu[['coffee_name']].assign(budget=menu.size_ml)\nm = df.merge(plan)\n"
SCORES = "s = df.groupby('coffee_name').size().clip(upper=600)\n"


def doubts(judge, *cells, question="What?"):
    *earlier, last = cells
    *lines, value = last.split("\n")
    ending = "\n".join([*lines, f"final_answer({value})"])
    outcome = judge(*map(block, [*earlier, ending]), question=question)
    assert outcome.status == "answered"
    return [doubt.text for doubt in outcome.doubts]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("len(df[df.coffee_name == 'Hot chocolate'])", 'nearest value is "Hot Chocolate"'),
        ("len(df.query('coffee_name == \"mocha\"'))", 'nearest value is "Mocha"'),
        ("df.coffee_name.isin(['Latte', 'Moka']).sum()", '"Moka" matches nothing'),
        ("df.coffee_name.str.contains('Chai').sum()", 'The values are "Hot Chocolate"'),
        ("(df.cash_type != 'Cash').sum()", 'nearest value is "cash"'),
        ("df.coffee_name.value_counts().get('latte', 0)", 'nearest values are "Latte"'),
        ("(df.date == '2019-01-01').sum()", 'run from "2025-01-01" to "2025-12-31"'),
        ("df.loc[df.money > 99, 'money'].sum()", "A filter keeps no rows"),
        ("((df.money > 4) & (df.money < 3)).sum()", "A filter keeps no rows"),
        ("df.money.between(90, 99).sum()", "A filter keeps no rows"),
        ("df.set_index('date').loc['2019':'2020', 'money'].sum()", "A filter keeps no rows"),
        ("(df.date.dt.year == '2025').sum()", "with another type"),
        ("df.cost.sum() if 'cost' in df.columns else 0", 'no column "cost"'),
        ("df.cash_type.map({'card': 2, 'Cash': 1}).sum()", 'lacks values such as "cash"'),
        ("df.card.value_counts(normalize=True).max()", "leaves out 341"),
        ("df.card.apply(pd.to_numeric, errors='coerce').count()", "blanks some rows"),
        (SCORES + "s[s == s.max()].index[0]", "tie for first"),
        (SCORES + "sorted(s.items(), key=lambda pair: -pair[1])[0][0]", "tie for first"),
        (SCORES + "max(zip(s.index, s), key=lambda pair: pair[1])[0]", "tie for first"),
        ("df.head(0)", "The result is empty"),
        ("df.money.head(0).mean()", "missing value (NaN)"),
        ("f'It is {df.money.head(0).mean()}'", "missing value (NaN)"),
        ("pd.to_numeric(df.card, errors='coerce').count()", "blanks 3,325 of 3,666 rows"),
        ("df.groupby('card').money.sum().sum()", "leaves out 341 of 3,666 rows"),
        ("len(df.pivot_table('money', 'card'))", "leaves out 341"),
        (MENU + "len(df.merge(menu[1:]))", 'no match, such as "Espresso"'),
        (MENU + "len(menu[1:].merge(df, on='coffee_name'))", "drops"),
        (MENU + "df.join(menu[1:].set_index('coffee_name'), 'coffee_name').size_ml.sum()", "gaps"),
        (MENU + "len(pd.merge(df, pd.concat([menu, menu])))", "makes 7,332 of 3,666"),
        (PLAN + "m.budget.sum()", "repeats rows, and makes 3,666 of"),
        (PLAN + "plan.merge(df).groupby('coffee_name').budget.sum()", "repeats rows"),
        (PLAN + "m.groupby('coffee_name')[['money', 'budget']].sum()", "repeats rows"),
        (PLAN + "m.groupby('coffee_name').agg(b=('budget', 'sum'))", "repeats rows"),
        (PLAN + "df.join(plan.set_index('coffee_name'), 'coffee_name').budget.sum()", "repeats"),
        (SCORES + "s.idxmax()", 'tie for first place, at 600, between "Americano", "Cappuccino"'),
        (SCORES + "s.sort_values().index[-1]", "tie for first"),
        (SCORES + "s.nlargest(1)", "tie for first"),
        (SCORES + "d = s.to_dict()\nmax(d, key=d.get)", "tie for first"),
        (SCORES + "len(df[df.coffee_name == s.idxmax()])", "tie for first"),
        (MENU + "menu.category.head(4).mode()[0]", "tie for first"),
        ("t = df[df.money == 3.6]\nt.loc[t.money.idxmax(), 'cash_type']", '"card" and "cash"'),
    ],
)
def test_a_doubt_is_found(judge, code, expected):
    (doubt,) = doubts(judge, code)
    assert expected in doubt


@pytest.mark.parametrize(
    "code",
    [
        MENU + "len(menu.merge(df))",
        MENU + "len(df.head(20).merge(menu))",
        PLAN + "m.money.sum() / plan.budget.sum()",
        PLAN + "m.drop_duplicates('coffee_name').budget.sum()",
        PLAN + "m.groupby('coffee_name').agg({'money': 'sum', 'budget': 'first'})",
        MENU + "df.merge(menu).size_ml.sum()",
        "len(df[df.money.isna()])",
        "df.groupby('card', dropna=False).size().max()",
        "df.dropna().groupby('card').size().max()",
        "df.groupby('date').apply(lambda day: len(day[day.coffee_name == 'Mocha'])).max()",
        "df.loc[df.money.idxmax(), 'coffee_name']",
        "df.sort_values('money').iloc[0].money",
        SCORES + "s[s == s.max()].index.tolist()",
        SCORES + "s.sort_values(ascending=False)",
        SCORES + "s.sort_values().index[0]",
    ],
)
def test_sound_code_raises_none(judge, code):
    assert doubts(judge, code) == []


@pytest.mark.parametrize(
    ("code", "is_doubted"),
    [
        ("sum(t.paid.sum() for t in tables.values())", True),
        ("len(pd.concat(tables))", True),
        ("sum(t.paid.sum() for name, t in tables.items() if 'totals' not in name)", False),
        ("sum(t.rent.sum() for t in tables.values() if 'rent' in t)", False),
        ("tables['a'].paid.sum() + tables['b'].paid.sum()", False),
    ],
)
def test_a_sum_over_all_tables_does_not_take_their_totals_too(tmp_path, code, is_doubted):
    (tmp_path / "a.csv").write_text("shop,paid\nNorth,10.5\nSouth,21.25\nPier,7\nTotal,38.75\n")
    (tmp_path / "b.csv").write_text("town,paid,rent\nBath,1.5,9\nYork,4,8\n")
    tables = read_tables([tmp_path / "a.csv", tmp_path / "b.csv"], {}, ReadOptions())
    found = [doubt.text for doubt in totals_taken_too(tables, f"final_answer({code})")]
    assert ['"a totals"' in text for text in found] == [True] * is_doubted


def test_a_doubt_stands_only_in_what_the_answer_rests_on(judge):
    missed = "cups = df[df.coffee_name == 'latte']"
    assert doubts(judge, missed, "len(cups)") != []
    assert doubts(judge, missed, "cups = df[df.coffee_name == 'Latte']\nlen(cups)") == []
    assert judge(block(f"{missed}\nlen(cups)"), "There were 0.").doubts


@pytest.mark.parametrize(
    ("question", "cells", "wanted"),
    [
        ("How many Frappes sold?", [], "Frappes"),
        ("how many 'flat white' sold?", [], "flat white"),
        ("How many cups of Vanilla Latte?", [], "Vanilla Latte"),
        ("how many chais sold?", ["(df.coffee_name == 'Chai').sum()"], "Chai"),
        ("how many lattes sold?", ["(df.coffee_name == 'latte').sum()"], None),
        ("how many Lattés sold?", [], None),
        ("Wie viel Umsatz mit Milchkaffee?", [], None),
        ("Did Latte outsell Mocha in March?", [], None),
        ("how many of the most popular drink?", [], None),
    ],
)
def test_a_value_is_not_quietly_swapped(judge, question, cells, wanted):
    found = doubts(judge, *cells, "(df.coffee_name == 'Latte').sum()", question=question)
    swap = f'The question names "{wanted}", which the data does not hold; the code takes "Latte"'
    assert found == ([f"{swap} in its place."] if wanted else [])


def test_a_swap_is_seen_in_a_lookup_and_not_in_a_code(judge):
    assert doubts(judge, "df.groupby('coffee_name').size()['Mocha']", question="How many Chai?")
    assert not doubts(judge, "sum(df.cash_type == 'card')", question="How many by Credit Card?")


@pytest.mark.parametrize(
    ("question", "value"),
    [("How many felonies?", "felony"), ("how many are there?", "Germany"), ("children?", "Child")],
)
def test_a_plural_or_a_small_word_is_no_swap(judge, question, value):
    code = f"named = df.assign(kind={value!r})\n(named.kind == {value!r}).sum()"
    assert doubts(judge, code, question=question) == []


def test_a_year_is_not_quietly_swapped(judge):
    (doubt,) = doubts(judge, "(df.date.dt.year == 2025).sum()", question="Sales in 2019?")
    assert "names 2019" in doubt
