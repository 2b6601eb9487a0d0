"""Where a graph's boxes, arrows and groups go. Arrows bend only between rows, where no box is."""

import itertools
from dataclasses import dataclass, field

from codeact.core.drawing import lettering
from codeact.core.drawing.graph import Edge, Graph, Node
from codeact.core.drawing.rows import Group, Post, around, levels, untangled
from codeact.core.drawing.spacing import PADDING, Sides, spread

LABEL, SMALL = 13, 11
"""Sizes of type."""
LOOP = 22
TITLE = 24
Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


@dataclass(eq=False)
class Arrow:
    edge: Edge
    heads: set[str]
    """The boxes that it points at: a way there and back is one line, dashed if either is."""
    upper: str
    lower: str
    posts: list[Post] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    """From the top down."""
    label: Box | None = None


@dataclass(frozen=True)
class Layout:
    boxes: dict[Node, Box]
    arrows: list[Arrow]
    loops: list[tuple[Edge, Box]]
    """Arrows from a box to itself, each with that box."""
    groups: dict[Group, Box]
    frame: Box


def lay_out(graph: Graph) -> Layout:
    graph = graph.sound()
    nodes, level = {node.id: node for node in graph.nodes}, levels(graph)
    loops = {edge.source: edge for edge in graph.edges if edge.source == edge.target}
    arrows = _arrows(graph, level)
    # Labels have rows of their own, under the boxes that their arrows leave.
    steps = {2 * n for n in level.values()} | {2 * level[a.upper] + 1 for a in arrows if _label(a)}
    rows = {step: row for row, step in enumerate(sorted(steps))}
    row = {name: rows[2 * n] for name, n in level.items()}
    posts = {
        name: Post(
            {row[name]: _width(nodes[name]) + 2 * _reach(loops.get(name))}, nodes[name].group
        )
        for name in level
    }
    lanes: dict[str, list[Post]] = {name: [] for name in level}
    for arrow in arrows:
        upper, lower = posts[arrow.upper], posts[arrow.lower]
        widths = dict.fromkeys(range(row[arrow.upper] + 1, row[arrow.lower]), 0.0)
        if _label(arrow):
            widths[min(widths)] = _label(arrow)
        shared = max({(), *around(upper.group)} & {(), *around(lower.group)}, key=len)
        lane = [Post(widths, shared)] if widths else []
        lanes[arrow.lower] += lane
        arrow.posts = [upper, *lane, lower]
    hops = [hop for arrow in arrows for hop in itertools.pairwise(arrow.posts)]
    order = untangled([post for name in level for post in (*lanes[name], posts[name])], hops)
    sides = spread(order, hops, lambda group: lettering.width(title(group), SMALL))

    heights = [16.0] * len(rows)
    for name, node in nodes.items():
        heights[row[name]] = max(heights[row[name]], _height(node))
    slants = [0.0] * len(rows)
    for upper, lower in hops:
        at = max(upper.widths)
        slants[at] = max(slants[at], abs(upper.x - lower.x))
    bands, groups = _bands(heights, slants, sides)
    boxes = {
        name: _box(post.x, bands[row[name]].middle, _width(nodes[name]), _height(nodes[name]))
        for name, post in posts.items()
    }
    _route(arrows, boxes, bands)
    edges = [(p.x - w / 2, p.x + w / 2) for p in order for w in p.widths.values()]
    edges += [(box.left, box.right) for box in groups.values()]
    xs = [x for pair in edges for x in pair] or [0]
    return Layout(
        {nodes[name]: box for name, box in boxes.items()},
        arrows,
        [(edge, boxes[name]) for name, edge in loops.items()],
        groups,
        Box(min(xs) - 4, -4, max(xs) + 4, (bands[-1].bottom if bands else 0) + 4),
    )


def title(group: Group) -> str:
    return lettering.one_line(group[-1])


@dataclass(frozen=True)
class _Band:
    """A row, with room for the groups that begin or end in it."""

    top: float
    middle: float
    bottom: float


def _arrows(graph: Graph, level: dict[str, int]) -> list[Arrow]:
    arrows: dict[tuple[str, str, str], Arrow] = {}
    for edge in graph.edges:
        if edge.source != edge.target:
            upper, lower = sorted((edge.source, edge.target), key=level.__getitem__)
            arrow = arrows.setdefault((upper, lower, edge.label), Arrow(edge, set(), upper, lower))
            arrow.heads.add(edge.target)
            arrow.edge = edge if edge.is_chosen else arrow.edge
    return list(arrows.values())


def _bands(
    heights: list[float], slants: list[float], sides: Sides
) -> tuple[list[_Band], dict[Group, Box]]:
    def depths(end: int) -> dict[Group, int]:
        """How many groups, of each and those inside it, share its first row, or its last."""
        ends = {group: [*left.widths][end] for group, (left, _) in sides.items()}
        found = dict.fromkeys(sides, 1)
        for inner in sides:
            for outer in around(inner):
                if ends[outer] == ends[inner]:
                    found[outer] = max(found[outer], len(inner) - len(outer) + 1)
        return found

    over, under = depths(0), depths(-1)
    bands: list[_Band] = []
    y = 0.0
    for row, height in enumerate(heights):
        titles = max((over[g] for g in sides if min(sides[g][0].widths) == row), default=0)
        feet = max((under[g] for g in sides if max(sides[g][0].widths) == row), default=0)
        middle = y + titles * TITLE + height / 2
        bands.append(_Band(y, middle, middle + height / 2 + feet * PADDING))
        is_by_label = min(heights[row : row + 2]) < 20
        y = bands[-1].bottom + min(90, (16 if is_by_label else 30) + slants[row] / 5)
    groups = {}
    for group, (left, right) in sides.items():
        first, last = min(left.widths), max(left.widths)
        top = bands[first].middle - heights[first] / 2 - over[group] * TITLE
        bottom = bands[last].middle + heights[last] / 2 + under[group] * PADDING
        groups[group] = Box(left.x, top, right.x, bottom)
    return bands, groups


def _route(arrows: list[Arrow], boxes: dict[str, Box], bands: list[_Band]) -> None:
    starts = _ports({arrow: (arrow.upper, arrow.posts[1].x) for arrow in arrows}, boxes)
    froms = {a: a.posts[1].x if len(a.posts) > 2 else starts[a] for a in arrows}
    stops = _ports({arrow: (arrow.lower, froms[arrow]) for arrow in arrows}, boxes)
    for arrow in arrows:
        upper, *lanes, lower = arrow.posts
        start, stop = starts[arrow], stops[arrow]
        arrow.points = [
            (start, boxes[arrow.upper].bottom),
            (start, bands[max(upper.widths)].bottom),
        ]
        for lane in lanes:
            first, last = bands[min(lane.widths)], bands[max(lane.widths)]
            arrow.points += [(lane.x, first.top), (lane.x, last.bottom)]
            if _label(arrow):
                arrow.label = _box(lane.x, first.middle, _label(arrow), 16)
        arrow.points += [(stop, bands[min(lower.widths)].top), (stop, boxes[arrow.lower].top)]


def _ports(ends: dict[Arrow, tuple[str, float]], boxes: dict[str, Box]) -> dict[Arrow, float]:
    """Arrows share a side of a box in the order of where they go, and go straight if they can."""
    found: dict[Arrow, float] = {}
    for name, some in itertools.groupby(sorted(ends, key=ends.__getitem__), lambda a: ends[a][0]):
        box, sharing = boxes[name], list(some)
        middle, reach = box.middle[0], 0.3 * (box.right - box.left)
        step = min(16, 2 * reach / max(1, len(sharing) - 1))
        xs = [middle + step * (at - (len(sharing) - 1) / 2) for at in range(len(sharing))]
        xs = [middle - reach - step, *xs, middle + reach + step]
        for at, arrow in enumerate(sharing, 1):
            goal, low, high = ends[arrow][1], xs[at - 1] + step * 0.7, xs[at + 1] - step * 0.7
            if low <= goal <= high and abs(goal - middle) <= reach:
                xs[at] = goal
            found[arrow] = xs[at]
    return found


def _box(x: float, y: float, width: float, height: float) -> Box:
    return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _width(node: Node) -> float:
    lines = (node.label, LABEL), (node.detail, SMALL)
    return max(72, 24 + max(lettering.width(lettering.one_line(t), size) for t, size in lines))


def _height(node: Node) -> float:
    return 46 if node.detail.strip() else 32


def _label(arrow: Arrow) -> float:
    return lettering.width(lettering.one_line(arrow.edge.label), SMALL)


def _reach(loop: Edge | None) -> float:
    return LOOP + 4 + lettering.width(lettering.one_line(loop.label), SMALL) if loop else 0
