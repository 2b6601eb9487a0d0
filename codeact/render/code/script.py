"""A run as a plain Python script."""

import ast
import re
import textwrap

from codeact.core.syntax import parse_cell
from codeact.records import Step
from codeact.render.captions import caveats
from codeact.render.code.program import ENTER_FOLDER, LEAVE_FOLDER, Program, is_unnamed

_SAVE_CHARTS = """# %% Charts are saved, and not shown
import itertools

import matplotlib.pyplot as plt


def save_charts(*_, numbers=itertools.count(1), **__):
    for figure in map(plt.figure, plt.get_fignums()):
        if any(axes.has_data() for axes in figure.axes):
            figure.savefig(f"out/figure-{next(numbers)}.png")
    plt.close("all")


plt.show = save_charts"""
_COPIED = 'warnings.warn("This answer holds copied figures, which ignore new data.")'


def script(program: Program, seal: str) -> str:
    run, has_folder = program.run, program.uses_files or program.draws
    setup = program.setup(has_folder)
    if any(question.finished.basis == "copied" for question in run.questions):
        setup = f"import warnings\n{setup}"
    if re.search(r"\bdisplay\(", run.code):
        setup += "\ndisplay = print"
    notice = "# A model wrote these cells, and they run here with no sandbox: read them first."
    parts = [f"{notice}\n# {seal}", setup, _SAVE_CHARTS if program.draws else ""]
    for number, question in enumerate(run.questions, 1):
        cells = [_cell(program, step) for step in question.steps]
        parts += [_comment([question.title, *caveats(question)]), program.additions(number)]
        parts += [ENTER_FOLDER, *cells, LEAVE_FOLDER] if has_folder and cells else cells
        if question.finished.basis == "copied":
            parts.append(_COPIED)
        if answer := program.answer(question):
            parts.append(f"print({answer})")
    return "\n\n".join(filter(None, parts)) + "\n"


def _cell(program: Program, step: Step) -> str:
    part = ", as far as it is needed" if step.output is None else ""
    code = f"# %% Cell {step.number}{part}\n{program.cell(_plain(step))}"
    if not step.pictures:
        return code
    # The charts are closed, or the next one would be drawn over them.
    is_saved = "savefig" in step.code and not any(is_unnamed(one.name) for one in step.pictures)
    return f'{code}\nplt.close("all")' if is_saved else f"{code}\nsave_charts()"


def _comment(texts: list[str]) -> str:
    lines = (line for text in texts for line in textwrap.wrap(" ".join(text.split()), 98))
    return "\n".join(f"# {''.join(filter(str.isprintable, line))}" for line in lines)


def _plain(step: Step) -> Step:
    """Return a step as plain Python: no IPython commands, and its last expression printed."""
    code, tree = step.code, parse_cell(step.code)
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
