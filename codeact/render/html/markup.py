"""The templates. All that they are given stays text."""

import functools
import re
from pathlib import Path

import jinja2
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from codeact.core.text import printable

UNSUPPORTED = " [unsupported]"
"""What grounding puts after a figure that came from no cell."""


def render(template: str, **names: object) -> str:
    return printable(_templates().get_template(f"{template}.html.j2").render(names))


@functools.cache
def _templates() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {"python": _python, "marked": _marked, "prose": _prose}
    return made


@functools.lru_cache(64)  # a question under way is drawn several times a second
def _python(code: str) -> Markup:
    formatter = HtmlFormatter(nowrap=True, classprefix="ca-")
    return Markup(highlight(code, PythonLexer(), formatter).rstrip("\n"))


def _marked(text: str) -> Markup:
    """Of a model's Markdown, bold type alone is kept."""
    parts = re.split(r"\*\*([^\s*][^\n*]*)(?<!\s)\*\*", text)
    html = Markup().join(Markup("<b>%s</b>") % p if at % 2 else p for at, p in enumerate(parts))
    return html.replace(UNSUPPORTED, Markup(f" <mark>{UNSUPPORTED.strip()}</mark>"))


def _prose(text: str) -> Markup:
    """Its lines stay apart where a notebook strips the styles."""
    return _marked(text.strip()).replace("\n", Markup("<br>"))
