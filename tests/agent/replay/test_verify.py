"""A clean run confirms only what came again, and a replay passes nothing off as fresh."""

import pytest
from scripted import block

import codeact

CHANCE = "df.paid.sum() + np.random.default_rng().integers(10**8)"


@pytest.fixture
def replay(any_sandbox):
    return lambda *files, **options: codeact.replay(
        "run.jsonl", *files, sandbox=any_sandbox, progress=False, **options
    )


@pytest.fixture
def newer(sales, tmp_path):
    path = tmp_path / "newer.csv"
    path.write_text(sales.read_text() + "2025-03-24,Espresso,2.75,A-3\n")
    return path


@pytest.mark.parametrize(("value", "comes_again"), [(CHANCE, False), ("df.paid.sum()", True)])
def test_a_figure_that_one_role_gave_and_another_quoted(ask, model, replay, value, comes_again):
    async def quoting(run):
        async with run.child("analyst", "Find it.") as analyst:
            found = await analyst.step()
        model.says(f"It came to {found.value}.")
        return await run.step()

    model.says(block(f"final_answer({value})"))
    for answer in (ask(strategy=quoting, verify=True, save="run.jsonl"), replay()):
        assert answer.verified is comes_again
        assert answer.status == ("answered" if comes_again else "ungrounded")
        assert comes_again or "no output holds" in answer.warnings[-1]


@pytest.mark.parametrize("in_a_note", [True, False])
def test_a_figure_in_a_note_or_from_an_earlier_answer(model, sales, any_sandbox, in_a_note):
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(sales, save="run.jsonl", **options) as analyst:
        if in_a_note:
            model.says(block(f"x = {CHANCE}\nfinal_answer(len(df), note=f'Worth {{x}}.')"))
        else:
            model.says(block(f"final_answer({CHANCE})"))
            model.says(f"As I said, {analyst.ask('How much?').value}.")
        assert analyst.ask("How much was that?").status == "answered"
    answer = codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False)
    assert (answer.status, answer.verified) == ("ungrounded", False)


def test_an_answer_on_a_half_done_cell_is_not_replayed_on_new_data(ask, model, replay, newer):
    half_done = "for paid in [*df.paid, None]:\n    total += paid"
    model.says(block("total = df.paid.max()"), block(half_done), block("final_answer(total)"))
    assert ask(save="run.jsonl").value == 17.25
    answer = replay(newer)
    assert answer.status == "ungrounded" and "cannot repeat" in answer.warnings[-1]


def test_a_model_s_reply_is_not_reused_once_its_input_has_changed(ask, model, replay, sales, newer):
    plan = (
        "#E1 = df.drink.unique().tolist()\n"
        "#E2 = llm('Which of these are Italian?', #E1)\n"
        "#E3 = df[df.drink.isin(#E2)].paid.sum()"
    )
    model.says(block(plan), '{"value": ["Latte", "Mocha"]}', block("final_answer(E3)"))
    assert ask(strategy="rewoo", save="run.jsonl").value == 11.25
    answer = replay(newer)
    assert answer.status == "ungrounded" and "a model's reply" in " ".join(answer.warnings)
    newer.write_text(sales.read_text().replace("3.5", "4.5"))
    answer = replay(newer)
    assert (answer.status, answer.value) == ("answered", 12.25)


def test_recorded_replies_beside_new_data_are_dated_in_the_answer(ask, model, replay, newer):
    def rate() -> float:
        """Today's exchange rate."""
        return 2.0

    model.says(block("final_answer(df.paid.sum() * rate())"))
    ask(tools=rate, save="run.jsonl")
    assert replay().text == "26.5"
    answer = replay(newer)
    assert answer.value == 32 and "the replies that rate gave on 2" in answer.text
    assert "not today's" not in replay(newer, tools=rate).text
