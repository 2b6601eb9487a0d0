"""Random pipelines, whose rows are checked by plain pandas with no part of the tracer."""

import os
import random

import numpy as np
import pandas as pd
import pytest
from tracer import answer_of, positions_in, session_of, trail_of

SEEDS = int(os.environ.get("CODEACT_PIPELINES", "250"))
# No step looks at `paid`, so a row whose `paid` changes stays inside or outside every filter.
STEPS = [
    "t = t[t.size_ > {n}]",
    "t = t.loc[(t.shop == {shop!r}) | ~(t.size_ < {n})]",
    "t = t[t.item.isin([{item!r}, 'a'])]",
    "t = t[t.day.dt.month != {month}].copy()",
    "t = t.query('size_ != {n} and shop != \"{shop}\"')",
    "t = t[t.item.str.upper().str.contains('A|B|C', na=False)]",
    "t = t.dropna(subset=['item'])",
    "t = t.sort_values(['size_', 'serial'], ascending={flag})",
    "t = t.sort_values('serial', ascending={flag}, ignore_index=True).head({many})",
    "t = t.nlargest({many}, 'serial')",
    "t = t.tail({many})",
    "t = t.iloc[::-1]",
    "t = t.reset_index(drop=True)",
    "t = t.set_index('shop', drop=False).rename_axis('where')",
    "t = t.drop_duplicates(['shop', 'size_'])",
    "t = t.assign(paid=lambda d: d.paid * 2 + d.size_)",
    "t = t.copy(); t['paid'] = t['paid'] + {n}",
    "t = t.copy(); t.loc[(t.size_ > {n}).values, 'paid'] *= 3",
    "t = t.copy(); t.sort_values('serial', inplace=True)",
    "t = t.rename(columns={{'paid': 'x'}}).rename(columns={{'x': 'paid'}})",
    "t = t[['serial', 'day', 'paid', 'shop', 'item', 'size_']]",
    "t = t.groupby('shop').head({n})",
    "t = pd.concat([t, t[t.size_ == {n}]], ignore_index={flag})",
    "t = pd.concat([tables['more'], t])",
    "t = t.merge(tables['items'], on='item', how={how!r}).query('rate != {n}')[t.columns]",
    "t = t[t.item.isin(tables['items'].query('rate > 1').item)]",
]
ENDS = [
    "t.paid.{f}()",
    "t.groupby('shop').paid.{f}()[{shop!r}]",
    "t.groupby(['shop', 'item'], as_index=False).agg(x=('paid', {f!r})).query('shop == \"{shop}\" and item == \"{item}\"').x.iloc[0]",  # noqa: E501
    "t.groupby(t.day.dt.month.values)['paid'].agg([{f!r}, 'max']).loc[{month}, {f!r}]",
    "t.pivot_table(index='item', columns='shop', values='paid', aggfunc={f!r}).loc[{item!r}, {shop!r}]",  # noqa: E501
    "t.groupby(['shop', 'item']).paid.{f}().unstack().T.loc[{item!r}][{shop!r}]",
    "t.resample('MS', on='day').paid.{f}().loc[pd.Timestamp(2025, {month}, 1)]",
    "t.set_index('day').groupby(pd.Grouper(freq='MS')).paid.{f}().loc[pd.Timestamp(2025, {month}, 1)]",  # noqa: E501
    "t.shop.value_counts()[{shop!r}]",
    "(t.size_ > {n}).sum()",
    "len(t)",
]


def made_up_tables(chance):
    def sales(first, count):
        return pd.DataFrame(
            {
                "serial": chance.sample(range(first, first + count), count),
                "day": pd.Timestamp("2025-01-01")
                + pd.to_timedelta(chance.choices(range(89), k=count), "D"),
                "shop": chance.choices(["north", "south", "west"], k=count),
                "item": chance.choices(["a", "b", "c", "d", None], k=count),
                "size_": chance.choices(range(5), k=count),
                "paid": [chance.uniform(1, 99) for _ in range(count)],
            }
        )

    items = pd.DataFrame({"item": ["b", "a", "c", "a"], "rate": chance.choices(range(4), k=4)})
    return {"sales": sales(0, 40), "more": sales(100, 6), "items": items}


def made_up_code(chance):
    def filled(template):
        return template.format(
            n=chance.randint(1, 3),
            many=chance.randint(8, 25),
            month=chance.randint(1, 3),
            shop=chance.choice(["north", "south"]),
            item=chance.choice("abc"),
            flag=chance.random() < 0.5,
            how=chance.choice(["inner", "left"]),
            f=chance.choice(["sum", "mean", "count"]),
        )

    steps = ["t = df", *map(filled, chance.choices(STEPS, k=chance.randint(0, 5)))]
    return "\n".join([*steps, f"final_answer({filled(chance.choice(ENDS))})"])


def figure_of(code, tables):
    found, own = [], {name: table.copy() for name, table in tables.items()}
    exec(code, {"pd": pd, "df": own["sales"], "tables": own, "final_answer": found.append})
    return found[0]


def with_more_paid(tables, rows):
    changed = {name: table.copy() for name, table in tables.items()}
    for name in ("sales", "more"):
        changed[name].loc[rows.get(name, []), "paid"] += 1000
    return changed


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_the_named_rows_give_the_figure_and_no_other_row_moves_it():
    tried = traced = 0
    for seed in range(SEEDS):
        chance = random.Random(seed)
        tables, code = made_up_tables(chance), made_up_code(chance)
        try:
            figure = figure_of(code, tables)
        except (KeyError, IndexError, ValueError):  # The pipeline has left no such group.
            continue
        if not figure or np.isnan(figure):
            continue
        session, tried = session_of(tables, code), tried + 1
        assert answer_of(session) == figure, code
        if not (trail := trail_of(session)):
            continue
        named, same, traced = positions_in(trail), pytest.approx(figure), traced + 1
        alone = {name: table.iloc[named.get(name, [])] for name, table in tables.items()}
        # A left join's lookup row also decides that a row has no other match.
        if "'left'" not in code:
            assert figure_of(code, alone) == same, (seed, code)
        others = {
            name: table.index.difference(named.get(name, [])) for name, table in tables.items()
        }
        assert figure_of(code, with_more_paid(tables, others)) == same, (seed, code)
        if "paid" in code.splitlines()[-1] and "count" not in code.splitlines()[-1]:
            for name in named.keys() & {"sales", "more"}:
                one = {name: [chance.choice(named[name])]}
                assert figure_of(code, with_more_paid(tables, one)) != same, (seed, code)
    assert traced > 0.95 * tried > 0.7 * SEEDS
