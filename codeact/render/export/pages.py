"""A run to read: Markdown, or one HTML page that loads nothing and runs nothing."""

import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from codeact.apps.api.answer import Answer
from codeact.core.drawing import mermaid, svg
from codeact.core.text import printable
from codeact.core.values import to_rows, to_text
from codeact.records import Question, SavedRun, questions_in
from codeact.render.citations import by_source
from codeact.render.code.program import caveats
from codeact.render.document.html import page_templates
from codeact.render.document.markup import as_markdown, fenced, inline
from codeact.render.export.work import Work
from codeact.review.grounding.audit import MARK


def markdown(run: SavedRun, seal: str) -> str:
    return _render("page.md.j2", run, seal)


def html(run: SavedRun, seal: str) -> str:
    return _render("page.html.j2", run, seal)


def _render(template: str, run: SavedRun, seal: str) -> str:
    asked = questions_in(run.events) if run.is_report else run.questions
    questions = [_question(one, number) for number, one in enumerate(asked, 1)]
    for question in questions if run.is_report and questions[1:] else ():
        question["title"] += f" (part {question['number']} of {len(questions)})"
    page = templates(is_html=".html" in template).get_template(template)
    return printable(page.render(questions=questions, run=run, seal=seal))


def templates(*folders: Path, is_html: bool) -> jinja2.Environment:
    """Those in `folders`, and then the ones here, such as the style sheet."""
    made = page_templates([*folders, Path(__file__).parent], is_html)
    made.filters |= {
        "inline": inline,
        "fenced": fenced,
        "prose": as_markdown,
        "marked": _marked,
        "svg": lambda graph: Markup(svg(graph)),
        "mermaid": mermaid,
    }
    return made


def _marked(text: str) -> Markup:
    """Text as HTML. Of a model's Markdown, bold type alone is kept."""
    parts = re.split(r"\*\*([^\s*][^\n*]*)(?<!\s)\*\*", text)
    html = Markup().join(Markup("<b>%s</b>") % p if at % 2 else p for at, p in enumerate(parts))
    return html.replace(MARK, Markup(f" <mark>{MARK.strip()}</mark>"))


def _question(question: Question, number: int) -> dict[str, Any]:
    end = question.finished
    value = to_text(end.value)
    rows = to_rows(end.value) if end.text.startswith(value) else None
    return {
        "number": number,
        "title": question.title,
        "started": question.started,
        "end": end,
        "rows": rows,
        "text": end.text.removeprefix(value).strip() if rows else end.text,
        "sources": (sources := by_source(end.citations, number)),
        "table_figures": "every figure "
        + ("not named below" if len(sources) > 1 else "in the table"),
        "caveats": caveats(question) if end.status == "answered" else [],
        "usage": Answer([*question.events, end]).usage,
        "work": Work(question.events),
    }
