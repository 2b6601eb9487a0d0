"""The analysis reads whatever a model writes, and never raises."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeact.review.grounding.flow import Flow

NAMES = st.sampled_from(["a", "b", "df", "f", "tables"])
VALUES = st.recursive(
    NAMES | st.sampled_from(["1", "'x 12'", "1e999", "None", "b'x'", "2j", "9" * 400]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} + {})", "({})[{}]", "({})({})", "[{}, *{}]", "({}).append({})"),
                *("(lambda a={}: {})", "[{} for a in {}]", "({} if {} else 0)", "{{{}: {}}}"),
                *("print({}, {})", "final_answer({}, note={})", "pd.DataFrame({}, **{})"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)
STATEMENTS = st.builds(
    str.format,
    st.sampled_from(
        [
            *("{0} = {1}", "{0}, b = {1}, {2}", "{0}[{1}] += {2}", "del {0}", "{1}", "%x {1}"),
            "def {0}(a, *b, c={1}):\n global df\n df = {2}\n return {0}(a)",
            "for {0} in {1}:\n if {2}: break\nelse: {2}",
            "try: {1}\nexcept E as {0}: {2}\nfinally: pass",
            "match {1}:\n case [{0}]: {2}",
            "with {1} as {0}: {2}",
        ]
    ),
    NAMES,
    VALUES,
    VALUES,
)


@given(
    st.lists(st.lists(STATEMENTS, max_size=4).map("\n".join) | st.text(), max_size=3), st.booleans()
)
def test_any_cells_can_be_followed(cells, failed):
    flow = Flow()
    everywhere = [(line, column) for line in range(20) for column in range(60)]
    for code in cells:
        flow.follow(code, everywhere, failed, undone=["df"] if failed else [])
    trace = flow.follow("final_answer(5)", [(1, 0)], False, [])
    assert not trace.endings[1][0].derived


def test_a_cell_too_tangled_to_follow_counts_as_derived(monkeypatch):
    monkeypatch.setattr("codeact.review.grounding.flow.MAX_STEPS", 2000)
    loops = "".join(f"{' ' * depth}for a in [1]:\n" for depth in range(19)) + " " * 19 + "x = 1"
    reached = [(depth + 1, depth) for depth in range(20)]
    assert Flow().follow(loops, reached, False, []).read.derived


@pytest.mark.parametrize(
    ("call", "amounts"),
    [
        ("add_column(table=df, name='x', left=4210.5, op='*', right=1)", {4210.5, 1}),
        ("add_column(table=df, name='x', left='4210.50', op='+', right='paid')", {4210.5}),
        ("add_column(table=df, name='x', left=4210.5, op='/', right='paid')", {4210.5}),
        ("add_column(table=df, name='x', left='paid', op='/', right=250)", set()),
        ("add_column(table=df, name='x', left='paid', op='*', right=250)", set()),
        ("own_tool(amount=4210.5, limit=500)", {4210.5}),
        ("own_tool(amount=df[df.paid > 4210.5].paid.sum())", set()),
    ],
)
def test_a_number_typed_into_a_tool_is_an_amount_where_it_may_come_out(call, amounts):
    trace = Flow().follow(f"final_answer({call})", [(1, 0)], False, [])
    assert trace.endings[1][0].amounts == amounts
