"""False sentences that are made of true figures, and true ones that no output spells out."""

import pytest
from grounding import HERE, Player, judge_sentences, run_scenarios
from scripted import block

from codeact.core.threads import blocking

COUNTS = block("print(df.coffee_name.value_counts())")
TEST = block(
    "from scipy import stats\n"
    "print(stats.ttest_ind(*(rows.money for _, rows in df.groupby('cash_type'))))"
)


@pytest.mark.parametrize(
    ("name", "caught", "doubted"), [("tuning", 0.96, 0.005), ("practice", 0.9, 0.025)]
)
def test_the_labelled_sentences(name, caught, doubted, ready):
    judged = judge_sentences(blocking(run_scenarios(HERE / "sentences" / name, None)))
    flagged = {True: [], False: []}
    for one in judged:
        flagged[one.sentence["label"]].append(bool(one.problem))
    # The check was tuned on these sets, so this only guards against a step back.
    assert sum(flagged[False]) >= caught * len(flagged[False]) > 0
    assert sum(flagged[True]) <= doubted * len(flagged[True])


def test_the_objection_says_what_the_output_has_and_only_the_false_figure_is_marked(judge):
    outcome = judge(COUNTS, "Latte sold 885 cups. Americano sold 686.")
    assert outcome.text == "Latte sold 885 cups. Americano sold 686 [unsupported]."
    assert "Cappuccino, count: 686" in outcome.verdict.problem
    cited = {c.figure: (c.source, c.labels) for c in outcome.verdict.citations}
    assert (cited["885"], cited["686"]) == (("cell", ("Latte", "count")), (None, ()))


def test_a_worked_out_figure_cites_its_operands_even_if_they_are_not_quoted(judge):
    outcome = judge(COUNTS, "Latte sold 199 more cups than Cappuccino.")
    cited = {c.figure: c for c in outcome.verdict.citations}
    assert (outcome.status, cited["199"].source) == ("answered", "arithmetic")
    assert [cited[operand].source for operand in cited["199"].operands] == ["cell", "cell"]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("Just 199 cups separate Latte from Cappuccino.", "answered"),
        ("Just 217 cups separate Latte from Cappuccino.", "ungrounded"),
        (block("final_answer(199)"), "ungrounded"),
        ("Latte had 885 refunds.", "ungrounded"),
    ],
)
def test_a_gap_is_worked_out_only_in_words_and_on_the_topic(judge, reply, status):
    assert judge(COUNTS, reply).status == status


def test_nothing_is_worked_out_from_a_number_that_was_only_typed(judge):
    typed = block("print('Latte:', (df.coffee_name == 'Latte').sum())\nprint('Mocha:', 700)")
    assert judge(typed, "Latte sold 185 more cups than Mocha.").status == "ungrounded"


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("df.coffee_name.value_counts(), note='Latte is the most popular.'", "answered"),
        ("df.coffee_name.value_counts(), note='Mocha is the most popular.'", "ungrounded"),
        ("len(df), note='Americano sold 686 cups.'", "ungrounded"),
        ("'Mocha outsold Latte.'", "ungrounded"),
        ("f'It rose from {len(df)} to {len(df) // 2}.'", "ungrounded"),
        ("f'It fell from {len(df)} to {len(df) // 2}.'", "answered"),
    ],
)
def test_notes_and_typed_words_are_checked_as_prose_is(judge, ending, status):
    assert judge(COUNTS, block(f"final_answer({ending})")).status == status


@pytest.mark.parametrize(
    ("cell", "question", "right", "wrong"),
    [
        (COUNTS, "Does Latte sell more than Mocha?", "True", "False"),
        (COUNTS, "Is Mocha the most popular drink?", "'No'", "'Yes'"),
        (TEST, "Is the difference significant?", "'no'", "'yes'"),
    ],
)
def test_a_typed_yes_or_no_must_follow_from_the_output(judge, cell, question, right, wrong):
    statuses = [judge(cell, block(f"final_answer({a})"), question=question) for a in (right, wrong)]
    assert [outcome.status for outcome in statuses] == ["answered", "ungrounded"]


RIDES = """RIDERSHIP (000'S),,,,,
,,,,,
year,country,trips,late,rating,margin
2013,Canada,432160,7,1,0.5
2014,Canada,372430,9,2,-273.6
2015,Canada,500219,8,5,3.25
2016,Canada,538079,4,5,1.5
2017,Canada,533216,6,5,8.5
"""
YEARLY = block("print(df.set_index('year').trips)")
PEAK = "Trips fell to 372.4 million in 2014, then climbed to a peak of {} million in {}."


def test_what_the_sheet_itself_says_needs_no_output(tmp_path, ready):
    (tmp_path / "rides.csv").write_text(RIDES)
    span = block("print(df.trips.iloc[-1] - df.trips.iloc[0])")
    rated = block("print(df.rating.value_counts())")
    effect = block("print(df.tail(4).margin.agg(['min']).rename({'min': 'effect of one sd'}))")
    named = "final_answer(f'Canada made {df[df.country.notna()].trips.sum()} trips.')"
    cases = [
        ("answered", span, "From 2013 to 2017, trips rose by 101,056."),
        ("ungrounded", span, "From 2003 to 2017, trips rose by 101,056."),
        ("answered", YEARLY, PEAK.format(538.1, 2016)),
        ("ungrounded", YEARLY, PEAK.format(533.2, 2017)),
        ("ungrounded", YEARLY, "There were 538.1 billion trips in 2016."),
        ("ungrounded", YEARLY, "Trips fell between 2014 and 2015."),
        ("answered", block(named)),
        ("answered", rated, "There were 3 years that were rated 5."),
        ("ungrounded", rated, "There were 3 years that were rated 2."),
        ("answered", effect, "The same step goes with a margin about 274 lower."),
    ]

    async def play():
        player = Player(None, [tmp_path / "rides.csv"])
        try:
            return [(await player.play("What?", replies)).status for _, *replies in cases]
        finally:
            await player.close()

    assert blocking(play()) == [status for status, *_ in cases]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("Cappuccino sold 686 and more than made up for Latte.", "answered"),
        ("Cappuccino sold more than Latte.", "ungrounded"),
        ("Latte sold 885. At this pace, it would pass 1,200 by 2031.", "answered"),
        ("Latte sold 885. It passed 1,200 in 2031.", "ungrounded"),
        ("Latte wird am meisten verkauft.", "answered"),
        ("Cappuccino wird am meisten verkauft.", "ungrounded"),
        ("Latte vende más que Cappuccino.", "answered"),
        ("Cappuccino vende más que Latte.", "ungrounded"),
        ("Latte leads Cappuccino (p = 199).", "ungrounded"),
    ],
)
def test_idioms_projections_and_other_languages(judge, reply, status):
    assert judge(COUNTS, reply).status == status
