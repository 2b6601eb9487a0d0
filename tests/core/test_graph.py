import re

from hypothesis import given
from hypothesis import strategies as st

from codeact.core.graph import Edge, Graph, Node, mermaid, short_label

MARKUP = ['"', "<b>", "`", "%%{init}%%", "$$x$$", "#35;", "]", "|", "\nend", "**", "&", "\uffff"]
TEXTS = st.lists(st.sampled_from(MARKUP) | st.text(max_size=4), max_size=4).map("".join)


def test_a_flowchart_has_groups_and_dashes():
    nodes = Node("q", "question", tone="end"), Node("end", "lead", "cell 1", group=("team",))
    edges = Edge("q", "end"), Edge("end", "q", "again", is_chosen=True), Edge("q", "nowhere")
    assert mermaid(Graph(nodes, edges)).splitlines() == [
        "flowchart TD",
        '    n1(["question"])',
        '    subgraph g1 ["team"]',
        '        n2["lead<br/>cell 1"]',
        "    end",
        "    n1 --> n2",
        '    n2 -.->|"again"| n1',
    ]


@given(TEXTS.filter(str.strip))
def test_any_text_stays_text(text):
    nodes = Node(text, text, group=(text,)), Node(text + "2", text)
    graph = Graph(nodes, (Edge(text, text + "2", text),))
    chart = mermaid(graph)
    quoted = re.findall(r'"(.*?)"', chart)
    assert len(chart.splitlines()) == 6 and len(quoted) == 4
    for label in quoted:
        assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == short_label(text)
        assert not re.search(r"[<>`%$*&|#:\]]", re.sub(r"#\d+;", "", label))
