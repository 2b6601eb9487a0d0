"""A run as a Jupyter notebook, with the outputs that it had."""

import json
from typing import Any

from codeact.core.values import to_text
from codeact.records import Question, Step
from codeact.render.captions import caveats, cited
from codeact.render.code.program import ENTER_FOLDER, Program
from codeact.render.document.markdown import inline, markdown_of
from codeact.render.parts import prose

Part = dict[str, Any]


def notebook(program: Program, seal: str) -> str:
    notice = "A model wrote these cells, and here they run with no sandbox: read them first."
    cells = [_code(program.setup(program.uses_files), [])]
    for number, question in enumerate(program.run.questions, 1):
        title, additions = f"# {inline(question.title)}", program.additions(number)
        if number == 1:
            cells.insert(0, _markdown(title, notice))
        elif question.steps or additions or not question.started.is_code:
            cells.append(_markdown(title))
        if additions:
            cells.append(_code(additions, []))
        cells += [_step(program, step) for step in question.steps]
        if answer := program.answer(question):
            cells.append(_code(answer, [_shown("text/plain", to_text(question.finished.value))]))
        if not question.started.is_code:
            cells.append(_markdown(*_conclusion(question, number)))
    count = 0
    for at, cell in enumerate(cells):
        cell["id"] = f"cell-{at}"
        if cell["cell_type"] == "code":
            cell["execution_count"] = count = count + 1
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"codeact": seal, "kernelspec": kernel, "language_info": {"name": "python"}}
    whole = {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"


def _step(program: Program, step: Step) -> Part:
    lines = program.cell(step).split("\n")
    if program.uses_files:  # A cell magic such as %%time must stay on the first line.
        lines.insert(1 if lines[0].startswith("%%") else 0, ENTER_FOLDER)
    outputs = [_shown("image/png", picture.base64) for picture in step.pictures]
    if step.output:
        outputs.insert(0, {"output_type": "stream", "name": "stdout", "text": f"{step.output}\n"})
    return _code("\n".join(lines), outputs)


def _conclusion(question: Question, number: int) -> list[str]:
    end = question.finished
    remarks = [*cited(end, number), *(f"Warning: {w}" for w in end.warnings)]
    listed = "\n".join(f"- {inline(remark)}" for remark in (*remarks, *caveats(question)))
    title = "No answer" if end.status in ("error", "limit") else "The answer, as it was given"
    return [f"## {title}", markdown_of(prose(end.text)), listed]


def _markdown(*paragraphs: str) -> Part:
    source = "\n\n".join(filter(None, paragraphs))
    return {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(keepends=True)}


def _code(source: str, outputs: list[Part]) -> Part:
    lines = source.splitlines(keepends=True)
    return {"cell_type": "code", "metadata": {}, "source": lines, "outputs": outputs}


def _shown(kind: str, content: str) -> Part:
    return {"output_type": "display_data", "metadata": {}, "data": {kind: content}}
