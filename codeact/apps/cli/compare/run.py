"""Runs a comparison, with a progress bar, and writes its reports."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from codeact.agent.state import check_names
from codeact.apps.cli.compare import screen
from codeact.apps.cli.compare.progress import ProgressBar
from codeact.apps.cli.output import (
    ANSWERED,
    BAD_INPUT,
    UNAVAILABLE,
    say,
    stdout_kept_clear,
    to_stdout,
)
from codeact.core.errors import InputError
from codeact.core.text import counted
from codeact.core.threads import blocking
from codeact.tables import read_meanings
from codeact.tables.databases.sources import server_named_by
from codeact.workflows.compare import questions, sheets
from codeact.workflows.compare.comparison import Comparison
from codeact.workflows.compare.folder import Folder
from codeact.workflows.compare.page import page
from codeact.workflows.compare.plan import TrialPlan
from codeact.workflows.compare.summary import JsonDict, Prices, summarise


def questions_from(
    first: str | None, files: Sequence[str], answer: str | None
) -> list[questions.EvalQuestion]:
    """Return the questions that the arguments name: one, a file of them, or the samples."""
    if first is not None and files:
        if first.endswith(".jsonl") and Path(first).is_file():
            raise InputError("A questions file names its own tables, so give no FILE after it.")
        return [questions.one_question(first, files, answer)]
    if answer is not None:
        raise InputError("--answer goes with one question and its files.")
    return questions.read_questions(questions.sample_questions() if first is None else Path(first))


def run_comparison(
    plan: TrialPlan, concurrency: int, prices: Prices, out: Path | None, as_json: bool
) -> int:
    """Run the trials, write and show the results, and return the exit status."""
    for plan_format in plan.plan_formats:
        check_names(replace(plan.settings, plan_format=plan_format), [*plan.strategies.values()])
    sources = {source for question in plan.questions for source in question.files}
    if any(map(server_named_by, sources)) and plan.plan_formats != ["code"]:
        raise InputError("Only code can query a database server. Add --plan-format code.")
    read_meanings(plan.settings.describe)
    folder, total = Folder(out, plan.key), len(plan.tasks()) * len(plan.models)
    is_finished = False
    try:
        with ProgressBar(total) as progress, stdout_kept_clear():
            progress.say(f"{counted(total, 'trial')}, kept in {folder.path}")
            comparison = Comparison(plan, folder, concurrency, progress.show, progress.count)
            try:
                blocking(comparison.run())
            except KeyboardInterrupt:
                progress.say("Interrupted. The same command goes on from here.", "yellow")
                raise
        summary = summarise(plan, comparison.variants, comparison.trials, prices)
        problem = _problem(comparison, total)
        summary |= {"folder": str(folder.path.absolute()), "error": problem}
        texts = (
            json.dumps(summary, indent=1) + "\n",
            sheets.results_csv(summary),
            sheets.trials_csv(summary),
            page(summary, plan.questions, comparison.trials),
        )
        paths = folder.write_reports(texts, progress.say)
        is_finished = not problem
    finally:
        folder.close(is_finished)
    with to_stdout():
        if as_json:
            print(json.dumps(summary))
        else:
            _show(summary)
    progress.say(f"Wrote {paths[-1]}, and JSON and CSV beside it.")
    if not problem:
        return ANSWERED
    say(f"Error: {problem}")
    is_input = all(isinstance(error, InputError) for error in comparison.errors)
    return BAD_INPUT if is_input else UNAVAILABLE


def _problem(comparison: Comparison, total: int) -> str | None:
    """Return why some trials were not scored, if any were not."""
    if not comparison.errors:
        return None
    missing = total - sum(trial.is_done for trial in comparison.trials)
    causes = " ".join([*dict.fromkeys(map(str, comparison.errors))][:3])
    return (
        f"{causes} Not scored: {missing:,} of {total:,} trials; the same command runs just those."
    )


def _show(summary: JsonDict) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 200)
    with console.capture() as shown:
        for line in screen.lines(summary, console.width):
            console.print(line, soft_wrap=True)
    print(shown.get(), end="")
