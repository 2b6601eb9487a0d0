"""A run's questions and answers as a document, with the work behind them as its appendix."""

from collections.abc import Iterator, Mapping

from codeact.core.table.record import Table
from codeact.core.text import listed
from codeact.records import Question, SavedRun, questions_in
from codeact.records.transcript import CellRecord
from codeact.render import captions, outline, parts
from codeact.render.clean import clean_copy
from codeact.render.document import blocks as b
from codeact.render.document.wording import day_in_words
from codeact.render.export.formats import Data
from codeact.render.figures import for_people
from codeact.render.rows import row_folds

_LIMIT = (
    "A figure that is traced to a cell was computed from the data; whether the code fits the "
    "question is for the reader to judge."
)


def run_document(run: SavedRun, data: Data) -> b.Document:
    """Return a run as a document. That of a report shows all that its roles did."""
    questions = questions_in(run.events) if run.is_report else run.questions
    body: list[b.Block] = []
    work: list[b.Block] = []
    for number, question in enumerate(questions, 1):
        steps = [*_work(question, number)]
        if len(questions) > 1:
            part = f" (part {number} of {len(questions)})" if run.is_report else ""
            body.append(b.Heading(question.title + part))
            if steps:
                work.append(b.Heading(question.title + part, 2))
        body += _answer(question, number, data.tables if number > data.outdated else {})
        work += steps
    if work:
        work.insert(0, b.Heading("How it was worked out"))
    models = dict.fromkeys(filter(None, (question.started.model for question in questions)))
    return b.Document(
        questions[0].title if len(questions) == 1 else "Questions and answers",
        f"Answered by {', '.join(models)}" if models else "Cells of your own",
        body,
        [*work, b.Heading("The data"), *parts.data_blocks(run.loaded), b.plain(_LIMIT, "aside")],
    )


def clean_run_document(run: SavedRun) -> b.Document:
    """Return the answers alone, with their charts and whatever a reader must be warned of."""
    questions = [q for q in run.questions if not q.started.is_code] or run.questions
    body: list[b.Block] = []
    for question in questions:
        if len(questions) > 1:
            body.append(b.Heading(question.title))
        body += _result(question, has_notes=False)
    # Most notes hold for every answer, so each is said once, at the end.
    notes = dict.fromkeys(note for question in questions for note in question.finished.notes)
    if notes and len(questions) > 1:
        body.append(b.Heading("Notes on the data"))
    body += (b.plain(f"Note: {note}", "aside") for note in notes)
    sources = listed([table.name for table in run.tables_used if not table.totals_of], 4)
    day = questions[-1].started.day
    byline = filter(None, (day_in_words(day) if day else "", sources and f"from {sources}"))
    title = questions[0].title if len(questions) == 1 else "Questions and answers"
    return clean_copy(b.Document(title, " · ".join(byline), body))


def _result(question: Question, has_notes: bool = True) -> Iterator[b.Block]:
    end = for_people(question.finished)
    if not question.started.is_code and (verdict := captions.VERDICTS.get(end.status)):
        yield b.Alert(verdict)
    yield from parts.answer_blocks(end, is_for_paper=True)
    yield from parts.charts_in(question.transcript.pictures)
    if end.warnings:
        yield b.Alert("Warnings", end.warnings)
    yield from (b.plain(f"Note: {note}", "aside") for note in end.notes if has_notes)


def _answer(question: Question, number: int, tables: Mapping[str, Table]) -> Iterator[b.Block]:
    end, started, transcript = question.finished, question.started, question.transcript
    if started.is_code:
        yield b.Listing(started.question, "code")
    yield from _result(question)
    yield from row_folds(transcript, tables)
    sources = captions.by_source(end.citations, number)
    for line in captions.cited(end, number):
        source = line.partition(":")[0]
        first = sources[source][0]
        anchor = _anchor(first.question or number, first.cell) if first.cell else ""
        yield b.Paragraph([b.Words(source, anchor=anchor), b.Words(line[len(source) :])], "aside")
    if end.status == "answered":
        yield from (b.plain(caveat, "aside") for caveat in captions.caveats(question))
    if not started.is_code:
        status = f"{end.status}, and confirmed by a clean run" if end.verified else end.status
        yield b.plain(f"Status: {status} · {captions.credit(started, transcript.usage)}", "aside")


def _work(question: Question, number: int) -> Iterator[b.Block]:
    transcript = question.transcript
    yield from parts.timeline(transcript.root)
    yield from (b.Flowchart(*titled) for titled in outline.graphs(transcript.root))
    for step in transcript.steps:
        if not isinstance(step, CellRecord):
            yield from parts.step_blocks(step)
            continue
        yield from parts.step_blocks(step, _anchor(number, step.number))
        if step.is_abandoned:
            yield from parts.charts_in(step.pictures)


def _anchor(question: int, cell: int) -> str:
    return f"cell-{cell}" if question == 1 else f"q{question}-cell-{cell}"
