"""Code as models write it, and the rows that each figure must name. None means "not traced"."""

import json

import numpy as np
import pandas as pd
import pytest
from tracer import answer_of, positions_in, session_of, trail_of

import codeact
from codeact.agent.rows.wanted import described

ALL = [0, 1, 2, 3, 4, 5]
TABLES = {
    "t": pd.DataFrame(
        {
            "g": ["x", "y", "x", "y", "z", None],
            "h": ["p", "p", "q", "q", "p", "q"],
            "a": [11, 23, 37, 41, 59, 67],
            "b": [1.5, None, 3.5, 4.5, None, 6.5],
        }
    ),
    "rates": pd.DataFrame({"g": ["y", "x", "w"], "rate": [2, 3, 5]}),
}
TRACED = {
    "(df.a > 30).sum()": [2, 3, 4, 5],
    "(df.a > 30).mean()": ALL,
    "df.b.count()": ALL,
    "df[df.a > df.a.mean()].a.sum()": [3, 4, 5],
    "df[df.a > 99].a.sum()": [],
    "df.groupby('g', dropna=False, sort=False).a.sum().iloc[-1]": [5],
    "df.groupby('g').a.sum().max()": [1, 3],
    "df.groupby('g').a.sum().idxmin()": [0, 2],
    "df.groupby('g').a.sum().mean()": [0, 1, 2, 3, 4],
    "df.groupby('g').agg(n=('a', lambda s: (s > 20).sum())).n['x']": [2],
    "df.groupby('h').filter(lambda p: p.a.sum() > 100).a.sum()": [2, 3, 5],
    "df.groupby('h').a.diff()[4]": [1, 4],
    "df.groupby('h').a.cumsum()[3]": [2, 3],
    "(df.a / df.groupby('h').a.transform('sum'))[0]": [0, 1, 4],
    "df.loc[df.groupby('h').a.idxmax()].a.sum()": [4, 5],
    "df[:5].pivot_table('a', 'g', 'h', 'sum', margins=True).loc['All', 'p']": [0, 1, 4],
    "df.pivot_table('a', 'g', 'h', 'sum', fill_value=0).loc['z', 'q']": [],
    "pd.crosstab(df.g, df.h, normalize='index').loc['x', 'p']": [0, 2],
    "df.g.value_counts(normalize=True)['z']": [0, 1, 2, 3, 4],
    "df.loc[df.a.idxmax(), 'b']": [5],
    "df.groupby('g').get_group('y').a.sum()": [1, 3],
    "df.a = df.a.shift()\ndf.a[3]": [2],
    "df.a.diff()[3]": [2, 3],
    "df.a.rolling(3).sum()[3]": [1, 2, 3],
    "df.b.ffill()[4]": [3, 4],
    "df.b.fillna(df.b.mean())[1]": ALL,
    "(df.a.values + df.a.values[::-1])[1]": [1, 4],
    "(df.a + df.a[::-1])[1]": [1],
    "df.set_index('g').loc['x'].a.sum()": [0, 2],
    "df.merge(df, on='g').query('a_x < 20').a_y.sum()": [0, 2],
    "df.a.map('{:.1f}'.format)[2]": [2],
    "round(df.b, 0).head(1).sum()": [0],
    "sum([v for v in df.a if v > 50])": [4, 5],
    "m = df.a.max()\ndf.a.apply(lambda v: v / m)[0]": ALL,
    "d = df.groupby('h').a.sum().to_dict()\nmax(d, key=d.get)": [2, 3, 5],
    "df.columns = ['h', 'g', 'b', 'a']\ndf[df.g == 'q'].b.sum()": [2, 3, 5],
    "u = df\nu.drop(index=[0, 1], inplace=True)\ndf.a.sum()": [2, 3, 4, 5],
    "df.info()\ndf.insert(0, 'c', 1)\ndf.a.head(2).sum()": [0, 1],
    "def f(k):\n    return df[df.h == k].a.sum()\nf('p')": [0, 1, 4],
    "try:\n    n = df.nope.sum()\nexcept AttributeError:\n    n = df.a[2]\nn": [2],
    "calculate(sum_rows(first_rows(sort_rows(df, 'a', True), 2), 'a'), '/', 2)": [4, 5],
    "from scipy import stats\nstats.ttest_1samp(df.a[:3], 0).pvalue": [0, 1, 2],
}
LOST = [
    "df.a[0] + df.a.interpolate()[5]",
    "df.sample(3).a.count()",
    "groups = df.groupby('g')\ndf['a'] = df.a.values[::-1]\ngroups.a.max()['z']",
    "len(df[np.random.rand(6) < 2])",
    "df.a.apply(lambda v: v / df.a.sum())[0]",
    "df.a[0] + df.g.astype('category').cat.codes[4]",
    "df.a[0] * len(df.pivot_table('a', 'h', 'g').columns)",
    "df.a[0] * (5 if df.a.max() > 3 else 1)",
    "np.round([df.a[0], df.a[1]])[0]",
    "n = 0\nfor v in df.a:\n    if v > 99:\n        n += 1\ndf.a[0] + n",
    "n = 0\nfor v in df.a:\n    n += 1\ndf.a[0] + n",
    "n = 0\nwhile n < len(df):\n    n += 1\ndf.a[0] + n",
    "ones = []\nfor v in df.a:\n    if v > 30:\n        ones.append(1)\ndf.a[0] + len(ones)",
    "c = {'n': 0}\nfor v in df.a:\n    c['n'] += 1\ndf.a[0] + c['n']",
    "c = {'n': [1]}\nc.get('n').append(df.a.interpolate()[5])\ndf.a[0] + sum(c['n'])",
    "n = 1\ndef f():\n    global n\n    n = len(df) // 6\nf()\ndf.a[0] * n",
    "def f():\n    if len(df) > 9:\n        return 1\n    return 2\ndf.a[0] * f()",
    "seen = []\ndef f(v):\n    seen.append(v)\n    return len(seen)\ndf.a.apply(f)[3]",
    "df.update(df.a[::-1].reset_index(drop=True))\ndf.a[0]",
    "v = df.a.tolist()\nv.sort(reverse=True)\nv[0]",
    "v = np.array(df.a)\nv[0] = v[5]\nv[0]",
    "v = [df.a[0], df.a[1]]\nw = v\nw.reverse()\nv[0]",
    "df.a[0] + sum(1 for _ in df.iterrows())",
]


def session_with_answer(code):
    *first, last = code.split("\n")
    return session_of(TABLES, "\n".join([*first, f"final_answer({last})"]))


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize(("code", "rows"), TRACED.items())
def test_a_figure_names_just_its_rows(code, rows):
    assert positions_in(trail_of(session_with_answer(code))) == {"t": rows}


@pytest.mark.parametrize("code", LOST)
def test_what_is_not_followed_loses_the_trail(code):
    assert trail_of(session_with_answer(code)) is None


@pytest.mark.parametrize(
    "code",
    [
        "df.merge(tables['rates']).query('rate == 3').a.sum()",
        "df[df.g.isin(tables['rates'].query('rate == 3').g)].a.sum()",
        "df[df.g == 'x'].g.map(tables['rates'].set_index('g').rate).sum()",
        "sum_rows(filter_rows(join_tables(df, tables['rates'], 'g'), 'rate', '==', 3), 'a')",
    ],
)
def test_a_join_names_the_rows_of_both_sides(code):
    assert positions_in(trail_of(session_with_answer(code))) == {"t": [0, 2], "rates": [1]}


def test_a_share_shows_its_numerator_and_its_denominator():
    trail = trail_of(session_with_answer("df[df.h == 'p'].a.sum() / df.a.sum() * 100"))
    assert [positions_in(part)["t"] for part in trail["parts"]] == [[0, 1, 4], ALL]
    assert trail["parts"][0]["steps"] == ["t.csv, 6 rows", "h is p: 3 rows", "sum of a"]
    assert sorted(trail["rows"][0]["columns"]) == ["a", "h"]


def test_a_figure_that_two_values_could_be_is_told_by_its_labels_or_not_at_all():
    session = session_of(TABLES, "print(df.g.value_counts())\nprint(f'{df.a.mean():.1%}')")
    assert trail_of(session, "2") is None
    assert positions_in(trail_of(session, "2", ["y", "count"])) == {"t": [1, 3]}
    assert positions_in(trail_of(session, "3,966.7%")) == {"t": ALL}
    rival = session_of(TABLES, "print(df.a[0])\nwhile True:\n    print(df.a.min())\n    break")
    assert trail_of(rival, "11") is None


@pytest.mark.parametrize(
    ("text", "figure"),
    [
        ("f'{x:.1f}'", "35.7"),
        ("f'It is {x:.1f}, of {len(df)} rows'", "35.7"),
        ("'Im Mittel ' + f'{x:.2f}'.replace('.', ',')", "35,67"),
    ],
)
def test_a_number_that_is_written_into_a_text_keeps_its_trail(text, figure):
    trail = trail_of(session_with_answer(f"x = df[df.g == 'y'].a.min() + 12.67\n{text}"), figure)
    assert trail["steps"][-2:] == ["minimum of a", "+ 12.67"]


def test_a_short_figure_is_not_taken_for_any_value_that_rounds_to_it():
    session = session_of(TABLES, "print(df.a.mean())")
    wanted = {"kind": "figure", "cell": 0, "rivals": []}
    assert not session.trails(described("40", is_computed=False) | wanted, False)
    assert session.trails(described("39.7", is_computed=False) | wanted, False)


def test_the_sample_questions_give_the_same_with_the_tracer_and_most_are_traced(root):
    names = ("coffee_sales", "coffee_menu")
    tables = {name: codeact.load(root / "datasets" / f"{name}.csv") for name in names}
    plans = (root / "tests/fixtures/sample-plans.jsonl").read_text().splitlines()
    traced = []
    for code in (plan["code"] for plan in map(json.loads, plans) if "cannot" not in plan["code"]):
        found, own = [], {name: table.copy() for name, table in tables.items()}
        given = {"pd": pd, "np": np, "df": own[names[0]], "tables": own}
        exec(code, given | {"final_answer": found.append})
        session = session_of(tables, code)
        assert answer_of(session) == found[0]
        traced.append(not session.shown[0].answer[0].is_lost)
    assert sum(traced) >= 0.85 * len(traced)
