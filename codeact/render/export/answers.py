"""A run's questions and answers as a document."""

from collections.abc import Iterator

from codeact.core.values import to_text
from codeact.records import Question, SavedRun
from codeact.records.transcript import Trace
from codeact.render.citations import cited
from codeact.render.code.program import caveats
from codeact.render.document import blocks as b
from codeact.render.export.parts import cell_blocks, charts_of, data_blocks, grids_of


def answers_in(run: SavedRun) -> b.Document:
    body: list[b.Block] = []
    code: list[b.Block] = []
    is_one = len(run.questions) == 1
    for number, question in enumerate(run.questions, 1):
        cells = [ran for ran in Trace(question.events).cells if not ran.is_abandoned]
        body += [b.Heading(question.title)] * (not is_one)
        body += _answer(question)
        for ran in (ran for ran in cells if not ran.cell.error):
            caption = [b.Words(f"From cell {ran.number}.")]
            body += [b.Picture(png, words, caption) for png, words in charts_of(ran)]
        end = question.finished
        body += [
            b.said(line, "aside") for line in (*cited(end.citations, number), *caveats(question))
        ]
        body += [b.Alert("Warnings", end.warnings)] * bool(end.warnings)
        code += [b.Heading(question.title, 2)] * (not is_one and bool(cells))
        code += [block for ran in cells for block in cell_blocks(ran, "")]
    models = dict.fromkeys(filter(None, (question.started.model for question in run.questions)))
    return b.Document(
        run.questions[0].title if is_one else "Questions and answers",
        f"Answered by {', '.join(models)}" if models else "Cells of your own",
        body,
        [
            *[b.Heading("The code")] * bool(code),
            *code,
            b.Heading("The data"),
            *data_blocks(run.loaded),
        ],
    )


def _answer(question: Question) -> Iterator[b.Block]:
    text, value = question.finished.text, to_text(question.finished.value)
    if text.startswith(value) and (grids := grids_of(question.finished.value)):
        yield from grids
        text = text.removeprefix(value).strip()
    if "  " in text:
        yield b.Listing(text)
        return
    for line in filter(str.strip, text.splitlines()):
        parts = line.split("**") if line.count("**") % 2 == 0 else [line]
        yield b.Paragraph([b.Words(part, bool(at % 2)) for at, part in enumerate(parts)])
