import codeact
from codeact.records import read_run


def test_the_fixture_with_spans_and_abandoned_cells_opens_whole(root, sales, any_sandbox):
    fixture = root / "tests/fixtures/run-v1-branches.jsonl"
    (question,) = read_run(fixture).questions
    assert len(question.events) == len(fixture.read_text().splitlines()) - 3
    again = codeact.replay(fixture, sales, sandbox=any_sandbox, progress=False)
    assert (again.value, again.verified, len(again.cells)) == (13.25, True, 2)
    page = codeact.export(fixture, "run.html").read_text()
    assert page.count("(abandoned)</p>") == len(question.finished.abandoned) > 0
