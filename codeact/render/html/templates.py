"""The one Jinja set-up. Whatever a template is given stays text."""

import base64
import functools
import re
import struct
from pathlib import Path

import jinja2
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from codeact.core.text import printable
from codeact.render.document.blocks import Document
from codeact.review.grounding.audit import MARK

MAX_PICTURE_WIDTH = 680


def render(template: str, folder: Path | None = None, /, **names: object) -> str:
    """Fill in a template from `folder` or from here. It may include the style sheets here."""
    return printable(_environment(folder).get_template(f"{template}.html.j2").render(names))


def html_page(document: Document, seal: str) -> str:
    return render("document", document=document, seal=seal)


@functools.cache
def _environment(folder: Path | None) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*filter(None, [folder]), Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "base64": lambda content: base64.b64encode(content).decode(),
        "python": _highlighted,
        "marked": _marked,
        "width": _picture_width,
    }
    return environment


@functools.lru_cache(64)  # A question under way is drawn several times a second.
def _highlighted(code: str) -> Markup:
    formatter = HtmlFormatter(nowrap=True, classprefix="ca-")
    return Markup(highlight(code, PythonLexer(), formatter).rstrip("\n"))


def _marked(text: str) -> Markup:
    """Return the text as HTML, with a highlight on each mark of an unsupported figure."""
    return Markup.escape(text).replace(MARK, Markup(" <mark>%s</mark>") % MARK.strip())


def _picture_width(png: bytes) -> int:
    """Return the width in CSS pixels that shows a PNG at its size in inches."""
    width = int.from_bytes(png[16:20])
    if found := re.search(rb"(?s)pHYs(.{8})\x01", png[:300]):
        dots_per_metre = struct.unpack(">II", found[1])[0]
        width = round(width * min(1, 96 / 0.0254 / max(dots_per_metre, 1)))
    return min(width, MAX_PICTURE_WIDTH)
