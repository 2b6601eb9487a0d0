"""A document as one page, which loads nothing and runs nothing."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from codeact.core.text import printable
from codeact.render.document.blocks import Document


def html(document: Document, seal: str) -> str:
    templates = page_templates([Path(__file__).parent], is_html=True)
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    page = templates.get_template("document.html.j2")
    return printable(page.render(document=document, seal=seal))


def page_templates(folders: Sequence[Path], is_html: bool) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=is_html,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters["python"] = _highlighted
    return made


def _highlighted(code: str) -> Markup:
    return Markup(highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)))
