"""The command line. Each command imports its work late, so that `--help` is quick."""

import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from codeact.errors import CodeactError, InputError, one_line
from codeact.settings import Settings

INTERRUPTED = 130

app = typer.Typer(
    help="Ask questions about your tables. A model writes Python, and a sandbox runs it.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _option(name: str, metavar: str, help: str) -> object:
    return typer.Option(name, metavar=metavar, help=help)


Model = Annotated[
    str | None,
    _option(
        "--model",
        "NAME",
        "A model of the endpoint; or, to run here, `embedded`, a hub name or a path. "
        "[env: CODEACT_MODEL]",
    ),
]
BaseUrl = Annotated[
    str | None,
    _option(
        "--base-url",
        "URL",
        "An OpenAI-compatible endpoint; its key is OPENAI_API_KEY. [env: OPENAI_BASE_URL]",
    ),
]
Sandbox = Annotated[
    str | None,
    _option(
        "--sandbox",
        "NAME",
        "auto (the default), docker, bubblewrap, or none to run the model's code on this "
        "machine. [env: CODEACT_SANDBOX]",
    ),
]


@app.command(epilog='Example: codeact ask "Which drink sold the most cups?" sales.csv')
def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="In plain words.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="CSV files.")],
    model: Model = None,
    base_url: BaseUrl = None,
    plan_format: Annotated[
        str, _option("--plan-format", "NAME", "How the model writes its plan.")
    ] = Settings.plan_format,
    strategy: Annotated[
        str, _option("--strategy", "NAME", "How the model is driven.")
    ] = Settings.strategy,
    sandbox: Sandbox = None,
    max_steps: Annotated[
        int, _option("--max-steps", "N", "The most model calls.")
    ] = Settings.max_steps,
    max_tokens: Annotated[
        int, _option("--max-tokens", "N", "The most tokens, in and out, over all calls.")
    ] = Settings.max_tokens,
    timeout: Annotated[
        float, _option("--timeout", "SECONDS", "The time limit of one cell.")
    ] = Settings.timeout,
    memory: Annotated[
        str, _option("--memory", "SIZE", "The sandbox's memory limit.")
    ] = Settings.memory,
    private: Annotated[
        bool, typer.Option("--private", help="Send names, types and counts, but no cell value.")
    ] = False,
    save: Annotated[Path | None, _option("--save", "PATH", "Record the run in this file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> int:
    """Answer one question about CSV files."""
    from codeact.cli.ask import answer_question

    settings = Settings(
        model=model,
        base_url=base_url,
        plan_format=plan_format,
        strategy=strategy,
        sandbox=sandbox,
        max_steps=max_steps,
        max_tokens=max_tokens,
        timeout=timeout,
        memory=memory,
        private=private,
    )
    return answer_question(question, files, settings, save, as_json)


@app.command()
def doctor(model: Model = None, base_url: BaseUrl = None, sandbox: Sandbox = None) -> int:
    """Show what works on this machine, and how to fix what doesn't."""
    from codeact.cli.doctor import examine

    return examine(Settings(model=model, base_url=base_url, sandbox=sandbox))


def main() -> None:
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

    sys.exit(fail(error, [], as_json="--json" in arguments))
