import itertools
import re
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from codeact.core.drawing import Edge, Graph, Node, mermaid, svg
from codeact.core.drawing.layout import Box, lay_out
from codeact.core.drawing.lettering import one_line

GROUPS = [(), (), ("data",), ("data", "checks"), ("a team with a long name",)]
NAMES = st.sampled_from("abcdefghi")
NODES = st.builds(
    Node,
    NAMES,
    st.sampled_from(["a", "chart maker"]),
    st.sampled_from(["", "score 1"]),
    group=st.sampled_from(GROUPS),
)
EDGES = st.builds(Edge, NAMES, NAMES, st.sampled_from(["", "", "not approved"]), st.booleans())
GRAPHS = st.builds(
    Graph, st.lists(NODES, max_size=14).map(tuple), st.lists(EDGES, max_size=16).map(tuple)
)
MARKUP = ['"', "<b>", "`", "%%{init}%%", "$$x$$", "#35;", "]", "|", "\nend", "**", "&", "\uffff"]
TEXTS = st.lists(st.sampled_from(MARKUP) | st.text(max_size=4), max_size=4).map("".join)


def overlap(a, b):
    across = min(a.right, b.right) - max(a.left, b.left)
    return across > 0.01 and min(a.bottom, b.bottom) - max(a.top, b.top) > 0.01


def holds(outer, inner):
    is_across = outer.left <= inner.left and inner.right <= outer.right
    return is_across and outer.top <= inner.top and inner.bottom <= outer.bottom


def linked(*pairs):
    names = dict.fromkeys("".join(pairs))
    return Graph(tuple(Node(name, name) for name in names), tuple(Edge(*pair) for pair in pairs))


@settings(max_examples=150)
@given(GRAPHS)
def test_nothing_covers_anything_else(graph):
    layout = lay_out(graph)
    solid = [*layout.boxes.values(), *(arrow.label for arrow in layout.arrows if arrow.label)]
    assert not any(overlap(a, b) for a, b in itertools.combinations(solid, 2))
    assert all(holds(layout.frame, box) for box in (*solid, *layout.groups.values()))
    for arrow in layout.arrows:
        for (x, top), (other, bottom) in itertools.pairwise(arrow.points):
            stretch = Box(min(x, other) - 1, top, max(x, other) + 1, bottom)
            assert not any(overlap(stretch, box) for box in solid if box is not arrow.label)
    for group, frame in layout.groups.items():
        for node, box in layout.boxes.items():
            is_member = node.group[: len(group)] == group
            assert holds(frame, box) if is_member else not overlap(frame, box)
    if graph.nodes:
        assert all(layout.boxes[graph.nodes[0]].top < box.bottom for box in layout.boxes.values())


def test_a_tree_keeps_its_order_with_each_parent_over_its_children():
    boxes = lay_out(linked("ab", "ac", "ad", "ce", "cf")).boxes
    x = {node.id: box.middle[0] for node, box in boxes.items()}
    assert x["b"] < x["c"] < x["d"] and x["e"] < x["f"]
    assert abs(x["c"] - (x["e"] + x["f"]) / 2) < 1 and abs(x["a"] - x["c"]) < 1


def test_a_way_there_and_back_is_one_line_with_two_heads():
    (arrow,) = lay_out(linked("ab", "ba")).arrows
    assert arrow.heads == {"a", "b"}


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
    picture = ElementTree.fromstring(svg(graph))
    tags = {element.tag.partition("}")[2] for element in picture.iter()}
    assert tags <= {"svg", "desc", "g", "rect", "path", "text", "tspan"}
    shown = ["".join(element.itertext()) for element in picture.findall(".//{*}text")]
    assert shown == [one_line(text)] * 4
    chart = mermaid(graph)
    quoted = re.findall(r'"(.*?)"', chart)
    assert len(chart.splitlines()) == 6 and len(quoted) == 4
    for label in quoted:
        assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == one_line(text)
        assert not re.search(r"[<>`%$*&|#:\]]", re.sub(r"#\d+;", "", label))
