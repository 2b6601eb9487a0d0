import numpy as np
from hypothesis import given, seed
from hypothesis import strategies as st

from codeact.core.table.lines import Lines


@seed(1)
@given(st.lists(st.integers(1, 3), max_size=30), st.sampled_from([np.uint32, np.int64]))
def test_lines_come_back_as_they_were_given(gaps, kind):
    numbers = np.cumsum(gaps).astype(kind)
    lines = Lines.of(numbers)
    assert (len(lines), lines.all().tolist()) == (len(gaps), numbers.tolist())
    assert Lines.joined([lines, lines]).all().tolist() == numbers.tolist() * 2


def test_a_regular_file_takes_one_run():
    assert Lines.of(np.arange(2, 1002)).runs == ((2, 1, 1000),)
