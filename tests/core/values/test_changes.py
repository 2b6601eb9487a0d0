import pytest

from codeact.core.values.changes import changes_between
from codeact.core.values.wire import Mapping


def mapping(**items):
    return Mapping(kind="mapping", items=[*items.items()])


@pytest.mark.parametrize(
    ("before", "now", "said"),
    [
        (80, 100.5, ["80 → 100.50 (+25.6%)"]),
        ("Tea", "Cake", ["Tea → Cake"]),
        (0.1 + 0.2, 0.3, []),
        (
            mapping(a=1, b=2, c=0),
            mapping(b=1, a=1, d=4),
            ["b: 2 → 1 (-50.0%)", "d: 4, new", "c: 0, gone"],
        ),
        (
            [mapping(item="a", n=1, paid=2), mapping(item="b", n=1, paid=2)],
            [mapping(item="b", n=1, paid=3), mapping(item="a", n=1, paid=2)],
            ["b · paid: 2 → 3 (+50.0%)"],
        ),
        (None, 3, []),
    ],
)
def test_figures_are_paired_by_their_labels(before, now, said):
    assert [str(one) for one in changes_between(before, now) if one.is_changed] == said
