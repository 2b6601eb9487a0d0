"""The words sent to the model, as template files."""

import functools
from pathlib import Path

import jinja2

from codeact.core.text import start_of

CUT = "[the rest is cut: do not answer from a part]"


@functools.cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.j2").render(values).strip()


def words(strategy: str, name: str, **values: object) -> str:
    """A strategy's prompts are the macros of one file."""
    return macro(f"strategies/{strategy}", name, **values)


def macro(file: str, name: str, /, **values: object) -> str:
    macros = _templates().get_template(f"{file}.j2").module
    return str(getattr(macros, name)(**values)).strip()


def cut(text: str, length: int, mark: str = CUT) -> str:
    return f"{start_of(text, length)}\n{mark}"
