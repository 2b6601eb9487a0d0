import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeact.review.grounding import Text, find_figures


def holds(output, claim):
    figures = find_figures(claim)
    assert figures, claim
    return all(map(Text(output).holds, figures))


@pytest.mark.parametrize(
    ("output", "claims"),
    [
        ("1234567.891", "1,234,567.89|$1.2 million|1.23M|1 234 568|1.234.567,89|12,34,568|1.2e6"),
        ("11873.2", "12,000|11.9k|about 12 thousand|over 11,000|nearly 12,000|USD11,873"),
        ("0.24137", "24%|24.1 percent|0.24|.241|24,1 %|roughly 25%"),
        ("24.1%", "0.241|24%"),
        ("-0.125", "fell by 12.5%|−0.13"),
        ("4.4167", "4.41|4.42|4"),
        ("1912", "1.912|1'912|1{,}912"),
        ("[3,14,15]", "14|15"),
        ("42", "forty-two|42nd"),
        ("2024-10-03 15:20:00", "October 2024|3 Oct|Oct 3rd, 2024|03/10/2024|2024|Thursday|3 pm"),
        ("month\n10    512", "October|October 2024"),
        ("14", "2–3 pm|14:00 to 15:00|between 2 and 3 p.m."),
        ("0 days 00:37:12", "37 minutes|0.62 hours"),
        ("AB-1409", "AB-1409|1409"),
        ("合計は1234円", "约1,234元"),
    ],
)
def test_a_figure_may_be_written_in_many_ways(output, claims):
    assert [claim for claim in claims.split("|") if not holds(output, claim)] == []


@pytest.mark.parametrize(
    ("output", "claims"),
    [
        ("11873.2", "11,874|11,873.5|13,000|10,000|1.2 million|118.7|over 12,500"),
        ("1,234.5", "234.5|1"),
        ("63", "100|6.3|630"),
        ("2024", "2025|2020"),
        ("dtype: int64", "64"),
        ("2024-10-03", "November 2024|October 2023|Oct 4|10|Friday"),
        ("09:15", "10 am|9:30|9 pm"),
        ("AB-1409", "AB-1408"),
    ],
)
def test_another_figure_is_not_taken_for_it(output, claims):
    assert [claim for claim in claims.split("|") if holds(output, claim)] == []


@given(st.floats(0.5, 1e12), st.sampled_from([",.0f", ",.2f", ".3f", ".4g", ".1%", ".2e"]))
def test_any_rounding_of_an_output_is_held(number, form):
    if number >= 4 or form != ",.0f":
        assert holds(repr(number), format(number, form))


@given(st.text("0123456789.,-:/ %eEkMTpm\nOct") | st.text())
def test_any_text_holds_its_own_numbers_and_raises_nothing(text):
    for figure in find_figures(text):
        assert text[figure.start : figure.end] == figure.text
        assert Text(text).holds(figure) or not any(map(str.isdigit, figure.text))


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("in 2015-16.", ["2015-16"]),
        ("1999/00 and 2023–24", ["1999/00", "2023–24"]),
        ("2015-19", ["2015", "19"]),
    ],
)
def test_a_school_year_is_one_figure(text, figures):
    assert [figure.text for figure in find_figures(text)] == figures
    assert Text(text).holds(find_figures(text)[0])
    assert not Text("2014-15").holds(find_figures(text)[0])
