"""Runs a comparison, with a progress bar, and writes its reports."""

import json
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from codeact.agent.conversation import check_names
from codeact.agent.strategies import Strategy
from codeact.apps.cli import compare_screen as screen
from codeact.apps.cli.grammar import Given
from codeact.apps.cli.output import ANSWERED, BAD_INPUT, UNAVAILABLE, stdout_kept_clear, to_stdout
from codeact.apps.cli.tally import Tally
from codeact.core.errors import InputError
from codeact.core.settings.choices import strategies_in
from codeact.core.settings.file import read_config
from codeact.core.settings.options import PLAN_FORMATS, Settings
from codeact.core.text import counted, printable
from codeact.core.threads import blocking
from codeact.kernel.tools import HostTools
from codeact.tables import read_meanings
from codeact.workflows.compare import questions, sheets
from codeact.workflows.compare.contest import Contest, Plan
from codeact.workflows.compare.folder import REPORTS, Folder
from codeact.workflows.compare.page import page
from codeact.workflows.compare.summary import Figures, Prices, summarise


def plan_from(given: Given, settings: Settings, repeats: int) -> Plan:
    """In `settings`, the plan format, the strategy and the model are still lists."""
    names = strategies_in(",".join(comma_list(settings.strategy, "--strategy")))
    known = questions_from(given["questions"], given["files"] or [], given["answer"])
    asked = questions.chosen(known, comma_list(given["tag"], "--tag"), given["limit"])
    formats = comma_list(given["plan_format"], "--plan-format") or [*PLAN_FORMATS]
    if not given["plan_format"] and "plan_format" in read_config().values:
        formats = [settings.plan_format]
    models = comma_list(settings.model, "--model")
    with stdout_kept_clear():
        own = HostTools(given["tool"] or [], given["search"])
        strategies = {name: Strategy(name) for name in names}
    if formats != ["code"]:  # only code can be guided, and all formats must get the same help
        if settings.guide:
            raise InputError(
                "--guide helps code alone, so add --plan-format code, or leave it out."
            )
        settings = replace(settings, guide=False)
    settings = replace(settings, plan_format=Settings.plan_format, strategy=Settings.strategy)
    return Plan(asked, formats, strategies, [*models] or [None], repeats, settings, own)


def questions_from(
    first: str | None, files: Sequence[str], answer: str | None
) -> list[questions.Question]:
    if first is not None and files:
        if first.endswith(".jsonl") and Path(first).is_file():
            raise InputError("A questions file names its own tables, so give no FILE after it.")
        return [questions.one_question(first, files, answer)]
    if answer is not None:
        raise InputError("--answer goes with one question and its files.")
    return questions.read_questions(questions.sample_questions() if first is None else Path(first))


def comma_list(given: str | None, option: str) -> list[str]:
    names = [*dict.fromkeys(filter(None, map(str.strip, (given or "").split(","))))]
    if given is not None and not names:
        raise InputError(f"{option} names nothing. Give names, with commas between them.")
    return names


def prices_from(given: Sequence[str], models: Sequence[str]) -> Prices:
    prices = {}
    for one in given:
        model, _, pair = one.rpartition("=")
        try:
            sent, written = map(float, pair.split("/"))
        except ValueError:
            sent = written = math.nan
        if not (0 <= sent < math.inf and 0 <= written < math.inf):
            raise InputError(
                "--price takes what a million tokens cost, in and out, as 0.4/1.6 or "
                f"MODEL=0.4/1.6; not {one!r}."
            )
        if model and models and model not in models:
            raise InputError(f"--price names {model!r}, which --model does not.")
        prices[model] = sent, written
    return prices


def run_comparison(
    plan: Plan, concurrency: int, prices: Prices, out: Path | None, as_json: bool
) -> int:
    for plan_format in plan.plan_formats:
        check_names(replace(plan.settings, plan_format=plan_format), [*plan.strategies.values()])
    read_meanings(plan.settings.describe)
    folder, total = Folder(out, plan.fingerprint), len(plan.tasks()) * len(plan.models)
    is_finished = False
    try:
        with Tally(total) as tally, stdout_kept_clear():
            tally.say(f"{counted(total, 'trial')}, kept in {folder.path}")
            contest = Contest(plan, folder, concurrency, tally.show, tally.count)
            try:
                blocking(contest.run())
            except KeyboardInterrupt:
                tally.say("Interrupted. The same command goes on from here.", "yellow")
                raise
        summary = summarise(plan, contest.entrants, contest.trials, prices)
        problem = _problem(contest, total)
        summary |= {"folder": str(folder.path.absolute()), "error": problem}
        texts = (
            json.dumps(summary, indent=1) + "\n",
            sheets.results_csv(summary),
            sheets.trials_csv(summary),
            page(summary, plan.questions, contest.trials),
        )
        paths = [folder.write(*report) for report in zip(REPORTS, texts, strict=True)]
        is_finished = not problem
    finally:
        folder.close(is_finished)
    with to_stdout():
        if as_json:
            print(json.dumps(summary))
        else:
            _show(summary)
    tally.say(f"Wrote {paths[-1]}, and JSON and CSV beside it.")
    if not problem:
        return ANSWERED
    print(printable(f"Error: {problem}"), file=sys.stderr)
    is_input = all(isinstance(error, InputError) for error in contest.errors)
    return BAD_INPUT if is_input else UNAVAILABLE


def _problem(contest: Contest, total: int) -> str | None:
    if not contest.errors:
        return None
    missing = total - sum(trial.is_done for trial in contest.trials)
    causes = " ".join([*dict.fromkeys(map(str, contest.errors))][:3])
    return (
        f"{causes} Not scored: {missing:,} of {total:,} trials; the same command runs just those."
    )


def _show(summary: Figures) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 200)
    with console.capture() as shown:
        for line in screen.lines(summary, console.width):
            console.print(line, soft_wrap=True)
    print(shown.get(), end="")
