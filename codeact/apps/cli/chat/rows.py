"""The chat's /rows: a figure's steps, and the first of its rows."""

import re

from codeact.agent.conversation import Conversation
from codeact.apps.cli.output import to_stdout
from codeact.core.errors import InputError
from codeact.core.text import listed, printable
from codeact.core.threads import blocking
from codeact.core.trails import NOT_TRACED, FigureAt, chief_figures
from codeact.records import Transcript
from codeact.render.document import blocks as b
from codeact.render.document.text import text_of
from codeact.render.rows import cell_behind, rows_grid

SHOWN_ROWS = 20


def show_rows(conversation: Conversation, transcript: Transcript, figure: str) -> None:
    """Show one figure of an answer: the one that was named, or else the first."""
    citations = transcript.end.citations
    chief = chief_figures(citations, limit=None)
    named = [at for at, cited in enumerate(citations) if _bare(cited.figure) == _bare(figure)]
    if not chief:
        raise InputError("The last answer has no figure from the tables.")
    figures = listed([citations[at].figure for at in chief], 12)
    if figure and not named:
        raise InputError(f"The last answer has no figure {figure}. It has {figures}.")
    index = named[0] if figure else chief[0]
    cited, blocks = citations[index], list[b.Block]()
    if trails := blocking(conversation.trace(transcript, FigureAt(index))):
        blocks.append(b.plain(f"{cited.figure}: {trails[0].text}"))
        for rows in trails[0].rows:
            blocks.append(b.Listing(rows.query) if rows.query else rows_grid(rows, SHOWN_ROWS))
    else:
        blocks += [b.plain(f"{cited.figure}: {NOT_TRACED}."), *cell_behind(cited, transcript)]
    if len(chief) > 1 and not figure:
        blocks.append(b.plain(f"To open another figure, type /rows and one of {figures}."))
    with to_stdout():
        print(printable(text_of(blocks)))


def _bare(figure: str) -> str:
    """Return a figure as it is however it was typed: `$2,460.50` is `2460.5`."""
    bare = re.sub(r"[^\w.-]", "", figure.casefold())
    return re.sub(r"(\.\d*?)0+$", r"\1", bare).removesuffix(".")
