"""From a reply to its cells, for JSON, XML and text plans."""

import ast
import datetime
import re
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plans import TOOL_FORMATS, step, written

from codeact.agent.formats import FORMATS
from codeact.agent.formats.actions import Prose, Steps, Unusable
from codeact.agent.formats.binding import BadStep, cells_for
from codeact.agent.formats.toolbox import Toolbox
from codeact.kernel.tools import HostTools


def rate(code: str, day: datetime.date, sizes: list[int], side: Literal["buy", "sell"] = "buy"):
    """The day's rate."""


TOOLBOX = Toolbox("extended", [*HostTools([rate]).tools.values()], ["sales", "the menu"])
LATTES = [
    "filter_rows(table=df, column='drink', op='==', value='Latte')",
    "get_column_mean(table=step_1, column='paid')",
    "final_answer(step_2)",
]
SUM = "1. sum_rows: table = df, column = paid"
PLAN = [
    step("filter_rows", table="df", column="drink", op="==", value="Latte"),
    step("get_column_mean", table="$1", column="paid"),
    step("final_answer", value="$2"),
]


def parsed(name, reply, truncated=False):
    return FORMATS[name](TOOLBOX).parse(reply, truncated)


def calls(name, reply, earlier=(), toolbox=TOOLBOX):
    action = parsed(name, reply)
    assert isinstance(action, Steps), action
    return [
        re.sub(r"\A(#.*\n)?(step_\d+ = )?|\nprint\(preview.*\Z", "", cell)
        for cell in cells_for(action.steps, toolbox, earlier)
    ]


WRITTEN = {
    "json": [
        """{"plan": [
  {"step": 1, "description": "Keep the lattes", "tool": "filter_rows",
   "args": {"table": "df", "column": "drink", "op": "==", "value": "Latte"}},
  {"step": 2, "tool": "get_column_mean", "args": {"table": "$1", "column": "paid"}},
  {"step": 3, "tool": "final_answer", "args": {"value": "$2"}}]}""",
        """{'plan': [ // first the rows
  {'tool': 'filter_rows', 'args': {'table': 'sales', 'column': 'drink', 'op': '=', 'value': 'Latte',},},
  /* then */ {tool: get_column_mean, args: {table: $1, column: paid}}
  {"tool": "final_answer", "args": "$2"},
],}""",  # noqa: E501
        """[{"name": "filter_rows", "arguments": ["df", "drink", "==", "Latte"]},
{"action": "get_column_mean", "action_input": "{\\"table\\": \\"${1}\\", \\"column\\": \\"paid\\"}"},
{"tool": "final_answer", "answer": "$step2"}]""",  # noqa: E501
        """{"step": 1, "tool": "filter_rows", "table": "df", "column": "drink", "op": "==",
"value": "Latte"}
{"step": 2, "tool": "get_column_mean", "args": {"table": "step_1", "column": "paid"}}
{"final_answer": "$2"}""",
        """{"thought": "Easy.", "steps": [
{"tool": "filter_rows", "args": {"table": "df", "column": "drink", "op": "==", "value": "Latte"}},
{"tool": "get_column_mean", "args": {"table": "$1", "column": "paid"}], "final_answer": "$2"}""",
    ],
    "xml": [
        """<plan>
  <step tool="filter_rows"><table>df</table><column>drink</column><op>==</op><value>Latte</value></step>
  <step tool="get_column_mean"><table>$1</table><column>paid</column></step>
  <step tool="final_answer"><value>$2</value></step>
</plan>""",  # noqa: E501
        """<step id=1 tool='filter_rows' table="df" column="drink" op="==" value="Latte"/>
<!-- <step tool="sum_rows"/> -->
<step><tool>get_column_mean</tool><description>The mean</description>
  <args><arg name="table">$1</arg><arg name="column"> "paid" </arg></args></step>
<step tool="final_answer">$2</step>""",
        """<Plan><step tool="filter_rows"><table>tables["sales"]</table><column>drink</column>
<op>==</op><value><![CDATA[Latte]]></value>
<step tool="get_column_mean"><table>$1</table><column>paid</column></step>
<final_answer>$2</final_answer></Plan>""",
    ],
    "text": [
        """1. filter_rows: table = df, column = drink, op = ==, value = Latte
2. get_column_mean: table = $1, column = paid
3. final_answer: value = $2""",
        """Step 1: **filter_rows**: table=df; column="drink"; op="=="; value='Latte'  # lattes

Step 2: `get_column_mean: table = $1 column = paid` 
Step 3: final_answer: $2.""",  # noqa: W291
        """1) Keep the lattes
   filter_rows(df, "drink", "==", "Latte")
2) Take the mean
   get_column_mean(
       table=$1,
       column="paid",
   )
3) final_answer(value="$2")""",
        """- 1. filter_rows:
    - table: df
    - column: drink
    - op: ==
    - value: Latte
- 2. get_column_mean: table: $1, column: paid -> $2
- 3. final_answer: value = $2,""",
    ],
}
EVERY = [(name, plan) for name, plans in WRITTEN.items() for plan in plans]


@pytest.mark.parametrize(("name", "plan"), EVERY)
@pytest.mark.parametrize(
    "around",
    [
        "PLAN",
        "Here is the plan:\n```lang\nPLAN\n```\nIt gives the mean.",
        "<think>\nDRAFT\n</think>\nPLAN",
        "Perhaps:\nDRAFT\nNo.</think>\nPLAN",
        "PLAN\n<output>\n$2 = 3.6\n</output>\nDRAFT",
    ],
)
def test_a_plan_is_read_as_models_write_it(name, plan, around):
    draft = written(name, step("sum_rows", table="df", column="paid"))
    reply = around.replace("PLAN", plan).replace("DRAFT", draft).replace("lang", name)
    assert calls(name, reply) == calls(name, reply.replace("\n", "\r\n")) == LATTES


@pytest.mark.parametrize(("name", "plan"), EVERY)
def test_no_part_of_a_plan_runs(name, plan):
    reply, reader = f"First:\n{plan}\nThat is all.", FORMATS[name](TOOLBOX)
    whole = reader.parse(reply, truncated=False)
    for length in range(len(reply)):
        cut = reader.parse(reply[:length], truncated=True)
        assert isinstance(cut, Unusable) or cut.steps == whole.steps
        assert reader.draft(reply[:length]).end in (None, reader.draft(reply).end)
    assert reader.draft(reply).end


@pytest.mark.parametrize("name", TOOL_FORMATS)
@pytest.mark.parametrize(
    "reply",
    [
        "The mean is 3.6.",
        "1. Latte: 782 cups\n2. unit_cost: 0.42",
        'It is {"Latte": 782}, or {a: b, and x < y.',
        "I used these:\n1. sum_rows: adds them up",
    ],
)
def test_words_stay_words(name, reply):
    assert parsed(name, reply) == Prose(reply)


@pytest.mark.parametrize(
    ("name", "reply", "said"),
    [
        ("json", '{"plan": [{"tool": "a" "args": {}}]}', "a comma is missing"),
        ("json", '{"plan": [{"tool": "a", "args": {"x": 1, "x": 2}}]}', '"x" stands twice'),
        ("json", '{"plan": [{"step": 1, "args": {}}]}', 'step 1 is no object with a "tool"'),
        ("json", '{"plan": []}', "no steps"),
        ("json", '{"plan": [{"tool": "a", "args": {"x": "b}}]}', "not closed"),
        ("json", '{"plan": ' + "[" * 5000, "nested too deeply"),
        ("json", "```python\nfinal_answer(len(df))\n```", "no JSON plan"),
        ("xml", '<plan><step tool="a"><table>df</tab></step></plan>', "</tab> closes no tag"),
        ("xml", "<plan><step><table>df</table></step></plan>", "step 1 has no tool"),
        ("xml", '<plan><step tool="a><table>df</table></step></plan>', "tag is broken"),
        ("xml", '<plan><step tool="final_answer"><value>12', "<value> is not closed"),
        ("xml", WRITTEN["text"][0], "no XML plan"),
        ("text", "1. filter_rows: table = df, column = a, column = b", "has column twice"),
        ("text", WRITTEN["json"][0], "no text plan"),
        ("json", '{"plan": [{"tool": "sort_rows", "args": {"column": "a",', "breaks off"),
        ("json", '{"plan": [{"tool": "a", "args": {"x": [1,000]}}]}', "no comma in it"),
        ("json", '{"plan": [{"tool": "a", "args": {"x": [1,200, 1,500]}}]}', "no comma in it"),
        ("xml", '<plan><sum_rows table="df"/><step tool="a"/></plan>', "outside any <step>"),
        ("xml", '<step tool="a"><value negate="true">b</value></step>', "no attribute negate"),
        ("text", f"{SUM}\n2. Double that\n3. final_answer: $1", "step 2 is not written as"),
        ("text", f"{SUM}\n2. round: value = $1\n3. final_answer: $1", "step 2 is not written as"),
        ("text", f"{SUM}\n1b. sum_rows: table = $1\n2. final_answer: $1", "step 1 is not written"),
        ("text", f"{SUM}\n   where drink = Tea", "one condition"),
        ("text", "1. sum_rows(df, paid) where drink = Tea", "inside its brackets"),
        ("text", "```\n```", "no plan and no answer"),
    ],
)
def test_a_broken_plan_is_named(name, reply, said):
    action = parsed(name, reply)
    assert isinstance(action, Unusable) and said in action.problem and action.cause == "parse"


@pytest.mark.parametrize("name", TOOL_FORMATS)
@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (step("filter_row", table="df"), 'no tool "filter_row". Did you mean filter_rows?'),
        (step("sum_rows", table="df"), "sum_rows needs column. It is sum_rows(table, column)"),
        (step("sum_rows", table="df", col="a"), 'has no argument "col"'),
        (step("sum_rows", table="menu", column="a"), '(df and "the menu"), not "menu"'),
        (step("sum_rows", table="$7", column="a"), "$7 is the result of no earlier step"),
        (step("sum_rows", table="$2", column="a"), "Results exist for $1;"),
        (step("sum_rows", table="$1.paid", column="a"), "$1 must be the whole argument"),
        (step("final_answer", value="It is $1"), "$1 must be the whole argument"),
        (step("final_answer", value=["Rows: $1"]), "$1 must be the whole argument"),
        (step("final_answer", value={"a": "${1}.paid"}), "${1} must be the whole argument"),
        (step("final_answer", value={"$1": "$1"}), "not a key"),
        (step("final_answer", value="$1", note="It is $1"), "$1 would not be filled in"),
        (step("final_answer", value="df", note="The most was $1."), "$1 would not be filled in"),
        (step("calculate", left=True, op="+", right=2), "true and false are no numbers"),
        (step("rate", code="a", day=86400, sizes=[1]), "a number is no date"),
        (step("first_rows", table="df", count="few"), "count is refused: input should be a valid"),
        (step("calculate", left=1, op="%", right=2), "op must be one of +, -"),
        (step("calculate", left="one", op="+", right=2), "left must be int | float"),
        (step("rate", code="a", day="soon", sizes=[1]), "the argument day is refused"),
    ],
)
def test_a_bad_step_is_named(name, bad, said):
    with pytest.raises(BadStep, match="Step 2: .*" + re.escape(said)):
        calls(name, written(name, PLAN[0], bad))


SORT = '"tool": "sort_rows", "args": {"table": "df", "column": "a"}'
AMONG = "1. filter_rows: table = df, column = a, op = in, value = "
XML_AMONG = '<step tool="filter_rows" table="df" column="a" op="in"><value>%s</value></step>'


@pytest.mark.parametrize(
    ("name", "reply", "end"),
    [
        ("json", f'{{{SORT}, "descending": true, "why": "top"}}', "'a', descending=True)"),
        ("json", f'{{"plan": {{"7": {{{SORT}}}, "8": {{"final_answer": "$7"}}}}}}', "(step_7)"),
        ("json", '{"tool": "final_answer", "args": {"value": 1, "note": null}}', "answer(1)"),
        ("text", f'{AMONG}("Tea", ‘Latte’)', "value=['Tea', 'Latte'])"),
        ("text", f'{AMONG}"Tea".', "value='Tea')"),
        ("text", f"{AMONG}[1,200]", "value=[1, 200])"),
        ("text", "1. sum_rows(df, paid)  # in euros (gross)", "column='paid')"),
        ("xml", XML_AMONG % "Caf&eacute; &notes;", "value='Café &notes;')"),
        ("xml", XML_AMONG % "\n<![CDATA[ a]]>\n", "value=' a')"),
    ],
)
def test_no_part_of_a_step_is_lost_or_added(name, reply, end):
    assert calls(name, reply)[-1].endswith(end)


@pytest.mark.parametrize(
    ("name", "reply"),
    [("json", f'{{{SORT}, "where": {{"b": 1}}}}'), ("text", f"{SUM}\n   where = b")],
)
def test_a_stray_argument_is_refused_and_not_dropped(name, reply):
    with pytest.raises(BadStep, match='has no argument "where"'):
        calls(name, reply)


def test_the_basic_set_lacks_the_extended_tools():
    reply = written("json", step("count_rows", table="df"))
    with pytest.raises(BadStep, match=r'no tool "count_rows". The tools are get_column_max'):
        calls("json", reply, toolbox=Toolbox("basic", [], ["sales"]))


@pytest.mark.parametrize("name", TOOL_FORMATS)
def test_every_format_makes_the_same_cells(name):
    plan = [
        step("filter_rows", table="the menu", column="size, ml", op="in", value=[30, "007"]),
        step("filter_rows", table="$1", column="R&D", op="<=", value=-2.5),
        step("filter_rows", table="$2", column="price", op="!=", value="$$1"),
        step("filter_rows", table="$2", column="null", op="==", value=None),
        step("group_rows", table="$4", by=["a", "b"], aggregate="count"),
        step("sort_rows", table="$5", column="2024", descending=True),
        step("rate", code="010", day="2025-01-31", sizes=3, side="sell"),
        step("final_answer", value={"low": "$6", "both": ["$7", "$1"]}, note="Over $2 or $$1."),
    ]
    assert calls(name, written(name, *plan)) == [
        "filter_rows(table=tables['the menu'], column='size, ml', op='in', value=[30, '007'])",
        "filter_rows(table=step_1, column='R&D', op='<=', value=-2.5)",
        "filter_rows(table=step_2, column='price', op='!=', value='$1')",
        "filter_rows(table=step_2, column='null', op='==', value=None)",
        "group_rows(table=step_4, by=['a', 'b'], aggregate='count')",
        "sort_rows(table=step_5, column='2024', descending=True)",
        "rate(code='010', day='2025-01-31', sizes=[3], side='sell')",
        "final_answer({'low': step_6, 'both': [step_7, step_1]}, note='Over $2 or $1.')",
    ]


def test_unquoted_values_keep_their_commas_and_marks():
    line = "1. filter_rows: table = df, column = Name (full), op = >=, value = O'Neil, Pat"
    xml = "<step tool='filter_rows'><table>df</table><column>Name (full)</column><op>>=</op>"
    wanted = ["""filter_rows(table=df, column='Name (full)', op='>=', value="O'Neil, Pat")"""]
    assert calls("text", line) == calls("xml", f"{xml}<value>O'Neil, Pat</value></step>") == wanted


def test_a_reference_is_to_the_latest_result_with_that_number():
    reply = written("json", step("final_answer", value="$1"))
    assert calls("json", reply, [("step_1 = f()", False, True)]) == ["final_answer(step_1)"]
    failed_since = [("step_1 = f()", False, True), ("step_1 = g()", True, True)]
    for earlier in (failed_since, [("step_1 = f()", False, False)]):
        with pytest.raises(BadStep, match="no earlier step"):
            calls("json", reply, earlier)


def test_the_instructions_differ_only_in_their_example():
    texts = {FORMATS[n](TOOLBOX).instructions().partition("in this form:")[0] for n in TOOL_FORMATS}
    assert len(texts) == 1


HOSTILE = st.lists(
    st.text(max_size=5)
    | st.sampled_from(["')", '"', "\\", "\n", "</value>", ", op = ", "]}", "<think>", "import os"]),
    max_size=6,
).map("".join)


@settings(max_examples=300)
@given(st.sampled_from(TOOL_FORMATS), HOSTILE, HOSTILE)
def test_any_text_arrives_as_a_literal(name, column, value):
    value = f"x {value}."
    plan = step("filter_rows", table="df", column=f"{column}.", op="==", value=value)
    action = parsed(name, written(name, plan | {"description": value}))
    (cell,) = cells_for(action.steps, TOOLBOX, [])
    assignment, _ = ast.parse(cell).body
    literals = [ast.literal_eval(keyword.value) for keyword in assignment.value.keywords[1:]]
    assert literals == [f"{column}.", "==", value]


@settings(max_examples=600)
@given(st.sampled_from(EVERY), st.data())
def test_a_damaged_plan_gives_literal_cells_or_a_message(sample, data):
    name, reply = sample
    for _ in range(data.draw(st.integers(1, 4))):
        at, cut = data.draw(st.integers(0, len(reply))), data.draw(st.integers(0, 12))
        reply = (
            reply[:at] + data.draw(st.text("{}[]<>/\"'`$1,:=\n a(", max_size=3)) + reply[at + cut :]
        )
    FORMATS[name](TOOLBOX).draft(reply)
    action = parsed(name, reply)
    try:
        cells = cells_for(action.steps, TOOLBOX, []) if isinstance(action, Steps) else []
    except BadStep as error:
        assert str(error)
        return
    for node in (node for cell in cells for node in ast.walk(ast.parse(cell))):
        assert not isinstance(node, ast.Attribute | ast.BinOp | ast.Lambda | ast.JoinedStr)
        if isinstance(node, ast.Name):
            known = {*TOOLBOX.by_name, "df", "tables", "print", "preview"}
            assert node.id in known or re.fullmatch(r"step_\d+", node.id)
