import pytest
from lessons import lesson_for

FERNS = 'df[df["species"] == "Fern"]'


@pytest.mark.parametrize(
    ("question", "code", "value", "said"),
    [
        ("Total fee for ferns?", 'df["Fee (EUR)"].sum()', 1, 'leaves out "ferns"'),
        ("Total fee in 2024?", 'df["Fee (EUR)"].sum()', 1, 'leaves out "2024"'),
        ("Total fee?", f'{FERNS}["Fee (EUR)"].sum()', 1, 'filters by "Fern"'),
        ("Average fee?", 'df["Fee (EUR)"].sum()', 1, "asks for an average"),
        ("Average fee?", 'df["height_m"].mean()', 1, 'does not use "Fee (EUR)"'),
        ("What is the lowest fee?", 'df["Fee (EUR)"].max()', 1, "asks for the lowest"),
        ("Is any fee above 9?", 'df["Fee (EUR)"] > 9', [True], "a yes or a no"),
        ("How many ferns?", FERNS, [{}], "one number"),
        ("Which yard has the most jobs?", 'df["Yard"].value_counts().max()', 3, 'value of "Yard"'),
    ],
)
def test_code_that_answers_another_question_has_a_slip(question, code, value, said):
    (slip,) = lesson_for(question).slips(code, value)
    assert said in slip


@pytest.mark.parametrize(
    "code",
    [
        f'{FERNS}["Fee (EUR)"].mean()',
        'df.loc[df.species == "Fern", "Fee (EUR)"].mean()',
        """df.query("species == 'Fern'")["Fee (EUR)"].mean()""",
        'df.groupby("species")["Fee (EUR)"].mean()["Fern"]',
    ],
)
def test_right_code_has_none_however_it_is_written(code):
    lesson = lesson_for("What is the average fee for ferns?")
    assert not lesson.slips(code, 10.0) and not lesson.guesses(code)


@pytest.mark.parametrize(
    ("question", "code", "said"),
    [
        ("Average girth?", 'df["height_m"].mean()', 'like "girth"; the code takes "height_m"'),
        ("Total fee for Elm?", 'df["Fee (EUR)"].sum()', 'no use of "Elm"'),
        ("Wie viel kostet eine Eiche?", 'df["height_m"].sum()', 'does not name "height_m"'),
        ("Smooth each fee by decaying earlier fee weights", 'df["Fee (EUR)"].sum()', "is unlike"),
    ],
)
def test_a_guess_is_told(question, code, said):
    assert said in lesson_for(question).guesses(code)[0]


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        ('final_answer(df["yard"].nunique())', 'final_answer(df["Yard"].nunique())'),
        (
            "final_answer(df.groupby('Height M').size())",
            'final_answer(df.groupby("height_m").size())',
        ),
        ('final_answer(df["fee"].sum())', 'final_answer(df["Fee (EUR)"].sum())'),
        (
            'é = df["Species"] == "red rose"\né.sum()',
            'é = df["species"] == "Red Rose"\nfinal_answer(é.sum())',
        ),
        ("total = len(df)", "total = len(df)\nfinal_answer(total)"),
        ("print(len(df))", "final_answer(len(df))"),
        ("final_answer = len(df)", "final_answer(len(df))"),
        ("final_answer(len(df)", "final_answer(len(df))"),
    ],
)
def test_a_near_miss_is_mended(written, mended):
    code, done = lesson_for("Total fee?").repair(written)
    assert code == mended and done


@pytest.mark.parametrize(
    "code",
    [
        "print(df.head())",
        "print(len(df))\nprint(df.shape)",
        'df["yard"] = 1\nfinal_answer(df["yard"].sum())',
        'final_answer(df.agg(fee=("height_m", "sum"))["fee"])',
        'final_answer("yard")',
        'final_answer(df["girth"].sum())',
        'final_answer((df["species"] == "Elm").sum())',
        'df.to_csv("out/all.csv")',
        "for (",
        'df["species"] = df["species"].str.lower()\nfinal_answer(df["species"] == "oak")',
        'df.columns = df.columns.str.lower()\nfinal_answer(df["yard"])',
        """final_answer(f"In all: {df['yard'].size}")""",
        "df.dropna(inplace=True)",
        "print(df.shape)",
        'x = 1\rfinal_answer(df["yard"])',
    ],
)
def test_other_code_is_left_as_it_is(code):
    assert lesson_for("Total fee?").repair(code) == (code, [])
