"""A run as a plain Python script."""

import ast
import re
import textwrap

from codeact.core.events import Drew
from codeact.core.syntax import parse
from codeact.records import Step
from codeact.render.captions import caveats
from codeact.render.code.program import Program

_SAVE_CHARTS = """# %% Charts are saved, and not shown
import itertools

import matplotlib.pyplot as plt


def save_charts(*_, numbers=itertools.count(1), **__):
    for figure in map(plt.figure, plt.get_fignums()):
        if any(axes.has_data() for axes in figure.axes):
            figure.savefig(f"out/figure-{next(numbers)}.png")
    plt.close("all")


plt.show = save_charts"""


def script(program: Program, seal: str) -> str:
    run = program.run
    setup = program.setup(saves_charts=program.draws)
    if any(question.finished.basis == "copied" for question in run.questions):
        setup = f"import warnings\n{setup}"
    parts = [
        "# A model wrote these cells, and they run here with no sandbox: read them first.\n"
        f"# {seal}",
        setup + "\ndisplay = print" * bool(re.search(r"\bdisplay\(", run.code)),
        *[_SAVE_CHARTS] * program.draws,
    ]
    for number, question in enumerate(run.questions, 1):
        parts.append(_comment([question.title, *caveats(question)]))
        parts += filter(None, [program.additions(number)])
        for step in question.steps:
            part = ", as far as it is needed" * (step.output is None)
            parts.append(f"# %% Cell {step.number}{part}\n{program.cell(_plain(step))}")
            if step.pictures:  # else the next chart would be drawn over them
                is_named = "savefig" in step.code and not any(map(_is_unnamed, step.pictures))
                parts[-1] += '\nplt.close("all")' if is_named else "\nsave_charts()"
        if question.finished.basis == "copied":
            parts.append(
                'warnings.warn("This answer holds copied figures, which ignore new data.")'
            )
        if answer := program.answer(question):
            parts.append(f"print({answer})")
    return "\n\n".join(parts) + "\n"


def _is_unnamed(picture: Drew) -> bool:
    return picture.name.startswith("figure-")


def _comment(texts: list[str]) -> str:
    lines = (line for text in texts for line in textwrap.wrap(" ".join(text.split()), 98))
    return "\n".join(f"# {''.join(filter(str.isprintable, line))}" for line in lines)


def _plain(step: Step) -> Step:
    """Without what only IPython does: its own commands, and showing the last expression."""
    code, tree = step.code, parse(step.code)
    try:
        ast.parse(code)
    except (SyntaxError, ValueError):
        code = re.sub(r"(?m)^([ \t]*)%time[ \t]+", r"\1", code)
        code = re.sub(r"(?m)^([ \t]*)(![^=].*|%%?[a-z].*)", r"\1pass  # \2", code)
    last = tree.body[-1] if tree and tree.body else None
    if isinstance(last, ast.Expr) and step.output and not code.endswith(";"):
        source = ast.get_source_segment(code, last) or ""
        silent = r"(print|display|final_answer|cannot_answer|pass|plt\.\w+)\b|.*\.info\(\)$"
        if source and not re.match(silent, source):
            start, _, end = code.rpartition(source)
            code = f"{start}print({source}){end}"
    return Step(step.number, code, step.output)
