"""Reading outputs back into labelled numbers, whatever pandas or a cell has made of them."""

import contextlib
import json

import pandas as pd
from grounding import HERE, read
from hypothesis import given, settings
from hypothesis import strategies as st

from codeact.review.grounding import find_figures
from codeact.review.grounding.sentences.check import judge, judge_reply
from codeact.review.grounding.sentences.facts import Output
from codeact.review.grounding.sentences.names import Vocabulary

NOTHING = Vocabulary([])
NAMES = ["North", "South East", "Flat White", "São Paulo", "Store 12", "B2B", "Bars & Cafés"]
NUMBERS = st.integers(-(10**7), 10**7) | st.integers(-(10**6), 10**6).map(lambda n: n / 100)


@contextlib.contextmanager
def as_in_the_sandbox():
    with pd.option_context("display.width", 200, "display.float_format", "{:.12g}".format):
        yield


def facts_in(text):
    measures = Output(text, "", NOTHING).measures
    return {fact.labels: fact.value for measure in measures for fact in measure.facts}


@given(st.lists(st.sampled_from(NAMES), min_size=2, unique=True), st.data())
def test_each_number_of_a_printed_frame_keeps_its_row_and_its_column(names, data):
    columns = ["revenue", "cups sold", "n"]
    rows = [[data.draw(NUMBERS) for _ in columns] for _ in names]
    frame = pd.DataFrame(rows, pd.Index(names, name="place"), columns)
    expected = {(name, column): frame.loc[name, column] for name in names for column in columns}
    with as_in_the_sandbox():
        assert facts_in(str(frame)) == expected
        assert facts_in(str(frame.reset_index())) == expected
        assert facts_in(str(frame["n"])) == {k: v for k, v in expected.items() if k[1] == "n"}
    assert (
        facts_in(json.dumps(frame.astype(float).to_dict("index"), ensure_ascii=False)) == expected
    )


OUTPUT = """product   July  August  change
Lamp       100     120     0.2
Desk         0      -5     NaN
month
2024-12    3.5
2025-01      0
Name: p, dtype: float64
{'Lamp': {'r': -0.4, 'n': 3}, 'Desk': {'r': 1e400}}
Lamp: mean 5 min (12%), pvalue=0.03"""
SAID = [s["text"] for one in read(HERE / "sentences/tuning/cases.jsonl") for s in one["sentences"]]
WORDS = sorted({word for text in SAID for word in text.split() if word.islower()})
PIECES = st.sampled_from(WORDS) | st.sampled_from([*OUTPUT.split(), "0%", "Q1", "1e999", "\n", "."])


@settings(max_examples=300)
@given(
    st.lists(PIECES, max_size=14).map(" ".join), st.integers(0, len(OUTPUT)), st.text(max_size=9)
)
def test_no_text_and_no_output_raises(text, cut, noise):
    outputs = [Output(OUTPUT[:cut] + noise + OUTPUT[cut:], "df.corr()", NOTHING)]
    outputs.append(Output(text.replace(" ", "   ", 3), noise, NOTHING))
    for standing in ("held", "lacking"):
        figures = [(figure, standing) for figure in find_figures(text)]
        assert all(
            fault.end <= len(text) for fault in judge(text, figures, outputs, NOTHING).faults
        )
    judge_reply("Yes", f"Is {text}", outputs, NOTHING)
