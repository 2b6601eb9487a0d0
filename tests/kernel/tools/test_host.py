"""The user's own tools."""

import dataclasses
import datetime
import decimal
import enum
import json
import os
import subprocess
import sys
import threading

import pandas as pd
import pydantic
import pytest
from plans import FORMATS, step, written
from scripted import block

import codeact
from codeact.core import paths
from codeact.core.events import ToolCall
from codeact.core.values import to_source
from codeact.kernel.tools import HostTools

RATES = '''
import os

def convert(amount: float, currency: str = "USD") -> float:
    """An amount of euros in another currency."""
    print("converting")
    return amount * float(os.environ["SECRET_RATE"])
'''


@pytest.mark.parametrize("name", FORMATS)
def test_a_tool_runs_on_the_host_with_validated_arguments(model, ask, name):
    seen = []

    def convert(amount: float, day: datetime.date, digits: int = 2) -> float:
        """An amount of euros in dollars."""
        seen.append((os.getpid(), amount, day, digits))
        return round(amount * 1.1, digits)

    total = step("sum_rows", table="df", column="paid")
    plans = (
        [total, step("convert", amount="$1", day=day, digits="1"), step("final_answer", value="$2")]
        for day in ("soon", "2025-03-01")
    )
    model.says(*(written(name, *plan) for plan in plans))
    answer = ask(plan_format=name, tools=[convert], verify=True)
    offer = "convert(amount: float, day: date, digits: int=2): An amount of euros in dollars."
    assert offer in model.requests[0]["messages"][0]["content"]
    assert "the argument day is refused: input should be a valid date" in model.heard()
    assert (answer.status, answer.value, answer.verified) == ("answered", 14.6, True)
    assert seen == [(os.getpid(), 13.25, datetime.date(2025, 3, 1), 1)]


def test_tools_keep_to_the_cells_rules(model, sales, sandbox):
    calls, release = [], threading.Event()

    async def costs(table: pd.DataFrame) -> pd.DataFrame:
        """What each drink costs."""
        calls.append(len(table))
        return pd.DataFrame({"drink": table.drink.unique(), "since": table.date.max(), "cost": 1.5})

    def fail() -> None:
        """Always fails."""
        raise SystemExit("no licence")

    def hang() -> None:
        """Never returns."""
        release.wait(60)

    options = {"base_url": model.url, "sandbox": sandbox, "progress": False, "timeout": 4}
    with codeact.Analyst(sales, tools=[costs, fail, hang], **options) as analyst:
        cells = ("known = costs(df)", "fail()", "hang()", "final_answer(known.tail(1))")
        model.says(*map(block, cells))
        answer = analyst.ask("What does the last drink cost?")
    release.set()
    assert "ToolError: fail raised SystemExit: no licence" in answer.cells[1].error
    assert "TimeoutError" in answer.cells[2].error
    assert answer.value.values.tolist() == [["Tea", pd.Timestamp("2025-03-23"), 1.5]]
    assert calls == [4]  # the restart used the recorded reply


def test_a_replay_has_the_recorded_replies_or_the_tool(model, ready, cli, sales, tmp_path):
    (tmp_path / "rates.py").write_text(RATES)
    newer = tmp_path / "newer.csv"
    newer.write_text(sales.read_text() + "2025-03-29,Tea,1.75,\n")
    model.says(block("final_answer(convert(df.paid.sum(), currency='GBP'))"))

    def run(*arguments, rate="2"):
        return json.loads(cli(*arguments, "--json", SECRET_RATE=rate).stdout)

    asked = run("ask", "In pounds?", sales, "--tool", "rates:convert", "--save", "first.jsonl")
    assert asked["value"] == 26.5
    same = run("replay", "last", rate="3")
    assert (same["value"], same["verified"]) == (26.5, True)
    assert "those that the run recorded" in same["warnings"][0]
    assert "Pass --tool MODULE:convert" in run("replay", "last", newer)["answer"]
    assert run("replay", "last", newer, "--tool", "rates.py:convert", rate="3")["value"] == 45
    for saved, printed in (("first.jsonl", "26.5\n"), ("last", "45.0\n")):
        script = codeact.export(saved, f"pounds_{printed[:2]}.py")
        assert subprocess.check_output([sys.executable, script], text=True) == printed


class Size(enum.Enum):
    SMALL = "small"


class Order(pydantic.BaseModel):
    size: Size
    cups: int


@dataclasses.dataclass
class Bill:
    order: Order
    total: decimal.Decimal


def test_records_pass_as_dicts():
    def bill(order: Order) -> Bill:
        """The bill."""
        return Bill(order, decimal.Decimal("1.10") * order.cups)

    host = HostTools([bill])
    assert host.tools["bill"].signature(True) == "bill(order: {size: small, cups: int})"
    order = {"kind": "mapping", "items": [["size", "small"], ["cups", "2"]]}
    call = pydantic.TypeAdapter(ToolCall).validate_python(
        {"tool": "bill", "given": [order], "named": {}}
    )
    assert to_source(host.call(call).value) == (
        "{'order': {'size': 'small', 'cups': 2}, 'total': decimal.Decimal('2.20')}"
    )
    assert "missing a required argument" in host.call(ToolCall("bill", [], {})).error


@pytest.mark.parametrize(
    "value",
    [
        "'); import os #\n",
        [float("inf"), None, True, datetime.date(2025, 1, 2), datetime.time(8, 30)],
        {("a", 1): pd.Timestamp("2025-01-02 03:04", tz="Europe/Paris"), 2: pd.Period("2025-03")},
        pd.Series([1.5, None], pd.Index(["a", "b"], name="key"), name="v"),
        pd.DataFrame({"n": [1, 2], "t": ["x", None], "d": pd.to_timedelta([1, None], "D")}),
        pd.DataFrame({"a": ["x", "y"], "b": [1, 2], "c": [3, 4]}).set_index(["a", "b"]),
        pd.DataFrame([[1, 2]], columns=["a", "a"]),
    ],
)
def test_a_reply_arrives_as_it_was_returned(value):
    def give() -> object:
        """Gives it."""
        return value

    source = to_source(HostTools([give]).call(ToolCall("give", [], {})).value)
    arrived = eval(source, {"pd": pd, "datetime": datetime, "decimal": decimal})
    assert type(arrived) is type(value) and repr(arrived) == repr(value)


@pytest.mark.parametrize(
    ("kind", "given", "arrives"),
    [
        (float, [3.5], "3.5"),
        (list[str], pd.DataFrame({"drink": ["Tea"]}), "['Tea']"),
        (list[str | None], pd.Series(["Tea", None]), "['Tea', None]"),
        (list[dict], pd.DataFrame({"a": [1], "b": [None]}), "[{'a': 1, 'b': None}]"),
        (dict[str, int], pd.Series({"Tea": 2}), "{'Tea': 2}"),
        (pd.Series, [1.5], repr(pd.Series([1.5]))),
        (float, [3.5, 4], None),
        (float, True, None),
        (datetime.datetime, 2025, None),
        (list[datetime.datetime], ["20250131"], None),
        (dict[str, datetime.timedelta], {"wait": 3}, None),
    ],
)
def test_an_argument_arrives_as_it_was_meant_or_is_refused(kind, given, arrives):
    def echo(argument: kind) -> str:
        """What it got."""
        return repr(argument)

    sent = paths.sandbox_module("results").encode_answer([given], ())
    call = {"tool": "echo", "given": sent, "named": {}}
    called = HostTools([echo]).call(pydantic.TypeAdapter(ToolCall).validate_python(call))
    assert called.value == arrives
    assert arrives or "the argument argument is refused" in called.error


def untyped(amount):
    """Has no types."""


def silent(amount: float):
    pass


def spread(*amounts: float):
    """Takes any number."""


def sum_rows():
    """Is named as a built-in tool."""


@pytest.mark.parametrize(
    ("tools", "said"),
    [
        ([untyped], "needs a type for amount"),
        ([silent], "needs a docstring"),
        ([spread], "each argument by its name"),
        ([sum_rows], "cannot be named sum_rows"),
        ([lambda: 1], "a function with a name"),
        (["nowhere_at_all:f"], "Cannot import nowhere_at_all"),
        (["json:nothing"], "has no function 'nothing'"),
        ("fancy", "no tool set named 'fancy'"),
    ],
)
def test_an_unfit_tool_is_refused_at_once(sales, tools, said):
    with pytest.raises(codeact.InputError, match=said):
        codeact.Analyst(sales, tools=tools)
