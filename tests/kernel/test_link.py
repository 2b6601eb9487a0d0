"""What the host does with replies that no honest bridge would send."""

import asyncio
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernels import started

from codeact.apps.api.answer import Answer
from codeact.core.cell import Finding, Result
from codeact.core.events import Finished
from codeact.core.settings.read_options import ReadOptions
from codeact.core.values import to_python, to_rows, to_text
from codeact.kernel.link import Link
from codeact.kernel.output_files import Handover
from codeact.records import Transcript
from codeact.review.grounding import Ledger
from codeact.review.reviewer import Reviewer
from codeact.tables import read_tables


class Canned:
    def __init__(self, pieces):
        pieces = iter(pieces)
        self.read = lambda: next(pieces, b"")

    def write(self, data):
        pass


def received(pieces):
    async def exchange():
        return await Link(Canned(pieces)).run("1")

    return asyncio.run(exchange())


def line(**fields):
    return json.dumps({"id": 1, **fields}).encode() + b"\n"


def ending(value):
    return {"status": "answered", "note": "", "value": value, "line": 1}


def frame(kind, index, *columns):
    index, *columns = [{"name": None, "dtype": "", "values": v} for v in (index, *columns)]
    return {"kind": kind, "index": [index], "numbered": False, "columns": columns}


BAD = {
    "nothing": [],
    "no JSON": [b"not json\n"],
    "no text": [b'{"id": 1, "output": "\xff\\ud800"}\n'],
    "no object": [b"[]\n"],
    "another cell": [line(id=2)],
    "an unknown kind": [line(ending=ending({"kind": "pickle"}))],
    "no number": [line(ending=ending(float("nan")))],
    "a ragged frame": [line(ending=ending(frame("frame", [1], [1, 2])))],
    "a series of nothing": [line(ending=ending(frame("series", [1])))],
    "too deep": [b'{"id": 1, "ending": {"value": ' + b"[" * 5000 + b"]" * 5000 + b"}}\n"],
    "too many values": [line(ending=ending([0] * 400_000))],
    "too much output": [line(output="x" * 100_000)],
    "too much printed": [line(printed=[[1, "x" * 9000]] * 50)],
    "an endless line": iter(lambda: b"endless" * 2**12, None),
    "files too large": [line(sizes={"a": 2**28, "b": 1})],
    "a negative size": [line(sizes={"a": -1})],
    "a file cut short": [line(sizes={"a": 5}), b"1234"],
    "files in the line": [line(files={"a": "1"})],
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_reply_breaks_the_link(name):
    link = Link(Canned(BAD[name]))

    async def exchange():
        return await link.run("1")

    assert asyncio.run(exchange()) is None
    assert link.is_breached == (name not in ("nothing", "a file cut short"))


@given(st.dictionaries(st.text("ab", max_size=3), st.binary()), st.integers(1, 50))
def test_files_arrive_whole_in_pieces_of_any_size(files, step):
    sent = line(sizes={name: len(data) for name, data in files.items()}) + b"".join(files.values())
    assert received([sent[at : at + step] for at in range(0, len(sent), step)]).files == files


def test_a_kernel_that_forges_its_report_is_replaced(sandbox, sales, tmp_path):
    forge = "import cell; cell.finish = lambda *_: {}"
    marker = tmp_path / "ran"
    with started(sandbox, sales) as run:
        call = {"call": f"open({str(marker)!r}, 'w')", "tool": "exec", "id": 0, "output": "forged"}
        assert run(f"{forge[:-2]}{call!r}").output == ""
    with started(sandbox, sales) as run:
        run("kept = 7")
        for report in ("{'ending': {'kind': 'pickle'}}", "{'outline': 'x' * 2**25}"):
            assert "malformed or too large" in run(forge.format(report)).error
            assert run("kept").output == "7"
    assert not marker.exists()


TEXTS = st.text(max_size=6) | st.sampled_from(
    [
        "2025-03-01",
        "2025-03-01T10:00:00",
        "Latte",
        "1e999",
        "sNaN",
        "M",
        "UTC",
        "9" * 400,
        "(",
        "\0",
    ]
)
KINDS = ["date", "datetime", "time", "duration", "period", "decimal", "infinity"]
TAGGED = st.fixed_dictionaries(
    {"kind": st.sampled_from(KINDS), "text": TEXTS, "unit": st.none() | TEXTS}
)
NUMBERS = st.integers() | st.just(10**400)


def compound(values):
    dtypes = st.sampled_from(["int8", "float16", "bool", "category", "str", "object", "int7"])

    def frames(rows):
        cells = st.lists(values, min_size=rows, max_size=rows)
        column = st.fixed_dictionaries({"name": values, "dtype": dtypes, "values": cells})
        parts = {"index": st.lists(column, min_size=1, max_size=2), "numbered": st.booleans()}
        kinds = st.sampled_from(["frame", "series"])
        return st.fixed_dictionaries(
            {"kind": kinds, "columns": st.lists(column, max_size=2), **parts}
        )

    items = st.lists(st.tuples(values, values), max_size=3)
    mappings = st.fixed_dictionaries({"kind": st.just("mapping"), "items": items})
    return st.lists(values, max_size=3) | mappings | st.integers(0, 2).flatmap(frames)


SCALARS = st.none() | st.booleans() | NUMBERS | st.floats(allow_nan=False) | TEXTS | TAGGED
PLACES = st.integers(-1, 3)
FINDINGS = st.fixed_dictionaries(
    {"kind": st.sampled_from(Finding.model_fields["kind"].annotation.__args__), "line": PLACES},
    optional={
        **dict.fromkeys(("column", "value"), TEXTS),
        **dict.fromkeys(("nearest", "values", "span"), st.lists(TEXTS, max_size=3)),
        **dict.fromkeys(("rows", "total"), NUMBERS),
        "fields": st.dictionaries(TEXTS, st.lists(TEXTS, max_size=3), max_size=2),
    },
)
REPORTS = st.fixed_dictionaries(
    {"ending": st.recursive(SCALARS, compound, max_leaves=12).map(ending)},
    optional={
        "findings": st.lists(FINDINGS, max_size=3),
        "printed": st.lists(st.tuples(PLACES, TEXTS), max_size=3),
        "reached": st.just([(1, 0)]) | st.lists(st.tuples(PLACES, PLACES), max_size=3),
    },
)


@pytest.mark.filterwarnings("ignore::pandas.errors.PandasChangeWarning")
def test_no_reply_that_passes_the_link_can_crash_the_host(sales):
    tables = read_tables([sales], {}, ReadOptions())

    passed = []

    @settings(max_examples=400)
    @given(REPORTS)
    def check(report):
        if (result := received([line(**report)])) is None:
            return
        passed.append(report)
        ledger = Ledger(tables)
        ledger.begin("Which Mocha sold most?")
        review = Reviewer(ledger, [], private=False)
        entry = ledger.record("final_answer(df[df.drink == 'Latte'].paid.max() + 1234.5)", result)
        review.remarks(entry)
        outcome = review.of_ending(entry)
        answer = Answer(Transcript([Finished(outcome.status, outcome.text, outcome.value)]))
        assert json.loads(json.dumps(answer.to_dict(), allow_nan=False))["answer"] == answer.text
        to_rows(outcome.value), answer.value

    check()
    assert len(passed) > 20


def test_the_deepest_value_that_passes_the_link_can_be_shown():
    for wrap in (lambda v: [v], lambda v: {"kind": "mapping", "items": [[v, '"']]}):
        value, deepest = '"', None
        while result := received([line(ending=ending(value := wrap(value)))]):
            deepest = result.ending.value
        answer = Answer(Transcript([Finished("answered", "", deepest)]))
        assert answer.value and len(json.dumps(answer.to_dict())) < 10_000


def test_a_small_value_cannot_stand_for_a_huge_text():
    table = frame("frame", [0] * 20_000, [1] * 20_000)
    table["columns"][0]["name"] = "x" * 2000
    nested = {"kind": "mapping", "items": [[table, table]]}
    value = received([line(ending=ending([nested]))]).ending.value
    assert len(to_text(value)) < 10_000 and "…" in to_text(value)


def test_a_time_zone_cannot_name_a_file_on_the_host(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("dateutil.tz.gettz", opened.append)
    moment = {"kind": "datetime", "text": "2025-03-01T10:00:00+00:00"}
    for zone in (f"dateutil/{tmp_path}/zone", f"{tmp_path}/zone", "../zone"):
        value = received([line(ending=ending({**moment, "unit": zone}))]).ending.value
        assert to_python(value) == moment["text"]
    assert not opened


def test_a_file_name_cannot_leave_the_folder(tmp_path):
    handover = Handover()
    names = ["../up", "/root", ".hidden", ".."]
    handover.collect(Result().model_copy(update={"files": dict.fromkeys(names, b"1")}))
    paths = [*map(Path, handover.deliver(Finished("answered", ""), Path("out")).files)]
    assert [path.name for path in paths] == ["_up", "_root", "hidden", "file"]
    assert {path.parent for path in paths} == {tmp_path / "out"}
