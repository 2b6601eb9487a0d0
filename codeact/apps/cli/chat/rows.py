"""The chat's /rows: a figure's steps, and the first of its rows."""

import re
from collections.abc import Iterator

from codeact.agent.conversation import Conversation
from codeact.apps.cli.output import to_stdout
from codeact.core.errors import InputError
from codeact.core.text import listed, printable
from codeact.core.threads import blocking
from codeact.core.trails import NOT_TRACED, FigureAt, MarksOf, Trail, chief_figures
from codeact.records import Transcript
from codeact.render.document import blocks as b
from codeact.render.document.text import text_of
from codeact.render.figures import shown_figures
from codeact.render.rows import cell_behind, rows_grid

SHOWN_ROWS = 20
MAX_PLACES = 5
"""How many cells or bars of the same name are opened."""


def show_rows(conversation: Conversation, transcript: Transcript, name: str) -> None:
    """Show one figure or bar of an answer: the one that was named, or else the first."""
    citations, wanted = transcript.end.citations, _bare(name)
    chief = chief_figures(citations, limit=None)
    as_shown = shown_figures(transcript.end)
    texts = [as_shown.get(cited.figure, cited.figure) for cited in citations]
    named = [at for at, text in enumerate(texts) if _bare(text) == wanted]
    named += [at for at, cited in enumerate(citations) if _bare(cited.figure) == wanted]
    names = [texts[at] for at in chief]
    if figures := named if name else chief:
        blocks = _figure(conversation, transcript, figures[0], texts[figures[0]])
    else:
        marks = _marks(conversation, transcript)
        names += dict.fromkeys(mark.labels[0] for mark in marks if mark.labels)
        found = [mark for mark in marks if wanted in map(_bare, (mark.figure, *mark.labels))]
        if not names:
            raise InputError("The last answer has no figure that can be traced to rows.")
        if name and not found:
            raise InputError(f"The last answer has no figure {name}. It has {listed(names, 12)}.")
        blocks = [
            one for mark in (found[:MAX_PLACES] if name else marks[:1]) for one in _opened(mark)
        ]
    if len(names) > 1 and not name:
        blocks.append(b.plain(f"To open another, type /rows and one of {listed(names, 12)}."))
    with to_stdout():
        print(printable(text_of(blocks)))


def _figure(
    conversation: Conversation, transcript: Transcript, index: int, text: str
) -> list[b.Block]:
    cited = transcript.end.citations[index]
    if trails := blocking(conversation.trace(transcript, FigureAt(index))):
        return [block for one in trails[0].each[:MAX_PLACES] for block in _opened(one, text)]
    return [b.plain(f"{text}: {NOT_TRACED}."), *cell_behind(cited, transcript)]


def _marks(conversation: Conversation, transcript: Transcript) -> list[Trail]:
    """Return the bars and points of the answer's last chart."""
    drawn = [cell.number for cell in transcript.cells if cell.stands and cell.pictures]
    return blocking(conversation.trace(transcript, MarksOf(drawn[-1]))) if drawn else []


def _opened(trail: Trail, figure: str = "") -> Iterator[b.Block]:
    yield b.plain(f"{trail.title(figure)}: {trail.text}")
    # A share has its numerator and its denominator as parts, and each has rows of its own.
    for part in trail.parts or (trail,):
        if part is not trail:
            yield b.plain(f"{part.text}:")
        for rows in part.rows:
            yield b.Listing(rows.query) if rows.query else rows_grid(rows, SHOWN_ROWS)


def _bare(figure: str) -> str:
    """Return a figure as it is however it was typed: `$2,460.50` is `2460.5`."""
    bare = re.sub(r"[^\w.-]", "", figure.casefold())
    return re.sub(r"(\.\d*?)0+$", r"\1", bare).removesuffix(".")
