"""The whole loop: scripted replies, and a real endpoint, kernel and sandbox."""

import asyncio
import datetime
import decimal
import json
import textwrap

import pandas as pd
import pytest
from scripted import Stream, block, refusal

import codeact


def test_an_easy_question_costs_one_call(ask, model, sandbox):
    code = "# 1. Add up\nfinal_answer(df.paid.sum())\nprint('not reached')"
    model.says(Stream(block(code), prompt_tokens=100))
    answer = ask("What was paid in all?", sandbox=sandbox)
    (cited,) = answer.to_dict()["citations"]
    assert cited.items() >= {"figure": "13.25", "source": "cell", "cell": 1, "question": 1}.items()
    assert answer.to_dict() == {
        "status": "answered",
        "answer": "13.25",
        "value": 13.25,
        "cells": [{"code": code, "output": "", "error": None}],
        "abandoned": [],
        "citations": [cited],
        "verified": None,
        "warnings": [],
        "notes": [],
        "files": [],
        "usage": {"calls": 1, "prompt_tokens": 100, "completion_tokens": 20},
        "model": "scripted",
        "sandbox": sandbox,
        "seconds": answer.seconds,
    }
    assert (str(answer), answer.code) == ("13.25", code)
    system, question = model.requests[0]["messages"]
    assert '"drink" (str): "Latte", "Mocha", "Tea"' in system["content"]
    assert question == {"role": "user", "content": "What was paid in all?"}


def test_the_model_corrects_itself_and_answers_in_prose(ask, model, sandbox):
    model.says(
        block("lattes = df[df.drink == 'Latte']\nlattes['price'].sum()"),
        block("print('rows', len(lattes))\nlattes.paid.sum()"),
        "Lattes brought in 7.25.",
    )
    answer = ask(sandbox=sandbox)
    assert "line 2: lattes['price'].sum()\nKeyError: 'price'" in model.heard(1)
    assert "<output>\nrows 2\n7.25\n</output>" in model.heard(2)
    assert (answer.status, answer.text, answer.value) == (
        "answered",
        "Lattes brought in 7.25.",
        None,
    )
    assert answer.warnings == []
    assert "'price'" not in answer.code


def test_cannot_answer(ask, model):
    model.says(block("cannot_answer('There are no costs.')"))
    answer = ask()
    assert (answer.status, answer.text, answer.value) == (
        "unanswerable",
        "There are no costs.",
        None,
    )


def test_an_answer_from_a_cell_that_fails_is_no_answer(ask, model):
    model.says(
        block("final_answer = 1"),
        block("try:\n    final_answer(1)\nexcept:\n    pass\n1 / 0"),
        block("try:\n    final_answer(len(df))\nexcept Exception:\n    final_answer(0)"),
    )
    assert ask().value == 4


def test_a_corrected_cell_does_not_change_the_tables_twice(ask, model):
    model.says(
        block("df['paid'] *= 100\nnope"),
        block("df['paid'] *= 100\nfinal_answer([df.paid.sum(), df is tables['sales']])"),
    )
    assert ask().value == [1325, True]
    assert "were undone" in model.heard()


def test_a_chart_that_the_cell_saved_is_not_saved_again(ask, model):
    model.says(block("df.paid.plot().figure.savefig('out/paid.png')\nfinal_answer('done')"))
    assert [path.name for path in ask().figures] == ["paid.png"]


def test_invented_output_is_neither_run_nor_remembered(ask, model):
    model.says(
        block("len(df)") + "\n<output>999</output>\n" + block("final_answer(999)"),
        block("final_answer(len(df))"),
    )
    assert ask().value == 4
    assert "999" not in json.dumps(model.requests[1])


def test_the_model_is_told_that_only_its_first_block_ran(ask, model):
    model.says(block("rows = len(df)") + block("rows += 1"), block("final_answer(rows)"))
    assert ask().value == 4
    assert "Only the first block of your reply ran" in model.heard()


def test_drafts_in_reasoning_never_run_and_an_unclosed_block_does(ask, model):
    draft = block("final_answer(df.paid.min())")
    model.says(
        f"<think>{draft}</think>{block('rows = len(df)')}",
        f"Perhaps this:\n{draft}\n{'But wait, that is the least. ' * 9}</think>{block('rows')}",
        "<execute_python>\nfinal_answer(rows)\n",
    )
    assert [cell.code for cell in ask().cells] == ["rows = len(df)", "rows", "final_answer(rows)"]


@pytest.mark.parametrize(
    ("finish", "cause"), [("length", "length limit before it said"), ("content_filter", "filter")]
)
def test_a_model_that_never_gets_to_speak_gives_no_answer(ask, model, finish, cause):
    thought = {"choices": [{"delta": {"reasoning": block("final_answer(len(df))")}}]}
    model.says(Stream("", finish, extra=[thought]))
    answer = ask(max_steps=2)
    assert (answer.status, answer.cells) == ("limit", []) and cause in answer.text


def test_the_step_limit_shows_the_work_so_far(ask, model):
    model.says(block("print('rows:', len(df))"), block("quiet = True"))
    answer = ask(max_steps=2)
    assert (answer.status, len(answer.cells), len(model.requests)) == ("limit", 2, 2)
    assert "--max-steps" in answer.text and "rows: 4" in answer.text


def test_the_token_limit_holds_when_usage_is_not_reported(ask, model):
    model.says(Stream(block("print('x' * 2000)"), usage=False))
    answer = ask(max_tokens=2500, max_steps=50)
    assert answer.status == "limit" and "--max-tokens" in answer.text
    assert 1 <= answer.usage.calls < 5 and answer.usage.prompt_tokens is None


def test_an_endless_reply_ends_at_the_token_limit(ask, model):
    model.says(Stream("On", endless=True))
    assert ask(max_tokens=1500).status == "limit"


def test_giving_up_after_a_slow_cell_is_a_limit(ask, model):
    model.says(block("while True: pass"), "That took too long.")
    answer = ask(timeout=1)
    assert answer.status == "limit" and "time limit of 1 s" in answer.cells[0].error


def test_a_note_may_name_the_limit_that_a_cell_ran_into(ask, model):
    end = "final_answer(len(df), note='The loop took over 1.25 s.')"
    model.says(block("while True: pass"), block(end))
    assert ask(timeout=1.25).status == "answered"


def test_a_block_cut_by_the_length_limit_does_not_run(ask, model):
    model.says(
        Stream("<execute_python>\nfinal_answer(1)", "length"), block("final_answer(len(df))")
    )
    answer = ask()
    assert (answer.value, len(answer.cells)) == (4, 1)
    assert "length limit" in model.heard()


def test_relative_dates_count_from_the_last_date(ask, model):
    model.says(block("final_answer(df.date.between('2025-03-17', '2025-03-23').sum())"))
    answer = ask("How many sales last week?")
    assert 'between("2025-03-17", "2025-03-23")' in model.heard()
    assert answer.value == 2 and answer.warnings == []
    assert 'Dates used for "last week": 2025-03-17 to 2025-03-23' in answer.text


def test_dates_are_not_claimed_for_code_that_used_others(ask, model):
    model.says(block("final_answer((df.date > pd.Timestamp.now() - pd.Timedelta(days=7)).sum())"))
    answer = ask("How many sales last week?")
    assert "Dates used" not in answer.text and "2025-03-17" in answer.warnings[0]


def test_a_conversation_keeps_its_kernel_and_survives_an_outage(model, sales, sandbox):
    costs = pd.DataFrame({"cost": [1.0, 1.5]}, pd.Index(["Latte", "Mocha"], name="drink"))
    model.says(
        block(
            "both = df[df.paid > 2].merge(tables['costs'])\nfinal_answer(len(both), note='No Tea.')"
        ),
        refusal(401, "expired"),
        block("final_answer((both.paid - both.cost).sum())"),
    )
    options = {"base_url": model.url, "sandbox": sandbox, "progress": False}
    with codeact.Analyst(sales, tables={"costs": costs}, **options) as analyst:
        assert analyst.ask("How many have a cost?").text == "3\nNo Tea."
        with pytest.raises(codeact.ModelError):
            analyst.ask("Lost question")
        assert analyst.ask("Their margin?").value == 7.75
    messages = model.requests[-1]["messages"]
    assert [m["role"] for m in messages] == ["system", "user", "assistant", "user"]
    assert "Lost question" not in str(messages)
    with pytest.raises(codeact.InputError, match="closed"):
        analyst.ask("More?")


def test_it_works_inside_a_running_event_loop(ask, model):
    async def notebook_cell():
        return ask().value

    model.says(block("final_answer(len(df))"))
    assert asyncio.run(notebook_cell()) == 4


def test_values_keep_their_types_and_have_a_plain_json_form(model, sales, any_sandbox):
    df = pd.read_csv(sales, parse_dates=["date"])
    first = {"date": "2025-03-01", "paid": 3.5}
    cases = {
        "df.paid.count()": (4, "4"),
        "df.paid.max() > 9": (False, "No"),
        "df.paid.sum() / 3": (13.25 / 3, "4.4167"),
        "df.date.max()": ("2025-03-23", "2025-03-23"),
        "df.date.max().date()": ("2025-03-23", "2025-03-23"),
        "df.date.max().tz_localize('Asia/Tokyo')": ("2025-03-23T00:00:00+09:00", None),
        "df.date.dt.to_period('M').max()": ("2025-03", "2025-03"),
        "df.date.max() - df.date.min()": ("22 days 00:00:00", None),
        "decimal.Decimal(f'{len(df)}.10')": ("4.10", "4.10"),
        "{'kind': datetime.time(len(df)), 2: [None]}": ({"kind": "04:00:00", "2": [None]}, None),
        "df.paid.tail(2)": ([3.75, 2.0], "3.75, 2"),
        "df.drink.head(2).tolist()": (["Latte", "Mocha"], "Latte, Mocha"),
        "df.groupby('card').paid.sum()": ({"A-1": 5.5, "A-2": 3.75}, "A-1: 5.5\nA-2: 3.75"),
        "df[['date', 'paid']].head(1)": ([first], "date        paid\n2025-03-01   3.5"),
        "df.set_index('date')[['paid']].head(1)": ([first], None),
        "df.head(1).groupby(['date', 'drink']).paid.sum()": ([{**first, "drink": "Latte"}], None),
        "df.head(1).groupby('drink').agg({'paid': ['min']})": (
            [{"drink": "Latte", "paid min": 3.5}],
            None,
        ),
        "df.groupby([day.day for day in df.date]).paid.sum().tail(1)": ({"23": 2.0}, "23: 2"),
        "df[['paid']].head(1).set_axis([2024])": ([{"index": 2024, "paid": 3.5}], None),
        "df.groupby('drink').paid.sum().reset_index().tail(1).drink": (["Tea"], "Tea"),
        "df[['card']].iloc[1:2]": ([{"card": None}], None),
    }
    with codeact.Analyst(sales, base_url=model.url, sandbox=any_sandbox, progress=False) as analyst:
        for expression, (plain, text) in cases.items():
            model.says(block(f"import datetime, decimal\nfinal_answer({expression})"))
            answer = analyst.ask("Next?")
            assert answer.status == "answered", expression
            assert answer.to_dict()["value"] == plain, expression
            assert text in (None, answer.text), expression
            expected = eval(expression, {"df": df, "datetime": datetime, "decimal": decimal})
            if isinstance(expected, pd.DataFrame):
                pd.testing.assert_frame_equal(answer.value, expected)
            elif isinstance(expected, pd.Series):
                pd.testing.assert_series_equal(answer.value, expected)
            else:
                assert answer.value == expected, expression


def test_files_and_charts_are_handed_over_and_overwrite_nothing(ask, model, sandbox, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "top.csv").write_text("mine")
    code = """
        import os
        open('out/top.csv', 'w').write(open('data/sales.csv').readline())
        os.symlink('/inputs/data/sales.csv', 'out/link')
        df.paid.plot()
        final_answer('done')
    """
    model.says(block(textwrap.dedent(code)))
    answer = ask(sandbox=sandbox)
    assert [path.name for path in answer.files] == ["figure-1.png", "top-2.csv"]
    assert answer.figures[0].read_bytes().startswith(b"\x89PNG")
    assert answer.files[1].read_text() == "date,drink,paid,card\n"
    assert (tmp_path / "out" / "top.csv").read_text() == "mine"
    assert (answer.status, answer.warnings[0][:16]) == ("error", "Not saved: link.")


def test_the_real_coffee_file(ask, model, shared, sandbox):
    code = """
        cups = df[df.coffee_name == 'Hot Chocolate']
        month = cups.groupby(cups.date.dt.to_period('M')).money.sum().idxmax()
        final_answer([month, (df.coffee_name == 'Cortado').sum(), round(df.money.sum(), 2)])
    """
    model.says(block(code))
    answer = ask("?", shared / "coffee/index_1.csv", sandbox=sandbox)
    assert answer.text == "2024-10, 292, 115431.58"
    (merged,) = answer.warnings  # Without the merge, the count would be 281.
    assert 'in 11 cells: "CORTADO" is "Cortado"' in merged


def test_merged_spellings_that_moved_nothing_give_no_warning(ask, model, shared):
    model.says(block("final_answer(round(df[df.coffee_name == 'Latte'].money.sum(), 2))"))
    answer = ask("?", shared / "coffee/index_1.csv")
    assert (answer.value, answer.warnings) == (27866.3, [])
