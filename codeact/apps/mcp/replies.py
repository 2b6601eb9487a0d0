"""What a model gets back. Each reply fits a host's limit, and under --private holds no value."""

import base64
import io
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent
from PIL import Image

from codeact.agent import prompts
from codeact.agent.hosted import CellResult
from codeact.agent.prompting.briefing import Briefing
from codeact.agent.state import State
from codeact.apps.api.answer import Answer, CitedFigure
from codeact.apps.api.replay_result import NewAnswer, Replay
from codeact.apps.mcp.folders import MAX_LISTED, Folders
from codeact.core.events import Drew, Loaded
from codeact.core.table.notes import condensed
from codeact.core.text import listed
from codeact.core.trails import chief_figures
from codeact.review.checks.reading import open_doubts

MAX_CHARS = 40_000
"""Hosts cut a result near 25,000 tokens, and digits take a token for every two or three."""
MAX_ANSWER_CHARS = 6000
MAX_CITED_CHARS = 8000
MAX_DOUBTS = 20
MAX_CHANGES = 20
MAX_FILES = 12
MAX_LINES = 20
"""The line numbers that all of an answer's figures share."""
LEAST_LINES = 3
MAX_PICTURES = 3
PICTURE_PIXELS = 800

_GIVE = "Give the user this answer as it stands, with any warnings, notes and files."
_MEND = (
    "Do not give this answer. Mend what the warnings name: compute the figure with run_python, "
    "quote it as it was printed, or leave it out. Then call check_answer again."
)
_RETELL = (
    "Each answer is from data_now, whatever its question names. Say in your own words what it is "
    "and what changed, and pass that to check_answer."
)
_HIDDEN_SHEETS = re.compile(r"(?<=Hidden sheets are left out\. )To use .* with --sheet\.")
_PAGE = "The answer and its warnings are private. Tell the user to open the page."


def text(*parts: str) -> CallToolResult:
    whole = _without_hidden_names("\n\n".join(filter(None, parts)))
    if len(whole) > MAX_CHARS:
        whole = prompts.cut(whole, MAX_CHARS, "[The rest is cut, to fit the host's limit.]")
    return CallToolResult(content=[TextContent(text=whole)])


def failure(message: str) -> CallToolResult:
    return text(message).model_copy(update={"is_error": True})


def listing(folders: Folders, names: Sequence[str]) -> CallToolResult:
    if not names:
        return text(f"There are no tables in {folders}. Ask the user to put their files there.")
    more = "There may be more." if len(names) == MAX_LISTED else ""
    return text(f"Name some of these, or their folder, in {folders}:", "\n".join(names), more)


def opened(session: str, state: State, question: str) -> CallToolResult:
    """Describe the tables. The doubts come first, so that no cut can lose them."""
    briefing = state.briefing
    tables = [replace(one, notes=tuple(condensed(one.notes))) for one in state.workspace.tables]
    doubts = [f"- {one.text}" for one in briefing.view.values(open_doubts(tables))]
    if more := len(doubts[MAX_DOUBTS:]):
        doubts[MAX_DOUBTS:] = [
            f"- and {more} more. check_answer names those that bear on an answer."
        ]
    heading = (
        "Open doubts about the reading. If one bears on the question, tell the user, or settle it "
        "by calling open_tables again with `options`:"
    )
    return text(
        f"Session: {session}",
        "\n".join([heading, *doubts]) if doubts else "",
        briefing.for_host(),
        _about(question, briefing),
    )


def cell(done: CellResult, briefing: Briefing, question: str) -> CallToolResult:
    """Show a cell's result. It has no structured form, for which some hosts would drop pictures."""
    view, entry = briefing.view, done.entry
    observed = briefing.observations.for_host(entry, view.doubts(done.doubts))
    files = "\n".join(view.values(done.files))  # A cell can name a file after a value.
    restart = done.restart and f"Before this cell: {done.restart}"
    reply = text(restart, _about(question, briefing), f"Files:\n{files}" if files else "", observed)
    reply.content += filter(None, map(_small, view.values(done.pictures[-MAX_PICTURES:])))
    reply.is_error = bool(entry.result.error)
    return reply


def sent_back(answer: Answer, is_private: bool) -> CallToolResult:
    if is_private:
        advice = "Compute the answer from the tables, and pass it to final_answer. Type no value."
        return _structured({"status": answer.status, "next": advice})
    return _structured(_answer(answer) | _citations(answer) | {"next": _MEND})


def answered(answer: Answer, page: Path | None) -> CallToolResult:
    """Report a question that has ended. A `page` takes the place of all that is private."""
    if page:
        return _structured({"status": answer.status, "page": str(page), "next": _PAGE})
    is_trusted = answer.status in ("answered", "unanswerable")
    advice = _GIVE if is_trusted else "Tell the user that this cannot be trusted, and why."
    return _structured(_answer(answer) | _citations(answer) | {"next": advice})


def replayed(
    done: Replay, session: str, page: Path | None, data: tuple[Loaded, Loaded]
) -> CallToolResult:
    """Report a replay. `data` is what the saved run read, and what the replay read."""
    failed = (one.status for one in done.answers if one.status not in ("answered", "unanswerable"))
    status = done.status if done.is_whole else next(failed, done.status)
    whole = {"status": status, "session": session, "exports": [*map(str, done.exports)]}
    if page:
        return _structured(whole | {"page": str(page), "next": _PAGE})
    answers = _fitting([*map(_replayed, reversed(done.answers))], MAX_CHARS // 2)[::-1]
    if left_out := len(done.answers) - len(answers):
        whole["cut"] = f"The first {left_out} answers are left out. An export has them all."
    for key, loaded in zip(("data_before", "data_now"), data, strict=True):
        names = [file.own_name for file in loaded.files] or [table.name for table in loaded.tables]
        whole[key] = listed(names, MAX_FILES)
    return _structured(whole | {"answers": answers, "next": _RETELL})


def earlier_figures(done: Replay) -> str:
    """Return the figures that a replay's changes start from, and the sizes of those changes."""
    changes = (one for answer in done.answers for one in answer.changes[:MAX_CHANGES])
    parts = (part for c in changes for part in (c.label, c.before, c.difference, c.share))
    return "\n;".join(str(part) for part in parts if part is not None)


def _without_hidden_names(message: str) -> str:
    """Return a message without its advice to the user, which names the hidden sheets."""
    return _HIDDEN_SHEETS.sub("The user can unhide any that is needed.", message)


def _about(question: str, briefing: Briefing) -> str:
    """Return what codeact adds to a question, such as the dates that "last month" stands for."""
    prompt = briefing.question(question, is_new=True) if question else ""
    return "" if prompt == question else f"On the question:\n{prompt}"


def _answer(answer: Answer) -> dict[str, Any]:
    shown, value = answer.formatted, answer.to_dict()["value"]
    if len(shown) > MAX_ANSWER_CHARS:
        shown = prompts.cut(shown, MAX_ANSWER_CHARS, "[The rest is cut. An export has it all.]")
    is_small = len(json.dumps(value)) <= MAX_ANSWER_CHARS // 3
    return {
        "status": answer.status,
        "answer": shown,
        **({"value": value} if is_small and value is not None else {}),
        "warnings": [*map(_without_hidden_names, answer.warnings)],
        "notes": answer.notes,
        "files": [*map(str, answer.files)],
    }


def _replayed(answer: NewAnswer) -> dict[str, Any]:
    entry = {"question": answer.question, **_answer(answer)}
    entry["changes"] = [
        {"label": one.label, "before": one.before, "now": one.now, "in_words": str(one)}
        for one in answer.changes[:MAX_CHANGES]
    ]
    if more := len(answer.changes[MAX_CHANGES:]):
        entry["more_changes"] = more
    return entry


def _citations(answer: Answer) -> dict[str, Any]:
    """Return the sources of an answer's numbers, or else of its names, and what has no source."""
    chief = chief_figures(answer.citations, None)
    operands = {operand for one in answer.citations for operand in one.operands}
    citations = [
        one
        for at, one in enumerate(answer.citations)
        if at in chief or one.source in (None, "replay")
        if one.figure in answer.text or one.figure not in operands
    ]
    lines = max(LEAST_LINES, MAX_LINES // (sum(len(one.rows or ()) for one in citations) or 1))
    shown = _fitting([_citation(one, lines) for one in citations], MAX_CITED_CHARS)
    more = len(citations) - len(shown)
    return {"citations": shown, "more_citations": more} if more else {"citations": shown}


def _citation(citation: CitedFigure, lines: int) -> dict[str, Any]:
    whole = citation.to_dict()
    if more := len((whole["rows"] or ())[MAX_FILES:]):
        whole |= {"rows": whole["rows"][:MAX_FILES], "more_files": more}
    for rows in whole["rows"] or ():
        rows["lines"] = rows["lines"][:lines]
        if 0 < len(rows["lines"]) < rows["count"]:
            rows["more_lines"] = rows["count"] - len(rows["lines"])
    if whole["operands"]:  # Their steps would only be repeated.
        del whole["steps"]
    return {key: value for key, value in whole.items() if value or key in ("source", "rows")}


def _fitting(entries: list[dict[str, Any]], room: int) -> list[dict[str, Any]]:
    """Return as many of the first entries as fit, and at least one."""
    for at, entry in enumerate(entries):
        if (room := room - len(json.dumps(entry, ensure_ascii=False))) < 0:
            return entries[: at or 1]
    return entries


def _structured(content: dict[str, Any]) -> CallToolResult:
    """Give the same content in both forms, since each host shows the model only one."""
    spelled = json.dumps(content, ensure_ascii=False)
    return CallToolResult(content=[TextContent(text=spelled)], structured_content=content)


def _small(picture: Drew) -> ContentBlock | None:
    """Return a picture at a size that costs few tokens, or None if it is no sound PNG."""
    small = io.BytesIO()
    try:
        with Image.open(io.BytesIO(base64.b64decode(picture.base64)), formats=["PNG"]) as image:
            image.thumbnail((PICTURE_PIXELS, PICTURE_PIXELS))
            image.convert("RGB").quantize().save(small, "PNG")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return ImageContent(data=base64.b64encode(small.getvalue()).decode(), mime_type="image/png")
