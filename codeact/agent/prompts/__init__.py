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


def strategy_prompt(strategy: str, name: str, **values: object) -> str:
    """One of a strategy's prompts, which are the macros of one file."""
    return macro(f"strategies/{strategy}", name, **values)


def macro(file: str, name: str, /, **values: object) -> str:
    macros = _templates().get_template(f"{file}.j2").module
    return str(getattr(macros, name)(**values)).strip()


def cut(text: str, length: int, mark: str = CUT) -> str:
    """The start of a text, with a line that says that the rest is cut."""
    return f"{start_of(text, length)}\n{mark}"
