"""A question as a notebook shows it: under way, or answered with the work folded beneath."""

import base64
from collections.abc import Collection, Sequence
from pathlib import Path

from codeact.core.text import counted, printable
from codeact.records.transcript import CellRecord, Transcript
from codeact.render import captions, parts
from codeact.render.document import blocks as b
from codeact.render.figures import for_people
from codeact.render.html.templates import render
from codeact.render.rows import row_folds

WHOLE_ROWS = 60
FIRST_ROWS = 20
"""A table of more than `WHOLE_ROWS` rows shows this many."""
LAST_STEPS = 4
"""A question under way shows this many of its cells and remarks."""


def answer_card(transcript: Transcript, seen_warnings: Collection[str]) -> str:
    """Return an answer as HTML. Warnings that were seen before must not drown a new one."""
    end, started, pictures = transcript.end, transcript.started, transcript.pictures
    new = [warning for warning in end.warnings if warning not in seen_warnings]
    old = [warning for warning in end.warnings if warning in seen_warnings]
    files = [_relative(name) for name in end.files]
    charts = [name for name in files if name.endswith(".png")]
    if len(charts) > len(pictures):  # Some were too large to show, so all get a link.
        charts = []
    summary = [
        f"⚠ {len(old)} from reading, as before" if old else "",
        f"Code, {counted(len(transcript.cells), 'cell')}" if transcript.cells else "No code ran",
        "confirmed by a clean run" if end.verified else "",
        f"{end.seconds:.1f} s",
    ]
    footnotes = [*captions.cited(end, transcript.number)]
    footnotes += [f"Note: {note}" for note in end.notes]
    footnotes += [f"Wrote {name}" for name in charts]
    footnotes.append(captions.credit(started, transcript.usage))
    traced = (r for trail in transcript.trails.values() for one in trail.each for r in one.rows)
    return render(
        "answer",
        end=end,
        verdict=captions.VERDICTS.get(end.status),
        answer=[*parts.answer_blocks(end, WHOLE_ROWS, FIRST_ROWS)],
        charts=[b.Picture(base64.b64decode(p.base64), p.caption or p.name) for p in pictures],
        files=[name for name in files if name not in charts],
        rows=row_folds(transcript, {rows.table.name: rows.table for rows in traced}),
        count=counted(len(new), "warning") if new else "",
        summary=" · ".join(filter(None, summary)),
        work=[
            *map(_warning, new),
            *(block for step in transcript.steps for block in parts.step_blocks(step)),
            *map(_warning, old),
            *parts.timeline(transcript.root),
            *(b.plain(line, "aside") for line in footnotes),
        ],
    )


def answer_text(transcript: Transcript, seen_warnings: Collection[str]) -> str:
    """Return an answer as text, for where HTML is not shown."""
    end = transcript.end
    new = [warning for warning in end.warnings if warning not in seen_warnings]
    lines = [
        captions.VERDICTS.get(end.status),
        for_people(end).text,
        *(f"Chart: {picture.caption or picture.name}" for picture in transcript.pictures),
        *(f"Wrote {_relative(name)}" for name in end.files),
        *(f"Warning: {warning}" for warning in new),
        *(f"Note: {note}" for note in end.notes),
    ]
    if old := len(end.warnings) - len(new):
        lines.append(f"{counted(old, 'warning')}, shown above.")
    return printable("\n".join(filter(None, lines)))


def progress_card(
    transcript: Transcript, notes: Sequence[str], status: str, share: float | None
) -> dict[str, str]:
    """Return a question under way, by media type. `share` is how much of a slow task is done."""
    steps = [*transcript.steps, *filter(None, [transcript.pending])]
    blocks: list[b.Block] = [b.plain(note, "aside") for note in notes]
    if earlier := steps[:-LAST_STEPS]:
        blocks.append(b.plain(f"{counted(len(earlier), 'earlier step')} …", "aside"))
    blocks += [block for step in steps[-LAST_STEPS:] for block in parts.step_blocks(step)]
    if draft := captions.sole_draft(transcript):
        blocks += parts.prose(draft.prose)
        if draft.code:
            blocks.append(b.Listing(draft.code, "code"))
    lines = [
        *notes,
        *(s.code if isinstance(s, CellRecord) else s.text for s in steps[-LAST_STEPS:]),
    ]
    html = render("progress", blocks=blocks, status=status, share=share)
    return {"text/plain": printable("\n".join([*lines, status])), "text/html": html}


def _warning(text: str) -> b.Block:
    return b.Paragraph([b.Words("Warning:", is_bold=True), b.Words(f" {text}")], "doubt")


def _relative(name: str) -> str:
    """Return a path from the working folder: a notebook need not tell where its author lives."""
    path, here = Path(name), Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
