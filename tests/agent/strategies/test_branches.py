"""The strategies that fork the kernel."""

import threading
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from grounding import FILES
from roles import events_in, text_of
from scripted import block, refusal

import codeact
from codeact.agent.run import Attempt
from codeact.agent.strategies.agreement import group_by_agreement
from codeact.core.settings.read_options import ReadOptions
from codeact.review.grounding import Ledger
from codeact.review.reviewer import Outcome
from codeact.tables import read_tables

MEAN = block('final_answer(df["paid"].mean())')
TOTAL = block('final_answer(df["paid"].sum())')


def judge(**scores):
    """By the last of these words in the work."""

    def reply(request):
        text = text_of(request)
        return {"reflection": "Hm.", "score": scores[max(scores, key=text.rfind)]}

    return reply


def test_the_value_that_most_agree_on_wins_and_the_rest_is_shown(cast, any_sandbox):
    together = threading.Barrier(3, timeout=60)

    def after_the_others(reply):
        return lambda _: (together.wait(), reply)[1]

    spoiling = block('df = df.head(2)\nopen("out/a.txt", "w")\nfinal_answer(df["paid"].sum())')
    replies = [*map(after_the_others, (spoiling, TOTAL, TOTAL))]
    answer = cast("vote", {"analyst": replies}, save="run.jsonl")
    lost = next(number for number, cell in enumerate(answer.cells, 1) if "head" in cell.code)
    assert answer.value == 13.25 and len(answer.abandoned) == 2 and not answer.files
    (warning,) = answer.warnings
    assert "disagree: 2 gave 13.25" in warning and f"1 gave 7.5 (cell {lost})" in warning
    assert answer.code == 'final_answer(df["paid"].sum())'
    assert codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False).verified


def test_a_tie_is_named(cast):
    answer = cast(codeact.Strategy("vote", attempts=2), {"analyst": [MEAN, TOTAL]})
    assert "It is a tie" in answer.warnings[0]


def test_a_typed_answer_has_no_vote(cast):
    def analyst(request):
        return "It is 50.5." if len(request["messages"]) > 2 else first.pop()

    first = ["It is 50.5.", TOTAL, "It is 50.5."]
    answer = cast("vote", {"analyst": analyst})
    assert answer.value == 13.25 and "2 gave no grounded answer" in answer.warnings[0]


@pytest.mark.parametrize(
    ("first", "second", "agree"),
    [
        ("df.money.mean()", "round(df.money.mean(), 2)", True),
        ("df.money.mean()", "df.money.mean() * 1.0001", False),
        ("df.money.mean()", "round(df.money.mean())", False),
        ("df.money.sum()", 'f"The total paid was ${df.money.sum():.2f}."', True),
        ("by.sort_values()", 'by.rename("x").reset_index()', True),
        ("by.sort_values().index.tolist()", "by.index.tolist()", False),
        ("by.idxmax()", "[by.idxmax()]", True),
        ("by.idxmax()", "by.idxmin()", False),
        ('f"Sales rose by {len(df)} cups"', 'f"Sales fell by {len(df)} cups"', False),
        ('f"Sales rose by {len(df)} cups"', 'f"Sales are {len(df)} cups higher"', True),
        ('f"{by.idxmax()} has the highest total"', 'f"{by.idxmax()} has the lowest total"', False),
        ('f"{by.idxmax()} is the top drink"', 'f"{by.idxmax()} is not the top drink"', False),
        ("by.idxmax()", 'f"The best drink is {by.idxmax()}."', True),
        ('f"{by.idxmax()} is top of {len(by)}"', 'f"{by.idxmin()} is top of {len(by)}"', False),
        (
            'f"{by.idxmax()} did better than {by.idxmin()}"',
            'f"{by.idxmin()} did better than {by.idxmax()}"',
            False,
        ),
    ],
)
def test_answers_agree_by_what_they_say_and_not_by_their_form(judge, first, second, agree):
    start = 'by = df.groupby("coffee_name").money.sum()\n'
    outcomes = [judge(block(f"{start}final_answer({value})")) for value in (first, second)]
    assert [outcome.status for outcome in outcomes] == ["answered"] * 2
    state = SimpleNamespace(ledger=Ledger(read_tables(FILES[:1], {}, ReadOptions())))
    branch, context = SimpleNamespace(fork=lambda: state), SimpleNamespace(question="What?")
    attempts = [Attempt(outcome, branch, context) for outcome in outcomes]
    assert len(group_by_agreement(attempts)) == (1 if agree else 2)


def test_numbers_that_differ_do_not_agree_through_a_rounded_one():
    def attempt(value):
        return SimpleNamespace(
            status="answered", warnings=[], outcome=Outcome("answered", "", value)
        )

    assert [*map(len, group_by_agreement([*map(attempt, (412, 412.3, 411.8))]))] == [2, 1]


def test_a_replay_gets_the_tools_reply_of_the_branch_that_won(model, ask, any_sandbox):
    rates = iter([2.5, 3.5])

    def rate() -> float:
        """Today's."""
        return next(rates)

    async def second(run):
        for _ in range(2):
            async with run.fork("analyst") as fork:
                attempt = await fork.step()
        return attempt

    model.says(block('final_answer(df["paid"].sum() * rate())'))
    assert ask(strategy=second, tools=[rate], verify=True).verified


@pytest.mark.parametrize(("seed", "is_told"), [("", True), (", random_state=0", False)])
def test_the_user_is_told_when_a_fork_has_drawn_a_sample_anew(model, ask, seed, is_told):
    async def forking(run):
        await run.step()
        return await run.fork("analyst").step()

    model.says(block(f"df = df.sample(2{seed})"), TOTAL)
    assert any("are now others" in warning for warning in ask(strategy=forking).warnings) is is_told


def test_a_models_failure_ends_all_attempts_and_leaves_no_sandbox(model, ask):
    before = len(psutil.Process().children(recursive=True))
    model.says(TOTAL, refusal(401, "Bad key."))
    with pytest.raises(codeact.ModelError):
        ask(strategy="vote")
    assert len(psutil.Process().children(recursive=True)) <= before


def test_after_a_refusal_no_other_branch_asks_the_user(cast):
    asked = []
    answer = cast("vote", {"analyst": TOTAL}, confirm=asked.append)
    assert (answer.status, len(asked), answer.cells) == ("limit", 1, [])


def test_lats_keeps_siblings_apart_and_returns_to_an_earlier_branch(cast):
    def analyst(request):
        text = text_of(request)
        if "shiny =" in text:  # the branch that looked best cannot see its sibling's variable
            return block("final_answer(plain)")
        return block("final_answer(plain)") if "plain =" in text else first.pop()

    first = [block('shiny = df["paid"].max()'), block('plain = df["paid"].sum()')]
    replies = {"analyst": analyst, "judge": judge(shiny=10, plain=6)}
    answer = cast(codeact.Strategy("lats", width=2), replies, save="run.jsonl")
    assert (answer.status, answer.value, answer.warnings) == ("answered", 13.25, [])
    failed = ["NameError" in (cell.error or "") for cell in answer.cells]
    assert failed == [False, False, True, True, False, False]
    assert answer.code == 'plain = df["paid"].sum()\n\nfinal_answer(plain)'
    nodes = [e for e in events_in(Path("run.jsonl"), "Opened") if e["kind"] == "node"]
    parents = [tuple(node["after"]) for node in nodes]
    assert parents[:2] == [(), ()] and parents[2] == parents[3] != parents[4] == parents[5]


def test_full_marks_from_the_judge_solve_nothing_that_has_not_run(cast):
    strategy = codeact.Strategy("lats", width=2, rounds=2, score=lambda candidate: 1)
    answer = cast(strategy, {"analyst": "It is 50.5.", "judge": judge(much=10)})
    assert answer.status == "ungrounded" and cast.order == ["analyst"] * 4


def test_the_search_goes_on_while_branches_contradict_each_other(cast):
    most = block('final_answer(df["paid"].max())')
    replies = {"analyst": [MEAN, most, TOTAL], "judge": judge(paid=10)}
    answer = cast(codeact.Strategy("lats", width=2), replies)
    assert answer.value == 13.25 and cast.order.count("analyst") == 4
    assert "Other branches of the search gave" in answer.warnings[0]
    assert "A judge said" in cast.heard("analyst")


def test_the_user_is_told_when_agreement_has_outweighed_the_judge(cast):
    answer = cast(codeact.Strategy("lats", width=2), {"analyst": MEAN, "judge": judge(mean=2)})
    assert answer.warnings == ["The judge gave this answer only 2 of 10. The trace says why."]


def test_the_score_is_the_users_to_replace(cast):
    seen = []

    def score(candidate):
        seen.append(candidate)
        return float("mean" in candidate.code)

    replies = {"analyst": [MEAN, TOTAL, TOTAL], "judge": judge(mean=0, sum=10)}
    assert cast(codeact.Strategy("lats", score=score), replies).value == 3.3125
    signals = {(c.attempt.value, c.judge, c.execution, c.checks, c.agreement) for c in seen}
    assert signals == {(3.3125, 0, 1, 1, 0), (13.25, 1, 1, 1, 0.5)}


def test_a_doubted_answer_scores_less_and_is_sent_back_once(cast):
    empty = block('final_answer(df[df["drink"] == "latte"]["paid"].sum())')
    strategy = codeact.Strategy("lats", width=1, rounds=2)
    answer = cast(strategy, {"analyst": empty, "judge": judge(paid=10)})
    assert answer.value == 0 and any("No branch scored" in w for w in answer.warnings)
    assert any("matches nothing" in warning for warning in answer.warnings)
