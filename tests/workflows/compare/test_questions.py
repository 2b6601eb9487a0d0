import json

import pytest
from scripted import block, refusal

from codeact.core.errors import InputError
from codeact.workflows.compare.questions import one_question, read_questions


@pytest.fixture
def questions(tmp_path, sales):
    def write(*lines):
        path = tmp_path / "questions.jsonl"
        usual = {"files": ["sales.csv"], "question": "How much?", "answer": 13.25}
        path.write_text("".join(json.dumps(usual | line) + "\n" for line in lines))
        return path

    return write


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ({"answer": {}}, "names nothing"),
        ({"answer": " "}, "the answer is empty"),
        ({"answer": "many", "match": "number"}, "is no number"),
        ({"answer": "maybe", "match": "boolean"}, "none of yes, no"),
        ({"answer": "\ud800"}, "surrogates"),
        ({"files": ["~no-such-user/sales.csv"]}, "is not there"),
        ({"files": ["a" * 300]}, "too long"),
    ],
)
def test_a_question_that_cannot_be_scored_is_refused(questions, line, said):
    with pytest.raises(InputError, match=f"Line 1 .*{said}"):
        read_questions(questions(line))


def test_a_null_id_is_the_lines_number(questions):
    assert [q.id for q in read_questions(questions({"id": 0}, {"id": None}))] == ["0", "2"]


@pytest.mark.parametrize("answer", ["", "1e999", "{}"])
def test_one_questions_answer_is_checked_too(sales, answer):
    with pytest.raises(InputError, match="cannot be scored"):
        one_question("How much?", [str(sales)], answer)


def test_trials_that_are_always_refused_do_not_bar_the_rest(model, cli, ready, questions):
    def reply(request):
        is_refused = "refused" in request["messages"][1]["content"]
        return refusal(400, "Not allowed.") if is_refused else block("final_answer(df.paid.sum())")

    model.says(reply)
    path = questions(*({"question": text} for text in ["refused"] * 3 + ["How much?"]))
    arguments = ("compare", path, "--plan-format", "code", "--concurrency", 1, "--json")
    starts = [json.loads(cli(*arguments).stdout)["results"][0]["right"] for _ in range(2)]
    assert starts == [0, 1]
