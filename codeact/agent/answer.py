"""One turn of a conversation: a question for the model, or a cell of the user's own."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import date
from pathlib import Path

from codeact.agent.prompting.history import room_for_earlier
from codeact.agent.replay.verify import verify
from codeact.agent.run import Branch, CellRunner, Clarifier, QuestionContext, Run
from codeact.agent.run.budget import Budget
from codeact.agent.run.scope import Scope
from codeact.agent.settling import Settler
from codeact.agent.state import State
from codeact.agent.strategies import outcome_of
from codeact.agent.table_changes import change_warnings
from codeact.core.cell import kept_changes
from codeact.core.errors import CodeactError, InputError, one_line
from codeact.core.events import Emit, Finished, Notice, Started, Status, to_each
from codeact.core.text import listed, quoted
from codeact.core.threads import in_thread
from codeact.models.model import Model
from codeact.records import Transcript
from codeact.review.checks.reading import remarks_without_answer
from codeact.review.conclusion import conclude
from codeact.review.reviewer import Outcome

Turn = Callable[[str, State, Emit], Awaitable[Finished]]

_LAPSED = (
    "The model no longer sees these earlier questions: {}. "
    "Repeat any instruction in them that still holds."
)


async def take_turn(turn: Turn, text: str, state: State, listener: Emit) -> Transcript:
    """Call `answer` or `run_own_cell`, and emit a `Finished` event however that ends."""
    transcript, began = Transcript(), time.monotonic()
    emit = to_each([transcript.add, listener])
    end = Finished("error", "Interrupted.")
    try:
        end = await turn(text, state, emit)
    except CodeactError as error:
        end = replace(end, text=str(error))
        raise
    except Exception as error:  # A strategy of the user's may raise anything.
        end = replace(end, text=f"{type(error).__name__}: {one_line(error)}")
        raise
    finally:
        end_turn(end, state, transcript, emit, began)
    return transcript


def end_turn(end: Finished, state: State, transcript: Transcript, emit: Emit, began: float) -> None:
    """Close a turn in the ledger and in the record."""
    if state.branch and transcript.started:
        end = replace(end, abandoned=state.branch.ledger.abandoned)
        if (sandbox := state.branch.kernel.launcher.name) != transcript.started.sandbox:
            end = replace(end, sandbox=sandbox)
        state.branch.end_question(kept_changes(transcript.started, end))
    emit(replace(end, seconds=round(time.monotonic() - began, 3)))


async def answer(question: str, state: State, emit: Emit, journal: Path | None = None) -> Finished:
    """Answer a question, and deliver its files. --verify runs the cells in `journal` again."""
    question = _typed(question, "question", "Ask in plain words.")
    branch = await state.start_kernel(emit)
    model = await state.start_models(emit)
    await begin_turn(question, model, state, branch, emit)
    clarifier = Clarifier(state.setup.clarify, emit)
    settler, standing = Settler(state, clarifier, journal), None
    while standing is None:
        outcome, cautions, branch = await _run_strategy(model, state, clarifier)
        standing = await settler.settled(outcome)
    end = conclude(standing, branch.ledger.current, [*filter(None, [clarifier.of_model])])
    return await finish_answer(end, cautions, state, branch, emit, journal)


async def finish_answer(
    end: Finished,
    cautions: list[str],
    state: State,
    branch: Branch,
    emit: Emit,
    journal: Path | None,
) -> Finished:
    """Verify an answer if that is wanted, add the remaining warnings, and deliver its files."""
    each_once = tuple(dict.fromkeys([*cautions, *end.warnings]))
    end = replace(end, warnings=each_once, abandoned=branch.ledger.abandoned)
    if state.settings.verify and journal and end.status == "answered":
        end = await verify(state.workspace, journal, end, emit)

    kernel, cells = branch.kernel, branch.ledger.current
    warnings = [*state.warnings, *kernel.take_warnings()]
    if lapsed := [quoted(words) for words in dict.fromkeys(state.history.lapsed)]:
        warnings.append(_LAPSED.format(listed(lapsed, 10)))
    state.history.lapsed.clear()
    warnings += change_warnings(branch)
    # An answer in words may rest on any of the cells, and a computed one on the last.
    basis = cells if end.basis == "words" else cells[-1:]
    if kernel.lost_changes or not all(map(branch.ledger.is_repeatable, basis)):
        end = replace(end, repeatable=False)
    state.added, state.warnings = [], []
    return await _with_files(replace(end, warnings=(*warnings, *end.warnings)), state, branch)


async def run_own_cell(code: str, state: State, emit: Emit) -> Finished:
    """Run a cell of the user's own, with no model. Later questions can build on it."""
    code = _typed(code, "cell", "Type some Python.")
    branch = await state.start_kernel(emit)
    await begin_turn(code, None, state, branch, emit)
    state.branch = Branch(branch.kernel, branch.ledger)
    runner = CellRunner(state.briefing.tools_for, emit, lambda _: None)
    entry = await runner.run(branch, 0, code)
    result, room = entry.result, room_for_earlier(state.settings.max_tokens)
    text, output = state.briefing.own_cell(entry, branch.kernel.variables)
    state.history.begin(text, "", room, output, stays=True)
    if result.restart:
        state.history.add("user", result.restart)
    status: Status = "error" if result.error else "answered"
    value = result.ending.value if result.ending else None
    return await _with_files(Finished(status, result.error or entry.answer, value), state, branch)


async def begin_turn(
    text: str, model: Model | None, state: State, branch: Branch, emit: Emit
) -> None:
    """Open a turn in the ledger and in the record. A cell of the user's own has no model."""
    await state.record_tables(emit)  # The files are hashed while the sandbox boots.
    await state.read_definitions()
    was_changed = bool(branch.kernel.changed_tables)
    was_undone = await branch.begin_question(text)
    branch.ledger.forget_old()
    settings, sandbox = state.settings, branch.kernel.launcher.name
    started = Started(text, None, None, sandbox, settings.private, number=state.asked, is_code=True)
    if model:
        started = replace(
            started, model=model.name, host=model.host, strategy=settings.strategy, is_code=False
        )
    emit(replace(started, day=date.today(), definitions=state.workspace.definitions.files))
    # These notes go with the last question, since the history drops one that gets no reply.
    if was_undone:
        state.history.add("user", state.briefing.tables_put_back)
    if was_changed and not branch.kernel.changed_tables:
        state.history.add("user", state.briefing.tables_as_read)
    if restarted := await branch.kernel.recover():
        emit(Notice(restarted))
        state.history.add("user", restarted)


async def _run_strategy(
    model: Model, state: State, clarifier: Clarifier
) -> tuple[Outcome, list[str], Branch]:
    """The strategy's result for the open question, its warnings, and the branch it ended on."""
    briefing, settings, warnings = state.briefing, state.settings, list[str]()
    assert state.branch
    branch = state.branch
    question, emit = branch.ledger.questions[-1], clarifier.emit
    state.history.variables = state.variables
    changed = branch.kernel.changed_tables
    made = [*branch.kernel.variables, *(table.name or "df" for table in changed)]
    made += ["df" for table in changed if table.is_df]
    guide = await in_thread(lambda: briefing.guide(question, made))
    prompt = briefing.question(question, changed, state.added, is_new=True, hint=guide.hint)
    if left_out := state.history.begin(prompt, question, room_for_earlier(settings.max_tokens)):
        emit(Notice(f"To stay within --max-tokens, the model goes on without {left_out}."))
    context = QuestionContext(
        question=question,
        settings=settings,
        model=model,
        role_models=state.roles.by_role,
        briefing=briefing,
        guide=guide,
        # A cell that is cancelled as the scope closes is still recorded, so it emits directly.
        cells=CellRunner(briefing.tools_for, emit, warnings.append, state.setup.confirm),
        clarifier=clarifier,
        scope=Scope(emit),
        budget=Budget(settings),
        warnings=warnings,
    )
    run = Run.first(context, state.history, branch)
    try:
        outcome = await outcome_of(state.setup.strategy, run)
    finally:
        branch = run.state.branch
        state.branch = Branch(branch.kernel, branch.ledger)
    if outcome.status == "limit":
        outcome = replace(outcome, reading=remarks_without_answer(branch.ledger, ""))
    return outcome, warnings, branch


async def _with_files(end: Finished, state: State, branch: Branch) -> Finished:
    if (folder := state.setup.out_dir) is None:
        return end
    return await in_thread(lambda: branch.handover.deliver(end, folder, branch.live_formulas()))


def _typed(text: object, noun: str, advice: str) -> str:
    """The user's text, without surrounding space or characters that cannot be stored."""
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"The {noun} is empty. {advice}")
    return text.encode(errors="replace").decode().strip()
