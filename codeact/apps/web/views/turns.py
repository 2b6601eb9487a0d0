"""A question with its answer, or with its steps so far."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from codeact.apps.web.problems import for_the_page
from codeact.apps.web.views.blocks import (
    Figures,
    Json,
    blocks_view,
    code_view,
    grid_view,
    picture_view,
)
from codeact.core.events import Finished
from codeact.core.values import to_text
from codeact.core.values.changes import Change
from codeact.core.values.wire import Frame
from codeact.records.transcript import CellRecord, Remark, Transcript
from codeact.render import captions, outline, parts
from codeact.render.document import blocks as b
from codeact.render.document.from_markdown import markdown_blocks
from codeact.render.document.wording import readable
from codeact.render.figures import shown_figures

_STOPPED = "Interrupted."
_FAULTS = ("The answer is not grounded. ", "This is no answer yet. ")
_SHOWN_APART = (*_FAULTS, "The data has changed since this conversation began.")
"""The warnings that the page says in its own way, on the answers that they concern."""


def turn_view(transcript: Transcript, number: int, address: str, out: Path) -> Json:
    """Return a turn. `address` is where its charts and files are fetched, from the folder `out`."""
    started = transcript.started
    assert started
    is_running = not transcript.is_finished
    steps = [*transcript.steps, *filter(None, [transcript.pending if is_running else None])]
    view = {
        "number": number,
        "question": started.question,
        "isCode": started.is_code,
        "steps": [*map(step_view, steps)],
        "code": transcript.code,
        "replies": [one.reply for one in transcript.clarifications if not one.is_assumed],
    }
    if not is_running:
        return view | {"answer": _answer_view(transcript, address, out)}
    draft = captions.sole_draft(transcript)
    return view | {
        "activity": captions.activity(transcript),
        "draft": draft and {"words": draft.prose, "code": code_view(draft.code)},
    }


def step_view(step: CellRecord | Remark) -> Json:
    role = outline.path_of(step.span)
    if isinstance(step, Remark):
        words = for_the_page(step.text) if step.kind == "doubt" else step.text
        return {"kind": step.kind, "role": role, "words": words[: parts.MAX_REMARK_CHARS]}
    return {
        "kind": "cell",
        "role": role,
        "number": step.number,
        "words": step.preface,
        "code": code_view(step.code),
        "output": parts.output_of(step),
        "error": step.error,
        "state": "abandoned" if step.is_abandoned else step.state,
    }


def _answer_view(transcript: Transcript, address: str, out: Path) -> Json:
    end, started = transcript.end, transcript.started
    is_own_cell = bool(started and started.is_code)
    figures, blocks = Figures(end.citations, shown_figures(end)), [*value_blocks(end)]
    table = next((block for block in blocks if isinstance(block, b.Grid)), None)
    shown = blocks_view([block for block in blocks if block is not table], figures)
    if _is_single(end) and isinstance(lead := blocks[0], b.Paragraph):
        shown[0]["words"] = [{"text": b.text_of(lead.words), **figures.mark(0)}]
    if not is_own_cell or end.value is not None:
        shown += blocks_view(_word_blocks(end), figures)
    return {
        "status": "stopped" if (end.status, end.text) == ("error", _STOPPED) else end.status,
        "blocks": shown,
        "table": table and grid_view(_with_own_caption(table, end)),
        "charts": [*_charts(transcript, address)],
        "files": [
            {"name": path.name, "address": path.is_relative_to(out) and f"{address}/files/{at}"}
            for at, path in enumerate(map(Path, end.files))
            if not (path.suffix == ".png" and transcript.pictures)
        ],
        "warnings": [for_the_page(one) for one in end.warnings if not one.startswith(_SHOWN_APART)],
        "notes": [*map(for_the_page, end.notes)],
        "fault": " ".join(
            for_the_page(one.removeprefix(lead))
            for one in end.warnings
            for lead in _FAULTS
            if one.startswith(lead)
        ),
        "isChecked": any(citation.source == "cell" for citation in end.citations),
        "canApprove": not is_own_cell and end.basis != "copied" and bool(transcript.code),
        "isVerified": bool(end.verified),
        "credit": captions.credit(started, transcript.usage),
        "seconds": end.seconds,
    }


def _with_own_caption(table: b.Grid, end: Finished) -> b.Grid:
    """The usual caption points to the answer's value, which only a program can get at."""
    if not isinstance(end.value, Frame) or end.value.rows <= len(table.rows):
        return table
    caption = f"The first {len(table.rows)} of {end.value.rows:,} rows. Download the table for all."
    return replace(table, caption=[b.Words(caption)])


def _value_text(end: Finished) -> str:
    """Return the start of an answer's text that shows its value, if any does."""
    text = to_text(end.value)
    is_prose = isinstance(end.value, str) and "\n" in text
    return text if end.value is not None and end.text.startswith(text) and not is_prose else ""


def _is_single(end: Finished) -> bool:
    """Whether an answer's whole value is its first figure, however that is then written."""
    text = _value_text(end)
    return bool(text and end.citations) and end.citations[0].figure == text


def value_blocks(end: Finished) -> Iterator[b.Block]:
    if text := _value_text(end):
        yield from parts.answer_blocks(replace(end, text=text))


def _word_blocks(end: Finished) -> Iterator[b.Block]:
    text = end.text.removeprefix(_value_text(end))
    if end.status == "limit":  # What follows the first line is a cell's output.
        reason, _, output = text.partition("\n")
        yield b.plain(for_the_page(reason))
        if output:
            yield b.Listing(output)
    elif end.status == "error":
        yield from parts.prose(for_the_page(text))
    else:
        yield from markdown_blocks(text)


def _charts(transcript: Transcript, address: str) -> Iterator[Json]:
    for at, drawn in enumerate(transcript.pictures):
        cell = next(cell for cell in transcript.cells if any(p is drawn for p in cell.pictures))
        header = b.Picture(base64.b64decode(drawn.base64[:32]), drawn.caption or drawn.name)
        yield picture_view(header, f"{address}/charts/{at}") | {"cell": cell.number}


def change_view(change: Change) -> Json:
    """Return a figure beside the one that its answer had before it ran on new data."""
    plain = readable([change.before, change.now])
    before, now = (str(text or other) for text, other in zip(change.texts, plain, strict=True))
    if not change.is_changed:
        by = "same"
    elif change.before is None or change.now is None:
        by = "new" if change.before is None else "gone"
    elif change.difference and now.endswith("%"):
        by = f"{100 * change.difference:+,.1f} points"
    else:
        by = f"{change.share:+.1%}" if change.share else "changed"
    return {"label": change.label, "before": before, "now": now, "by": by}
