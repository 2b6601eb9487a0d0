import re

from hypothesis import given
from hypothesis import strategies as st

from codeact.render.document import blocks as b
from codeact.render.document.from_markdown import markdown_blocks


def text_in(block):
    match block:
        case b.Paragraph():
            return b.text_of(block.words)
        case b.Items():
            return "\n".join(map(b.text_of, block.items))
        case b.Grid():
            return " ".join([*block.names, *(cell for row in block.rows for cell in row)])
    return block.text


def test_structure_is_kept():
    text = "## Sales\n\nIt is **12**.\n\n- Tea\n  - green\n- Mocha\n\n| a | b |\n|-|-|\n| x | 5% |"
    heading, paragraph, items, table = markdown_blocks(text)
    assert (heading.text, paragraph.words[1]) == ("Sales", b.Words("12", is_bold=True))
    assert text_in(items) == "Tea\n– green\nMocha"
    assert (table.numeric, table.rows) == ([False, True], [["x", "5%"]])


def test_markup_and_figures_stay_as_they_were_written():
    for text in (
        "![a](http://x/y) <b>a</b> &amp;",
        "2*3*4 and a_b_c",
        "2024. A good year",
        "-5",
        "a  1\nb  2",
    ):
        assert [*map(text_in, markdown_blocks(text))] == [text]


@given(
    st.lists(st.sampled_from(["**", "*", "- ", "\n", "\n\n", "# ", "`", " ", "77", "word", "<i>"]))
)
def test_no_word_or_figure_is_lost(pieces):
    text = "".join(pieces).replace("```", "")
    shown = " ".join(map(text_in, markdown_blocks(text)))
    assert re.findall("77|word", shown) == re.findall("77|word", text)
