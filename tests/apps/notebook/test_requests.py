"""What people type after %ask."""

import pandas as pd
import pytest

from codeact import InputError
from codeact.apps.notebook import AskMagics
from codeact.apps.notebook.request import read_request

QUESTIONS = [
    "Which drink sold most?",
    "Really??",
    "What's the drink's share of \"card\" sales?",
    'Is it 12" or 14?',
    "How many paid over $3 or $limit, in {braces} and {0}?",
    "What share (in %) is tea (roughly)?",
    "Count the rows # with a card!",
    "sales by drink",
    "Sales: are they rising?",
    "Is 3.5 the most, e.g. for tea?",
    "What is in C:\\new\\table?",
    "哪种咖啡卖得最多？",
    "“Latte” or ‘Tea’ — which is dearer?",
    "Is paid == 2 (or more?",
    "What changed -- and why?",
    "Show the best day;",
]


@pytest.fixture
def heard(shell, monkeypatch):
    """The requests, in the place of their answers."""
    requests = []
    session = shell.magics_manager.registry[AskMagics.__name__].session
    monkeypatch.setattr(session, "serve", lambda request, _: requests.append(request) or "answer")
    return requests


@pytest.fixture
def names(sales):
    (sales.parent / "my costs.csv").write_text("a\n1\n")
    frame = pd.DataFrame({"a": [1]})
    return {
        "sales": frame,
        "costs": frame.copy(),
        "path": sales,
        "limit": 3,
        "asked": "Why $limit?",
    }


@pytest.mark.parametrize(
    "form", ["%ask {}", "x = %ask {}", "if True:\n    x = %ask {}\ny = 1", "%%ask\n{}"]
)
def test_a_question_arrives_as_it_was_typed(run, shell, heard, form):
    shell.user_ns["limit"] = 3
    for question in QUESTIONS:
        run(form.format(question))
    assert [(one.question, one.sources) for one in heard] == [(one, []) for one in QUESTIONS]
    assert shell.user_ns.get("x") == ("answer" if "x =" in form else None)


def test_an_apostrophe_does_not_swallow_the_next_lines(run, shell, heard):
    run("a = %ask What's best?\nb = %ask Who's there (today?\nc = %ask And then?\nd = 1")
    assert [one.question for one in heard] == ["What's best?", "Who's there (today?", "And then?"]
    assert [shell.user_ns[name] for name in "abcd"] == ["answer"] * 3 + [1]


def test_other_code_is_left_alone(run, heard, capsys):
    assert run('text = """\n%ask Why?\n"""\nask = 4\n(text, 7 %ask )') == ("\n%ask Why?\n", 3)
    run("%ask?")
    page = capsys.readouterr().out
    assert [flag for flag in ("--export", "--no-private", "--sheet") if flag not in page] == []
    assert not heard


def test_questions_work_in_the_cell_that_loads_the_extension(run, shell, model, capsys):
    model.says("<execute_python>cannot_answer('No such column.')</execute_python>")
    run("%unload_ext codeact")
    last = run("%load_ext codeact\nx = %ask Who's best?\n%ask And worst (in all)?")
    assert [model.heard(0), model.heard(1)[-19:]] == ["Who's best?", "And worst (in all)?"]
    assert shell.user_ns["x"].status == last.status == "unanswerable"
    assert "run_line_magic" not in vars(shell)


@pytest.mark.parametrize(
    ("line", "tables", "question", "options"),
    [
        ("sales costs: Margin?", ["sales", "costs"], "Margin?", {}),
        ("sales, costs : Margin?", ["sales", "costs"], "Margin?", {}),
        ("sales.csv How many?", ["sales.csv"], "How many?", {}),
        ("sales.csv sales by month", ["sales.csv"], "sales by month", {}),
        ("'my costs.csv': How many?", ["my costs.csv"], "How many?", {}),
        ('"How many rows" sales.csv costs', ["sales.csv", "costs"], "How many rows", {}),
        ("How many? costs", ["costs"], "How many?", {}),
        ("Sum the costs", [], "Sum the costs", {}),
        ("How many rows are in sales.csv?", [], "How many rows are in sales.csv?", {}),
        ("--max-steps $limit --private Why?", [], "Why?", {"max_steps": 3, "private": True}),
        ("Why? --role critic=big", [], "Why?", {"roles": {"critic": "big"}}),
        ("by month: Why?", [], "by month: Why?", {}),
        ("costs:Why?", ["costs"], "Why?", {}),
        ("sales.csv costs: Why?", ["sales.csv", "costs"], "Why?", {}),
        ("sales.a by day: is it flat?", [], "sales.a by day: is it flat?", {}),
        ("costs: $asked", ["costs"], "Why $limit?", {}),
        ("costs", ["costs"], "", {}),
    ],
)
def test_tables_and_options_stand_around_the_question(names, line, tables, question, options):
    request = read_request(line, None, names)
    assert [source.name for source in request.sources] == tables
    assert (request.question, request.options) == (question, options)


@pytest.mark.parametrize("word", ["path", "$path", "{path}"])
def test_a_variable_can_hold_the_path(names, sales, word):
    (source,) = read_request(f"{word} --type card=text", "Why?", names).sources
    assert (source.place, source.reading) == (sales, {"types": {"card": "text"}})


@pytest.mark.parametrize(
    ("line", "cell", "message"),
    [
        ("--modle big Why?", None, "No such option '--modle'.* '--model'"),
        ("--max-steps many Why?", None, "not a valid integer"),
        ("--save --private Why?", None, "--save needs a value before --private"),
        ("gone.csv: Why?", None, "gone.csv"),
        ("sale: Why?", None, "no DataFrame or file named 'sale'. Is it"),
        ("sales cots: Why?", None, "no DataFrame or file named 'cots'. Is it"),
        ("orders: Why?", None, "no DataFrame or file named 'orders'. If it is part"),
        ("sales[sales.a > 3]: Why?", None, r"First run: part = sales\[sales.a > 3\]$"),
        ("sales.iloc[2:5]: Why?", None, "by name"),
        ("$limit", None, "no text named 'limit'"),
        ("sale", "Why?", "no DataFrame or file named 'sale'. Is it"),
        ("limit", "Why?", "limit is of the type int"),
        ("sales", " ", "The question is empty"),
        ("--sheet 2 Why?", None, "goes with its file"),
    ],
)
def test_a_mistake_is_named(names, line, cell, message):
    with pytest.raises(InputError, match=message):
        read_request(line, cell, names)
