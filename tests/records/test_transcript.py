from codeact.core.events import (
    Called,
    Cell,
    Closed,
    Drew,
    Finished,
    Noted,
    Opened,
    Planned,
    Prompted,
    Proposed,
    Replied,
    ToolCall,
    Usage,
)
from codeact.records.transcript import MAX_DEPTH, Transcript
from codeact.render.outline import outline


def test_cells_and_costs_go_to_their_spans_although_events_interleave():
    trace = Transcript(
        [
            Opened(1, 0, "team"),
            Opened(2, 1, "analyst"),
            Opened(3, 0, "critic"),
            Replied("", Usage(1, 10, 1), span=1),
            Replied("", Usage(1, 20, 2), span=2),
            Planned("x", "", 1, span=2),
            Replied("", Usage(1, None, None), span=3),
            Cell("x", "", None),
            Closed(2, 1.5),
            Noted(2, "late"),
            Finished("answered", "", abandoned=(1,)),
        ]
    )
    team, critic = trace.root.children
    (analyst,) = team.children
    assert (team.usage, analyst.usage) == (Usage(2, 30, 3), Usage(1, 20, 2))
    assert trace.root.usage == Usage(3, None, None)
    assert [cell.number for cell in analyst.cells] == [1] and analyst.notes == ["late"]
    assert (analyst.seconds, team.seconds) == (1.5, None)
    assert team.is_abandoned and not critic.is_abandoned


def test_a_damaged_structure_is_still_a_tree():
    trace = Transcript(
        [
            Opened(1, 2, "a", "task", after=(1, 2, 99), at=float("nan")),
            Opened(2, 2, "b", "task", after=(1, 1)),
            Opened(1, 2, "again"),
            Opened(0, 1, "root"),
            Closed(1, float("inf")),
            Noted(77, "lost"),
        ]
    )
    a, b = trace.root.children
    assert (a.name, a.after, a.at, a.seconds, b.after) == ("a", (), 0, 0, (a,))
    assert trace.root.notes == ["lost"]


def test_depth_is_bounded_and_no_span_is_lost():
    nested = [Opened(n, n - 1, "role") for n in range(1, 3001)]
    chained = [Opened(n, 0, "node", "node", (n - 1,)) for n in range(1, 3001)]
    for events in (nested, chained):
        lines = outline(Transcript(events).root)
        assert len(lines) == 3000 and max(len(line.lasts) for line in lines) == MAX_DEPTH


def test_a_search_that_was_cut_short_has_kept_no_path():
    events = []
    for n in (1, 2):
        events += [Opened(n, 0, "node", "node"), Planned("x", "", n, n), Cell("x", "", None)]
    assert [line.is_kept for line in outline(Transcript(events).root)] == [False, False]
    chosen = Transcript([*events, Finished("answered", "", abandoned=(1,))])
    assert [line.is_kept for line in outline(chosen.root)] == [False, True]
    words = [Opened(3, 0, "node", "node", (2,)), Noted(3, "Chosen.")]
    chosen = Transcript([*events, *words, Finished("answered", "", abandoned=(1,))])
    assert [line.is_kept for line in outline(chosen.root)] == [False, True, True]


def test_a_cell_holds_all_that_came_of_it_and_a_declined_one_is_no_cell():
    picture, call = Drew("a.png", ""), Called(ToolCall("rate", [], {}), 2, None)
    transcript = Transcript([Proposed("refused", "", 1)])
    assert transcript.pending.state == "proposed"
    transcript.add(Prompted(()))
    assert transcript.pending is None and [*transcript.thinking] == [transcript.root]
    for event in (
        Replied("", Usage(1)),
        Planned("x", "Why.", 1),
        Cell("x", "7", None),
        picture,
        call,
    ):
        transcript.add(event)
    (cell,) = transcript.cells
    assert (cell.number, cell.preface, cell.code, cell.output) == (1, "Why.", "x", "7")
    assert (cell.pictures, cell.calls, transcript.thinking) == ([picture], [call], {})
    assert (transcript.is_finished, transcript.end.status) == (False, "error")
