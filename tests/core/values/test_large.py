"""Frames that travel as Arrow's buffers."""

import copy
import gc
import json
import random
import weakref
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from frames import COLUMNS, assert_equal, packing, received, reply, sent
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from scripted import block

import codeact
from codeact.agent.strategies.agreement import agree
from codeact.core.events import Finished
from codeact.core.values import Value, is_same, shed, to_json, to_python, to_rows, to_text
from codeact.review.checks.doubts import hollow
from codeact.workflows.compare.questions import EvalQuestion
from codeact.workflows.compare.scoring import Scorer

ROWS = 30_000
LARGE = pd.DataFrame({"drink": ["Tea", "Latte"] * (ROWS // 2), "paid": np.arange(ROWS) / 4})


def changed(row, column, value):
    other = LARGE.copy()
    other.loc[row, column] = value
    return sent(other)


def saved(value):
    return TypeAdapter(Value).validate_json(json.dumps(to_jsonable_python(value)))


def test_it_is_shown_by_its_first_rows_and_its_size():
    value = sent({"total": 3, "rows": LARGE, "paid": LARGE.set_index("drink", append=True)})
    assert to_text(value).count(f"… and {ROWS - 200} more") == 2
    assert to_json(value)["rows"] == LARGE.to_dict("records")
    assert len(to_json(value, rows=7)["paid"]) == 7
    rows = to_rows(sent(LARGE))
    assert (len(rows.cells), rows.more, rows.cells[1]) == (200, ROWS - 200, ["Latte", "0.25"])
    assert to_text(sent(pd.Series(["x" * 2**23]))).startswith("Too long to show")


def test_each_reader_gets_a_frame_of_its_own_to_change():
    value = sent(frame := pd.DataFrame(COLUMNS), is_packed=True)
    mine = to_python(value)
    for name in ("int64", "Int64", "a zone", "periods of M", "ordered", "str", "dates", "bool"):
        mine.loc[0, name] = mine.loc[2, name]
    assert_equal(to_python(value), frame)


def test_frames_that_are_too_much_together_are_packed():
    parts = [pd.Series(["x" * 5000] * 200, name=n) for n in range(6)]
    value = sent(part for part in parts)
    for found, part in zip(to_python(value), parts, strict=True):
        assert_equal(found, part)


def test_a_saved_or_shed_value_is_small_and_says_that_it_is_a_part():
    value = sent([LARGE])
    assert len(json.dumps(to_jsonable_python(value))) < 10_000
    held, light = weakref.ref(value[0].whole), shed(value)
    assert to_text(light) == to_text(saved(value)) == to_text(value)
    del value
    gc.collect()
    assert held() is None
    with pytest.warns(codeact.ReadingWarning, match="first 200 of this value's 30,000 rows"):
        assert_equal(to_python(light)[0], LARGE.head(200))


def test_a_saved_large_value_still_reads_and_matches(root):
    stored = (root / "tests/fixtures/large-value-v1.json").read_text()
    frame = pd.DataFrame(COLUMNS)[["Int64", "float64", "a zone", "cut", "str", "mixed"]]
    assert is_same(TypeAdapter(Value).validate_json(stored), sent(frame, is_packed=True))


def test_a_difference_is_seen_anywhere():
    value = sent(LARGE)
    in_pieces = sent(pd.concat([LARGE.iloc[:77], LARGE.iloc[77:]]).set_axis(LARGE.index + 5))
    assert is_same(saved(value), in_pieces)
    assert is_same(value, changed(ROWS - 1, "paid", LARGE.paid.iloc[-1] * (1 + 1e-15)))
    others = [changed(ROWS - 1, *cell) for cell in (("paid", 0), ("paid", None), ("drink", "T"))]
    others += [sent(LARGE.iloc[:-1]), sent(LARGE.rename(columns=str.upper)), sent(LARGE.head(200))]
    for other in others:
        assert not is_same(value, other) and not is_same([saved(value)], [other])
    few = LARGE.head(300)
    assert is_same(sent(few), sent(few, is_packed=True))


def test_votes_scores_and_checks_go_by_all_of_it():
    def attempt(value):
        return SimpleNamespace(
            status="answered", outcome=SimpleNamespace(value=value, verdict=None)
        )

    value = sent(LARGE)
    assert agree(attempt(value), attempt(sent(LARGE.rename(columns=str.upper))))
    assert not agree(attempt(value), attempt(changed(ROWS - 1, "paid", 0)))
    end = Finished("answered", "", sent(LARGE.paid.head(900), is_packed=True), basis="computed")
    for rows in (200, 900):
        answer = LARGE.paid.head(rows).tolist()
        question = EvalQuestion(id="1", question="Which?", files=["a"], answer=answer, match="list")
        assert Scorer([]).is_right(question, end) == (rows == 900)
    late = LARGE.assign(paid=LARGE.paid.where(LARGE.index == ROWS - 1))
    assert not [*hollow(sent(late))]
    assert [*hollow(sent(late.assign(paid=np.nan)))]


def test_the_check_for_gaps_converts_only_a_few_rows_of_a_large_frame(monkeypatch):
    value, sizes = sent(LARGE), []
    monkeypatch.setattr(
        "codeact.core.values.large.to_cells",
        lambda cells: sizes.append(len(cells)) or [1] * len(cells),
    )
    assert not [*hollow(value)]
    assert 0 < max(sizes) < 50


@pytest.mark.parametrize(
    ("limit", "value", "said"),
    [
        ("MAX_BYTES", LARGE, "MB"),
        ("MAX_BYTES", pd.Series(["x" * 99] * ROWS * 2, dtype=object), "MB"),
        ("MAX_CELLS", LARGE, "cells"),
        ("MAX_LOOSE_VALUES", pd.Series([1, "a"] * ROWS), "mixed types"),
    ],
)
def test_too_large_an_answer_is_refused_with_advice(monkeypatch, limit, value, said):
    monkeypatch.setattr(packing, limit, 59_000)
    with pytest.raises(ValueError, match=f"too large .*{said}.*summarise it"):
        reply(value)


def test_bytes_that_no_honest_sandbox_would_send():
    frame = pd.DataFrame({"t": ["a", "b"], "c": pd.Categorical(["x", "y"]), "o": [1, "z"]})
    honest, content = reply(frame, is_packed=True)

    def forged(column=0, whole=None, content=content, **array):
        line = copy.deepcopy(honest)
        line["ending"]["value"]["whole"]["arrays"][column][0].update(array)
        line["ending"]["value"]["whole"].update(whole or {})
        return received(line, content)

    assert forged(whole={"digest": "mine"}).whole.digest == sent(frame, True).whole.digest
    assert content.count(b"ab\0\1") == 1
    for refused in (
        forged(content=content[:-1]),
        forged(content=content.replace(b"ab\0\1", b"\xffb\0\1")),
        forged(content=content.replace(b"ab\0\1", b"ab\0\7")),
        forged(content=content.replace(b'"z"', b"{z}")),
        forged(content=content.replace((2).to_bytes(8, "little"), (2**40).to_bytes(8, "little"))),
        forged(type="null"),
        forged(type="string_view"),
        forged(length=1),
        forged(length=10**6),
        forged(sizes=[0, 2**40]),
        forged(whole={"rows": 10**12}),
        forged(whole={"arrays": []}),
        received({**honest, "ending": None}, content),
    ):
        assert refused is None


def test_few_bytes_cannot_stand_for_a_huge_text():
    labels = pd.Series(pd.Categorical.from_codes(np.zeros(10**5, "int8"), ["x" * 10**5]))
    assert sent(labels) is None


def test_damaged_bytes_are_refused_or_can_be_shown():
    chance = random.Random(8)
    for name, column in COLUMNS.items():
        line, content = reply(column, is_packed=True)
        damaged = bytearray(content)
        for _ in range(3):
            damaged[chance.randrange(32, len(content))] = chance.choice([0, 1, 127, 128, 255])
        if value := received(line, bytes(damaged)):
            assert len(json.loads(json.dumps(to_json(value), allow_nan=False))) == 4, name
            assert to_text(value) and len(to_python(value)) == 4


def test_a_notebooks_frame_goes_in_and_comes_back_whole(model, any_sandbox):
    kinds = ["ordered", "periods of W-WED", "a zone", "UInt8", "durations", "decimals"]
    frame = pd.DataFrame({kind: COLUMNS[kind] for kind in kinds}).assign(tags=[[1, None], []] * 2)
    frame = frame.iloc[np.arange(8000) % 4].reset_index(drop=True)
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(tables={"f": frame}, save="run.jsonl", **options) as analyst:
        model.says(block("final_answer(df)"))
        answer = analyst.ask("All of it?")
        assert answer.status == "answered" and "and 7800 more" in answer.text
        assert_equal(answer.value, frame)
        assert answer.to_dict()["value"][-4]["periods of W-WED"] == "2025-02-27/2025-03-05"
        # A second ending has no effect, and a failed cell's bytes do not go with the next answer.
        caught = "try:\n    final_answer(df.iloc[::-1])\nexcept BaseException:\n    "
        model.says(block(f"{caught}1 / 0"), block(f"{caught}final_answer(df)"))
        assert_equal(analyst.ask("Backwards?").value, frame.iloc[::-1])
    assert Path("run.jsonl").stat().st_size < 400_000
