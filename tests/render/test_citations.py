from codeact.core.events import Citation, Finished
from codeact.render import captions

TABLE = [Citation(str(number), "cell", 2, 1) for number in range(10, 40)]


def cited(citations, number):
    return captions.cited(Finished("answered", "", citations=citations), number)


def test_a_table_is_not_repeated_but_all_that_is_from_elsewhere_is_named():
    assert cited(TABLE, 1) == ["From cell 2: every figure"]
    others = [Citation("card", "question"), Citation("2024", "question"), Citation("Tea", None)]
    assert cited([*TABLE, *others], 1) == [
        "From the question: 2024",
        "Unsupported: Tea",
        "From cell 2: every other figure",
    ]


def test_no_cell_is_credited_with_figures_that_were_cut_from_another_list():
    unsupported = [Citation(str(number), None) for number in range(50, 70)]
    assert "every" not in str(cited([*TABLE, *unsupported], 1))
    assert "every" not in str(cited(unsupported, 1))
