"""`codeact compare`: which trials the command line asks for."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from codeact.apps.cli.options import Command, files_argument, json_option, offering, table_options
from codeact.apps.cli.output import stdout_kept_clear
from codeact.core.errors import InputError, check_choice
from codeact.core.settings.file import read_config
from codeact.core.settings.layers import resolve_settings
from codeact.core.settings.options import PLAN_FORMATS, Settings
from codeact.core.settings.strategies import strategies_in

_OPTIONS = table_options(
    "compare",
    plan_format={
        "metavar": "NAME,...",
        "help": "Any of code, json, xml and text.",
        "default": "all",
    },
    strategy={"metavar": "NAME,...", "help": "Strategies, or all."},
    model={"metavar": "MODEL,...", "help": "Named models from your settings, or the endpoint's."},
)


@click.command(cls=Command, params=_OPTIONS)
@click.argument(
    "questions",
    required=False,
    help="A .jsonl file of questions and their answers, or one question in plain words. "
    "The default is the sample questions.",
    shell_complete=offering(paths="files"),
)
@files_argument("The one question's tables.", required=False)
@click.option("--answer", metavar="VALUE", help="The one question's right answer, as text or JSON.")
@click.option("--tag", metavar="TAG,...", help="Only the questions with any of these tags.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Only a fixed sample of N questions."
)
@click.option(
    "--repeats",
    type=click.IntRange(1, 1000),
    default=1,
    show_default=True,
    metavar="N",
    help="How often each question is asked.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 64),
    default=4,
    show_default=True,
    metavar="N",
    help="How many trials run at once, each in its own sandbox.",
)
@click.option(
    "--out",
    metavar="DIR",
    help="The folder for reports and runs. It is resumed.",
    shell_complete=offering(paths="folders"),
)
@click.option(
    "--price",
    metavar="[MODEL=]IN/OUT",
    multiple=True,
    help="What a million tokens cost. Repeatable.",
)
@json_option
def compare(
    questions: str | None,
    files: tuple[str, ...],
    answer: str | None,
    tag: str | None,
    limit: int | None,
    repeats: int,
    concurrency: int,
    out: str | None,
    price: tuple[str, ...],
    plan_format: str | None,
    tool: list[str] | None,
    search: str | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Score plan formats, strategies and models side by side.

    \b
    # All four plan formats, on ten of the sample questions
    codeact compare --limit 10
    # Two named models, on your own questions
    codeact compare questions.jsonl --model work,local --plan-format code
    # Two strategies on one question, five times each
    codeact compare "How many cups were sold?" sales.csv --answer 3636 \\
        --strategy act,reflect --repeats 5
    """
    if plan_format is None:
        plan_format = read_config().values.get("plan_format", ",".join(PLAN_FORMATS))
    formats = _comma_list(plan_format, "--plan-format")
    for name in formats:
        check_choice("plan format", name, PLAN_FORMATS)
    if formats != ["code"]:  # Only code can be guided, and all formats must get the same help.
        if options["guide"]:
            raise InputError("--guide helps code alone. Add --plan-format code, or leave it out.")
        options["guide"] = False
    # In these settings, the strategy and the model are still lists.
    settings = resolve_settings(**options, plan_format="code", keep=False, verify=False)
    names = strategies_in(",".join(_comma_list(settings.strategy, "--strategy")))
    models = _comma_list(settings.model, "--model")
    prices = _prices(price, models)

    from codeact.agent.strategies import Strategy
    from codeact.apps.cli.compare.run import questions_from, run_comparison
    from codeact.kernel.tools import HostTools
    from codeact.workflows.compare.plan import TrialPlan
    from codeact.workflows.compare.questions import chosen

    asked = chosen(questions_from(questions, files, answer), _comma_list(tag, "--tag"), limit)
    with stdout_kept_clear():
        tools = HostTools(tool or [], search)
        strategies = {name: Strategy(name) for name in names}
    settings = replace(settings, strategy=Settings.strategy)
    own = [name for name in (*(tool or []), search or "") if ":" in name]
    plan = TrialPlan(asked, formats, strategies, [*models] or [None], repeats, settings, tools, own)
    return run_comparison(plan, concurrency, prices, None if out is None else Path(out), as_json)


def _comma_list(given: str | None, option: str) -> list[str]:
    names = [*dict.fromkeys(filter(None, map(str.strip, (given or "").split(","))))]
    if given is not None and not names:
        raise InputError(f"{option} names nothing. Give names, with commas between them.")
    return names


def _prices(given: Sequence[str], models: Sequence[str]) -> dict[str, tuple[float, float]]:
    """Return each model's price, in and out. The price with no name is for all others."""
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
