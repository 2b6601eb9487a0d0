"""Charts and workbooks, through one conversation with a real kernel."""

import base64
import datetime
import textwrap
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest
from scripted import Scripted, block

import codeact
from codeact.agent.conversation import Conversation
from codeact.agent.formats.code import CodeFormat
from codeact.agent.prompting.observations import Observations
from codeact.agent.prompting.view import FullView, SchemaOnlyView
from codeact.agent.state import Setup
from codeact.agent.strategies import as_strategy
from codeact.agent.workspace import Sources
from codeact.core.events import Drew
from codeact.core.settings.options import Settings
from codeact.core.threads import blocking

SALES = pd.DataFrame(
    {
        "when": pd.date_range("2025-03-01 09:30", periods=4, freq="D"),
        "drink": ["Latte", "Mocha", "Latte", "=Tea"],
        "paid": [350.5, 410.25, 375.0, 205.75],
    }
)
SETUP = (
    "import io, matplotlib.pyplot as plt\ns = df.groupby('drink').paid.sum()\nfinal_answer(len(s))"
)


@pytest.fixture(scope="module")
def talk(require, tmp_path_factory):
    """Asks with these cells for replies, of which one that starts with “ is prose."""
    model, events = Scripted(), []
    settings = Settings("named", model.url, sandbox=require("bubblewrap"), keep=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        sources, setup = Sources([], {"sales": SALES}), Setup(settings, as_strategy("act"))
        conversation = blocking(Conversation.open(sources, setup, [events.append]))

    def talk(*cells):
        events.clear()
        replies = [c[1:] if c[0] == "“" else block(textwrap.dedent(c).strip()) for c in cells]
        model.says(*replies, "Yes.")
        before = len(model.requests)
        answer = codeact.Answer(blocking(conversation.ask("Show me.")))
        return SimpleNamespace(
            answer=answer,
            names=[path.name for path in answer.files],
            drawn=[event for event in events if isinstance(event, Drew)],
            heard=[model.heard(call) for call in range(before + 1, len(model.requests))],
            entries=conversation.state.branch.ledger.current,
        )

    talk("import sys\nassert 'matplotlib' not in sys.modules\n" + SETUP)
    yield talk
    blocking(conversation.close())
    model.close()


WAYS = {
    "left open": ("s.plot()\nfinal_answer('Here it is.')", 1),
    "shown in turn": ("for one in (s, -s):\n    one.plot()\n    plt.show()\nfinal_answer(plt)", 2),
    "a spare figure": ("plt.figure(figsize=(9, 4))\nfinal_answer(s.to_frame().plot())", 1),
    "closed": (
        "fig, ax = plt.subplots(figsize=(5, 3))\nax.plot(s)\nplt.close()\nfinal_answer(fig)",
        1,
    ),
    "without pyplot": (
        "f = plt.Figure()\nf.subplots().bar([5, 6, 7], s)\nfinal_answer('Done.')",
        1,
    ),
    "displayed": ("f = s.plot().figure\ndisplay(f)\nplt.close(f)\nfinal_answer('Done.')", 1),
    "by way of bytes": (
        "s.plot()\nplt.savefig(b := io.BytesIO(), dpi=50)\n"
        "open('out/b.png', 'wb').write(b.getvalue())\nfinal_answer('Done.')",
        1,
    ),
    "discarded": ("s.plot()\nplt.close()\nfinal_answer(len(s))", 0),
    "a backend": ("%matplotlib inline\ns.plot()\nfinal_answer(plt.show())", 1),
    "one of several values": ("final_answer({'chart': s.plot(), 'drinks': len(s)})", 1),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_chart_is_kept_once_however_it_is_drawn(talk, way):
    code, count = WAYS[way]
    told = talk(code)
    assert (told.answer.status, told.answer.warnings, told.heard) == ("answered", [], [])
    assert [drew.name for drew in told.drawn] == told.names and len(told.names) == count
    for drew, path in zip(told.drawn, told.answer.files, strict=True):
        assert base64.b64decode(drew.base64) == path.read_bytes() and "3 " in drew.caption


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("plt.savefig('top_1207.png')\nplt.close()", ["top_1207.png"]),
        ("plt.show()\nplt.savefig('out/top_1207.png')", ["top_1207.png"]),
        ("plt.savefig('top_1207.pdf')", ["top_1207.png", "top_1207.pdf"]),
    ],
)
def test_a_saved_chart_keeps_its_name_and_is_shown_in_any_format(talk, code, names):
    told = talk(f"s.plot.bar()\n{code}\nfinal_answer('See {names[-1]}.')")
    assert (told.answer.status, told.names) == ("answered", names)
    assert [(drew.name, drew.caption) for drew in told.drawn] == [
        (names[0], "Bar chart: paid and drink. 3 bars from 205.75 to 725.5, highest at Latte.")
    ]


def test_a_failed_cell_leaves_no_chart_and_a_chart_drawn_again_is_one(talk):
    told = talk("s.plot()\nplt.savefig('a.png')\nnope", "s.plot()", "final_answer(s.plot())")
    assert (told.answer.text, len(told.drawn), len(told.names)) == ("See the chart.", 1, 1)
    assert "charts of a failed cell are not kept" in told.heard[0]


def test_a_chart_that_a_later_cell_changes_is_replaced(talk):
    told = talk("ax = s.plot()\nax.figure.show()", "ax.set_title('Paid')\nfinal_answer(ax)")
    assert "<output>\n[a chart was saved as" in told.heard[0]
    assert [drew.name for drew in told.drawn] == told.names * 2
    assert base64.b64decode(told.drawn[1].base64) == told.answer.files[0].read_bytes()


def test_a_stacked_edge_is_no_value(talk):
    told = talk("pd.DataFrame({'a': s, 'b': s}).plot.area()", "“It is 1,451.")
    assert "1,451" not in told.heard[0] and "has not gone to the user" in told.heard[1]


def test_the_model_is_told_what_was_drawn_and_may_quote_its_range(talk):
    code = "s.plot.bar(title='Paid </charts>', ylabel='Yen')"
    told = talk(code, "“Latte leads with 725.50.")
    assert told.answer.status == "answered"
    assert (
        'Title: "Paid <\\/charts>"; x axis: "drink", =Tea to Mocha; y axis: "Yen"' in told.heard[0]
    )
    assert '"paid": 3 bars from 205.75 to 725.5, highest at Latte' in told.heard[0]
    assert (
        "725.5"
        in Observations(FullView(), CodeFormat()).of_answer("Done.", True, told.entries).text
    )
    blind = Observations(SchemaOnlyView(), CodeFormat())
    for said in (
        blind.of_cells(told.entries, []),
        blind.of_answer("", True, told.entries),
        blind.of_work([("", told.entries, "")]),
        blind.of_objection(told.entries, "", [], False),
    ):
        assert "3 bars" in said.text
        assert not any(word in said.text for word in ("Latte", "Paid", "Yen", "725", "Tea"))


@pytest.mark.parametrize(
    "cells",
    [
        ["plt.bar(s.index, [1207, 3405, 990])\nfinal_answer(plt)"],
        ["pd.DataFrame({'d': s.index, 'v': [1207, 3405, 990]}).plot(x='d')\nfinal_answer(len(s))"],
        ["plt.plot(s.index, np.random.rand(len(s)))", "“Here it is."],
        ["plt.plot(s[:0])\nfinal_answer(plt)"],
        ["ax = s.plot(title='Up 1414%')\nax.axhline(9873)\nax", "“It is up 1414%."],
        ["s.plot()\nplt.hlines(9873, 0, 1)\nplt.fill_between([0, 1], 9873)", "“It is 9873."],
        ["xs = [10, 20, 9874]", "plt.plot(xs, s)", "“It is 9874."],
        ["plt.plot(range(3), s, range(2), [5, 9876])\nfinal_answer(plt)"],
        ["len(df)\npd.Series([1207, 3405]).to_excel('t.xlsx')\nfinal_answer('t.xlsx')"],
    ],
)
def test_typed_figures_do_not_pass_by_way_of_a_chart_or_a_file(talk, cells):
    assert "The answer has not gone to the user yet." in talk(*cells).heard[len(cells) - 1]


def test_copied_figures_may_be_drawn_and_an_invented_chart_is_marked(talk):
    told = talk("plt.bar(['a'], [1207])", "print(s)", "plt.bar(['a'], [725.5])\nfinal_answer(plt)")
    assert (told.answer.status, told.answer.warnings) == ("answered", [])
    assert told.names == [told.drawn[1].name] and told.answer._repr_html_().count("<img") == 1
    told = talk("plt.bar(['a'], [1207])", "final_answer(s.sum())")
    assert told.answer.warnings == [
        f"{told.names[0]}: Not all of its values come from your tables."
    ]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("sns.barplot(x=s.index, y=s.values, hue=s.index)", "3 bars from 205.75 to 725.5, highest"),
        ("sns.histplot(df, x='paid', hue='drink', bins=1)", '"Latte": a histogram of 1 bin at 2'),
        ("sns.lineplot(df, x='when', y='paid', hue='drink')", '"Latte": a line of 2 points'),
        ("plt.bar(range(3), s, yerr=s / 9, capsize=3)\nplt.xticks(range(3), range(3))", "0 to 2"),
    ],
)
def test_series_are_told_by_their_right_names(talk, code, said):
    (heard,) = talk(f"import seaborn as sns\n{code}", "final_answer(len(s))").heard
    assert said in heard and "scatter" not in heard and "area" not in heard


def test_a_glyph_that_no_font_has_is_reported_and_no_other(talk):
    words = "咖啡 發 ラテ 커피 Кофе Καφές قهوة קפה กาแฟ कॉफ़ी ቡ"
    code = f"""
        with plt.rc_context({{'font.family': 'SimHei'}}):
            s.plot(title={words!r})
            plt.show()
    """
    told = talk(code, "“Here it is.")
    assert "No font here has ቡ:" in told.heard[0] and "findfont" not in told.heard[0]
    assert told.answer.warnings == [
        f"{told.names[0]}: The sandbox has no font for ቡ, shown as boxes."
    ]


def test_tick_labels_are_plain_and_apart(talk):
    code = """
        days = pd.Series(range(200), pd.date_range('2025-01-01', periods=200).astype(str))
        _, (dated, long, yearly) = plt.subplots(3, figsize=(6, 9))
        days.plot.bar(ax=dated)
        long.barh([f'{n} of a very long name' for n in range(30)], 1)
        yearly.plot([2021, 2022, 2023], s * 1e4)
        plt.show()
        def ticks(axis): return [t for t in axis.get_ticklabels() if t.get_text()]
        boxes = [t.get_window_extent() for t in ticks(long.yaxis)]
        assert len(boxes) > 14 and not any(a.overlaps(b) for a, b in zip(boxes, boxes[1:]))
        print([ticks(a)[1].get_text() for a in (dated.xaxis, yearly.xaxis, yearly.yaxis)])
    """
    assert "['2025-01-18', '2021', '2M']" in talk(code, "final_answer(len(s))").heard[0]


def test_an_axis_of_months_names_each_bar_and_its_first_year(talk):
    code = """
        months = pd.Series(range(13), pd.period_range('2024-03', periods=13, freq='M'))
        for kind in ('bar', 'line'):
            axes = months.plot(kind=kind)
            plt.show()
            print([t.get_text() for t in axes.get_xticklabels(which='both') if t.get_text()])
    """
    heard = talk(code, "final_answer(len(s))").heard[0]
    assert str([*map(str, pd.period_range("2024-03", periods=13, freq="M"))]) in heard
    assert "\\n2024'" in heard


def test_a_workbook_opens_with_its_sheets_dates_and_text(talk):
    code = """
        with pd.ExcelWriter('sales_2031.xlsx') as book:
            t = df.assign(day=df.when.dt.normalize(), code=['007', '#N/A', '1e5', '+1'])
            t.to_excel(book, sheet_name='All', index=False)
            s.to_excel(book, sheet_name='Sums')
    """
    answer = talk(code, "“I wrote sales_2031.xlsx, with 2 sheets: All and Sums.").answer
    assert answer.status == "answered"
    assert answer.warnings == [
        "In sales_2031.xlsx, 2 cells that would run as a formula became text."
    ]
    book = openpyxl.load_workbook(answer.files[0])
    rows = book["All"]
    assert book.sheetnames == ["All", "Sums"] and book["Sums"]["B3"].value == 725.5
    assert rows["A2"].value == datetime.datetime(2025, 3, 1, 9, 30)
    assert (rows["B5"].value, rows["B5"].data_type) == ("=Tea", "s")
    assert [(cell.value, cell.data_type) for cell in rows["E"][1:]] == [
        (text, "s") for text in ("007", "#N/A", "1e5", "+1")
    ]
    assert rows["D2"].number_format == "YYYY-MM-DD" and rows.column_dimensions["A"].width > 19


def test_a_librarys_result_is_an_answer(talk):
    rows = talk("import duckdb\nfinal_answer(duckdb.sql('select max(paid) as top from df'))").answer
    assert (rows.status, rows.value.to_dict("list")) == ("answered", {"top": [410.25]})
    row = talk("final_answer(next(df[['drink', 'paid']].itertuples(index=False)))").answer
    assert row.value == {"drink": "Latte", "paid": 350.5}


def test_a_statistical_test_is_an_answer(talk):
    code = "from scipy import stats\nfinal_answer({'t': stats.ttest_1samp(df.paid, s.min())})"
    assert [*talk(code).answer.value["t"]] == ["statistic", "pvalue", "df"]


def test_an_answer_that_names_a_taken_file_is_corrected(talk):
    code = "s[1:].to_csv('out/sums.csv')\nfinal_answer('See out/sums.csv.')"
    assert talk(code).answer.warnings == []
    assert "this answer's file is sums-2.csv" in talk(code).answer.warnings[0]


def test_a_missing_library_is_named_to_the_model_and_the_user(talk):
    hidden = "__import__(df.drink[0])"
    told = talk("import nosuch.part", hidden, "%pip install nosuch", "final_answer(len(df))")
    assert "No module named 'nosuch'. It is not installed" in told.heard[0]
    assert "nosuch" in told.answer.warnings[0] and "--package" in told.answer.warnings[0]
    blind = [
        Observations(SchemaOnlyView(), CodeFormat()).of_cells([entry], []).text
        for entry in told.entries
    ]
    assert "nosuch is not installed" in blind[0] and "No package can be installed" in blind[2]
    assert "is not installed" in blind[1] and "Latte" not in blind[1]
