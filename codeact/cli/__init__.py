"""The command line. Each command imports its work late, so that `--help` is quick."""

import json
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from codeact.cli import options as shared
from codeact.cli.options import count, option, reading_from, roles_from
from codeact.cli.signals import tidy_on_signals
from codeact.errors import CodeactError, InputError, one_line
from codeact.settings import Settings, steps_for

INTERRUPTED = 130
_EMPTY: dict[str, dict[str, list[object]]] = {
    "inspect": {"tables": [], "warnings": []},
    "compare": {"results": [], "differences": [], "trials": []},
}
"""What these commands' --json holds beside an error."""

app = typer.Typer(
    help="Ask questions about your tables. A model writes Python, and a sandbox runs it.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command(epilog='Example: codeact ask "Which drink sold the most cups?" sales.csv')
def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="In plain words.")],
    files: shared.Files,
    model: shared.Model = None,
    base_url: shared.BaseUrl = None,
    plan_format: Annotated[
        str,
        option("--plan-format", "NAME", "How the model writes its plan: code, json, xml or text."),
    ] = Settings.plan_format,
    tools: shared.ToolSet = Settings.tools,
    tool: shared.Tools = None,
    strategy: Annotated[
        str,
        option(
            "--strategy",
            "NAME",
            "How the model is driven: one that `codeact strategies` lists, or MODULE:FUNCTION.",
        ),
    ] = Settings.strategy,
    role: shared.Roles = None,
    sandbox: shared.Sandbox = None,
    max_steps: shared.MaxSteps = None,
    max_tokens: shared.MaxTokens = Settings.max_tokens,
    timeout: shared.Timeout = Settings.timeout,
    memory: shared.Memory = Settings.memory,
    private: shared.Private = False,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Show each cell, and wait for run, edit or stop.")
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Run the cells again in a clean sandbox, and compare.")
    ] = False,
    no_keep: Annotated[
        bool, typer.Option("--no-keep", help="Do not keep this run as `last`.")
    ] = False,
    save: Annotated[Path | None, option("--save", "PATH", "Record the run in this file.")] = None,
    as_json: shared.Json = False,
    delimiter: shared.Delimiter = None,
    encoding: shared.Encoding = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheets = None,
    date_order: shared.DateOrder = None,
    decimal: shared.Decimal = None,
    types: shared.Types = None,
    raw: shared.Raw = False,
    describe: shared.Describe = None,
) -> int:
    """Answer one question about some tables."""
    from codeact.cli.ask import answer_question

    settings = Settings(
        model=model,
        base_url=base_url,
        plan_format=plan_format,
        tools=tools,
        strategy=strategy,
        roles=roles_from(role),
        sandbox=sandbox,
        max_steps=steps_for(max_steps, [strategy]),
        max_tokens=max_tokens,
        timeout=timeout,
        memory=memory,
        private=private,
        verify=verify,
        keep=not no_keep,
        reading=reading_from(
            delimiter, encoding, header_row, sheet, date_order, decimal, types, raw
        ),
        describe=describe,
    )
    return answer_question(question, files, settings, tool or [], save, confirm, as_json)


@app.command(epilog="Example: codeact chat sales.csv")
def chat(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE...", help="As for `ask`. With --resume: newer files, if any."),
    ] = None,
    resume: Annotated[
        str | None, option("--resume", "RUN", "Go on from a saved conversation, or from `last`.")
    ] = None,
    model: shared.Model = None,
    base_url: shared.BaseUrl = None,
    plan_format: Annotated[
        str,
        option("--plan-format", "NAME", "How the model writes its plan: code, json, xml or text."),
    ] = Settings.plan_format,
    tools: shared.ToolSet = Settings.tools,
    tool: shared.Tools = None,
    strategy: Annotated[
        str,
        option(
            "--strategy",
            "NAME",
            "How the model is driven: one that `codeact strategies` lists, or MODULE:FUNCTION.",
        ),
    ] = Settings.strategy,
    role: shared.Roles = None,
    sandbox: shared.Sandbox = None,
    max_steps: shared.MaxSteps = None,
    max_tokens: shared.MaxTokens = Settings.max_tokens,
    timeout: shared.Timeout = Settings.timeout,
    memory: shared.Memory = Settings.memory,
    private: shared.Private = False,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Show each cell, and wait for run, edit or stop.")
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Run the cells again in a clean sandbox, and compare.")
    ] = False,
    no_keep: Annotated[
        bool, typer.Option("--no-keep", help="Do not keep this run as `last`.")
    ] = False,
    save: Annotated[Path | None, option("--save", "PATH", "Record the run in this file.")] = None,
    delimiter: shared.Delimiter = None,
    encoding: shared.Encoding = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheets = None,
    date_order: shared.DateOrder = None,
    decimal: shared.Decimal = None,
    types: shared.Types = None,
    raw: shared.Raw = False,
    describe: shared.Describe = None,
) -> int:
    """Hold a conversation about some tables. Type /help in it for its commands."""
    from codeact.cli.chat import converse

    settings = Settings(
        model=model,
        base_url=base_url,
        plan_format=plan_format,
        tools=tools,
        strategy=strategy,
        roles=roles_from(role),
        sandbox=sandbox,
        max_steps=steps_for(max_steps, [strategy]),
        max_tokens=max_tokens,
        timeout=timeout,
        memory=memory,
        private=private,
        verify=verify,
        keep=not no_keep,
        reading=reading_from(
            delimiter, encoding, header_row, sheet, date_order, decimal, types, raw
        ),
        describe=describe,
    )
    return converse(files or [], settings, tool or [], save, confirm, resume)


@app.command(epilog="Example: codeact replay last april.csv")
def replay(
    run: shared.Run,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Newer files, to take the places of the run's."),
    ] = None,
    sandbox: shared.Sandbox = None,
    timeout: Annotated[
        float | None,
        option("--timeout", "SECONDS", "The time limit of one cell, if not the run's."),
    ] = None,
    memory: Annotated[
        str | None, option("--memory", "SIZE", "The sandbox's memory limit, if not the run's.")
    ] = None,
    tool: Annotated[
        list[str] | None,
        option("--tool", "MODULE:FUNCTION", "Call this tool afresh, not as it was recorded."),
    ] = None,
    as_json: shared.Json = False,
    delimiter: shared.Delimiter = None,
    encoding: shared.Encoding = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheets = None,
    date_order: shared.DateOrder = None,
    decimal: shared.Decimal = None,
    types: shared.Types = None,
) -> int:
    """Run a saved analysis again, with no model."""
    from codeact.cli.output import interruption_shown, show, stdout_kept_clear
    from codeact.stored import replayed
    from codeact.terminal import Terminal
    from codeact.tools import HostTools

    reading = reading_from(
        delimiter, encoding, header_row, sheet, date_order, decimal, types, False
    )
    terminal = Terminal()
    with interruption_shown([], as_json), stdout_kept_clear():
        own = HostTools(tool or [])
        answer = replayed(run, files or [], sandbox, timeout, memory, reading, own, terminal)
    status = show(answer, as_json)
    terminal.footer(answer)
    return status


@app.command(epilog="Example: codeact export last analysis.ipynb")
def export(
    run: shared.Run,
    out: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="Ends in .ipynb, .py, .md or .html; or .jsonl for the run itself."
        ),
    ],
    force: Annotated[bool, typer.Option("--force", help="Replace OUT, whatever it holds.")] = False,
) -> int:
    """Write a run as a notebook, a script or a page."""
    from codeact.exports import export_run
    from codeact.printing import printable

    for warning in export_run(run, out, force):
        print(printable(f"Warning: {warning}"), file=sys.stderr)
    print(printable(f"Wrote {out}"), file=sys.stderr)
    return 0


@app.command(epilog="Example: codeact compare questions.jsonl --plan-format code,json --repeats 3")
def compare(
    first: Annotated[
        str | None,
        typer.Argument(
            metavar="[QUESTIONS.jsonl | QUESTION]",
            help="A file of questions and their answers; or one question. The default is the "
            "sample questions.",
        ),
    ] = None,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="The one question's tables.")
    ] = None,
    answer: Annotated[
        str | None, option("--answer", "VALUE", "The one question's right answer, as text or JSON.")
    ] = None,
    plan_format: Annotated[
        str, option("--plan-format", "NAME,...", "The formats to compare.")
    ] = "code,json,xml,text",
    strategy: Annotated[
        str, option("--strategy", "NAME,...", "The strategies to compare, or all.")
    ] = Settings.strategy,
    role: shared.Roles = None,
    model: Annotated[
        str | None, option("--model", "NAME,...", "The models to compare. [env: CODEACT_MODEL]")
    ] = None,
    base_url: shared.BaseUrl = None,
    tools: shared.ToolSet = Settings.tools,
    tool: shared.Tools = None,
    repeats: Annotated[int, count("--repeats", 1000, "How often each is asked each question.")] = 1,
    tag: Annotated[
        str | None, option("--tag", "TAG,...", "Only the questions with any of these tags.")
    ] = None,
    limit: Annotated[
        int | None, count("--limit", None, "Only a fixed sample of this many questions.")
    ] = None,
    concurrency: Annotated[
        int, count("--concurrency", 64, "How many trials run at once, each in its own sandbox.")
    ] = 4,
    price: Annotated[
        list[str] | None,
        option("--price", "[MODEL=]IN/OUT", "What a million tokens cost. May be repeated."),
    ] = None,
    out: Annotated[
        Path | None, option("--out", "DIR", "The folder for reports and runs. It is resumed.")
    ] = None,
    sandbox: shared.Sandbox = None,
    max_steps: shared.MaxSteps = None,
    max_tokens: shared.MaxTokens = Settings.max_tokens,
    timeout: shared.Timeout = Settings.timeout,
    memory: shared.Memory = Settings.memory,
    private: shared.Private = False,
    as_json: shared.Json = False,
    delimiter: shared.Delimiter = None,
    encoding: shared.Encoding = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheets = None,
    date_order: shared.DateOrder = None,
    decimal: shared.Decimal = None,
    types: shared.Types = None,
    raw: shared.Raw = False,
    describe: shared.Describe = None,
) -> int:
    """Score plan formats, strategies and models on the same questions."""
    from codeact.cli.compare import comma_list, prices_from, questions_from, run_comparison
    from codeact.cli.output import stdout_kept_clear
    from codeact.comparing.contest import Plan
    from codeact.comparing.questions import chosen
    from codeact.strategies import NAMES, Strategy
    from codeact.tools import HostTools

    listed = comma_list(strategy, "--strategy")
    names = [name for one in listed for name in (NAMES if one == "all" else [one])]
    settings = Settings(
        model=model,
        base_url=base_url,
        tools=tools,
        roles=roles_from(role),
        sandbox=sandbox,
        max_steps=steps_for(max_steps, names),
        max_tokens=max_tokens,
        timeout=timeout,
        memory=memory,
        private=private,
        keep=False,
        reading=reading_from(
            delimiter, encoding, header_row, sheet, date_order, decimal, types, raw
        ),
        describe=describe,
    )
    asked = chosen(questions_from(first, files or [], answer), comma_list(tag, "--tag"), limit)
    formats = comma_list(plan_format, "--plan-format")
    models = comma_list(settings.model, "--model")
    with stdout_kept_clear():
        own, strategies = HostTools(tool or []), {name: Strategy(name) for name in names}
    plan = Plan(asked, formats, strategies, [*models] or [None], repeats, settings, own)
    prices = prices_from(price or [], models)
    return run_comparison(plan, concurrency, prices, out, as_json)


@app.command(epilog="Example: codeact strategies hierarchy > flow.mmd")
def strategies(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A strategy, or MODULE:FUNCTION.")
    ] = None,
) -> int:
    """List the strategies and their roles, or print one's flow as Mermaid."""
    from codeact.cli.strategies import show_strategies

    return show_strategies(name)


@app.command(epilog="Example: codeact inspect sales.xlsx")
def inspect(
    files: shared.Files,
    as_json: shared.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print one table as clean CSV.")] = False,
    table: Annotated[str | None, option("--table", "NAME", "Show only this table.")] = None,
    delimiter: shared.Delimiter = None,
    encoding: shared.Encoding = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheets = None,
    date_order: shared.DateOrder = None,
    decimal: shared.Decimal = None,
    types: shared.Types = None,
    raw: shared.Raw = False,
    describe: shared.Describe = None,
) -> int:
    """Show how files are read, with no model and no sandbox."""
    if as_json and as_csv:
        raise InputError("--json and --csv exclude each other. Choose one.")
    reading = reading_from(delimiter, encoding, header_row, sheet, date_order, decimal, types, raw)

    from codeact.cli.inspect import inspect_files

    form = "json" if as_json else "csv" if as_csv else "text"
    return inspect_files(files, reading, describe, table, form)


@app.command()
def doctor(
    model: shared.Model = None, base_url: shared.BaseUrl = None, sandbox: shared.Sandbox = None
) -> int:
    """Show what works on this machine, and how to fix what doesn't."""
    from codeact.cli.doctor import examine

    return examine(Settings(model=model, base_url=base_url, sandbox=sandbox))


def main() -> None:
    with tidy_on_signals():
        _run()


def _run() -> None:
    arguments = sys.argv[1:] or ["--help"]
    try:
        sys.exit(app(arguments, prog_name="codeact", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(INTERRUPTED)
    except typer.TyperException as misuse:
        error: CodeactError = InputError(f"{misuse.format_message().rstrip('.')}. See --help.")
    except CodeactError as failure:
        error = failure
    except Exception as surprise:  # a program that reads --json still gets its object
        if not isinstance(surprise, OSError):
            traceback.print_exc()
        error = CodeactError(f"codeact failed unexpectedly ({one_line(surprise)}).")

    from codeact.cli.output import fail

    as_json, empty = "--json" in arguments, _EMPTY.get(arguments[0])
    if as_json and empty:
        print(json.dumps({**empty, "error": str(error)}))
    sys.exit(fail(error, [], as_json and not empty))
