"""`to_cell` gives code that computes the same in the notebook."""

import pandas as pd
import pytest
from plans import step, written
from scripted import block

import codeact

# In one conversation, so each may build on those before it.
REPLIES = [
    ["card = df[df['card'].notna()]\nunused = len(df)\nfinal_answer(card['paid'].sum())"],
    ["final_answer(card.groupby('drink')['paid'].sum(), note='By card.')"],
    ["df['double'] = df['paid'] * 2; print(df.shape)", "final_answer(df['double'].max())"],
    ["final_answer(len(df.columns))"],
    ["df['double'] = df['paid'] * 2\nkeep_table('df', df)\nfinal_answer(len(df.columns))"],
    ["1 / 0", "final_answer(\n    df['double'].sum()\n    + 1\n)\nraise ValueError"],
    ["if len(df) > 9:\n    cannot_answer('Long.')\nelse:\n    final_answer(df.head(2))"],
    ["def best():\n    final_answer(df['drink'].mode()[0])\nbest()\nraise ValueError"],
    ['label = """é\n  b"""\nfinal_answer([label + name for name in df["drink"]])'],
    ["least = 3.6\nfinal_answer(len(df))"],
    ["final_answer(df.query('paid > @least')['paid'].sum())"],
    ["n = 0\ndef add():\n    global n\n    n += len(df)\nadd()\nfinal_answer(n)"],
    ["from math import *\nfinal_answer(floor(df['paid'].sum()))"],
    ["alias = card\nalias['paid'] += 1\nfinal_answer(len(alias))"],
    ["def add(one):\n    one['paid'] += 1\ncard.pipe(add)\nfinal_answer(len(df))"],
    ["final_answer(card['paid'].sum())"],
    ["rng = np.random.default_rng(1)\nfinal_answer(rng.choice(df['paid'], 9).sum())"],
    [
        "first = rng.permutation(len(df))\n"
        "logs = df['paid'].to_numpy(copy=True)\nnp.log(logs, out=logs)\n"
        "final_answer(len(logs))"
    ],
    ["final_answer(rng.choice(logs, 99).sum())"],
    ["final_answer(len(pd.read_csv('data/sales.csv')) + len(tables['sales_2']))"],
    ["df.to_csv('out/all.csv')\nfinal_answer(len(df))"],
    ["final_answer(len(card))"],
]


def is_same(first, second):
    return first.equals(second) if isinstance(first, pd.Series | pd.DataFrame) else first == second


def test_the_cell_gives_the_answer_and_leaves_the_notebook_alone(run, shell, model):
    frame = shell.user_ns["sales"].copy()
    run("df = card = 'mine'\n%ask sales sales.csv:")
    for replies in REPLIES:
        model.says(*map(block, replies))
        answer = run("%ask What is it?")
        assert answer.status == "answered", replies
        assert answer.to_cell() is None
        cell = shell.rl_next_input
        assert is_same(run(cell), answer.value), cell
        if replies is REPLIES[2]:  # It builds on no earlier question.
            assert "From question" not in cell and "KeptTables" not in cell
    assert "From question" in cell and "all.csv" not in cell
    assert shell.user_ns["df"] == shell.user_ns["card"] == "mine"
    assert shell.user_ns["sales"].equals(frame)


def test_the_cell_is_not_run_and_reads_a_file_as_the_sandbox_did(run, shell, model, tmp_path):
    (tmp_path / "it's.csv").write_text("day,code\n01/02/2025,7\n03/04/2025,8\n")
    plan = step("get_column_max", table="df", column="day"), step("final_answer", value="$1")
    model.says(written("json", *plan))
    answer = run("%%ask it's.csv --date-order dmy --plan-format json\nWhich day?\nprint('ran')")
    names = set(shell.user_ns)
    answer.to_cell()
    assert set(shell.user_ns) == names
    assert shell.rl_next_input.startswith("# Which day? print('ran')\n# A model wrote this code")
    assert run(shell.rl_next_input) == pd.Timestamp("2025-04-03")

    model.says("There is no such column.")
    with pytest.raises(codeact.InputError, match="No code of this answer ran"):
        run("%ask And the weather?").to_cell()


def test_a_table_past_memory_stays_a_relation(run, shell, model, monkeypatch):
    monkeypatch.setattr("codeact.tables.store.SMALLEST_KEPT", 0)
    monkeypatch.setattr("codeact.tables.store.SHARE", 2**32)
    model.says(block("""final_answer(sql("SELECT sum(paid) FROM sales").iat[0, 0])"""))
    run("%ask sales.csv: What is it?").to_cell()
    assert "load_relation" in shell.rl_next_input and run(shell.rl_next_input) == 13.25
