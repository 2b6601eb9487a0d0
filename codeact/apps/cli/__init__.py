"""The `codeact` command: its subcommands, and how an error becomes a line and an exit status.

Each subcommand's file imports its work inside the function, so that help, a typo and Tab do not
wait for pandas, and so that the sandbox can boot while the libraries load.
"""

import atexit
import contextlib
import gc
import json
import sys
from collections.abc import Sequence

import click

from codeact.apps.cli import (
    ask,
    cache,
    chat,
    compare,
    completion,
    doctor,
    export,
    inspect,
    mcp,
    replay,
    report,
    runs,
    strategies,
    web,
)
from codeact.apps.cli.options import usage_error
from codeact.apps.cli.output import INTERRUPTED, fail, to_stdout
from codeact.apps.cli.signals import tidy_on_signals
from codeact.core.errors import CodeactError, one_line
from codeact.core.systems import require_unix

_RUN_CODE = ("ask", "chat", "compare", "mcp", "replay", "report", "web")
_JSON_BESIDE_ERROR: dict[str, dict[str, object]] = {
    "inspect": {"tables": [], "warnings": []},
    "compare": {"results": [], "differences": [], "trials": []},
    "runs": {"runs": []},
    "report": {"status": "error", "warnings": [], "files": []},
}
"""What these commands' --json holds beside `error`. The others print a failed answer."""


@click.group(
    commands=[
        ask.ask,
        cache.cache,
        chat.chat,
        compare.compare,
        completion.complete,
        completion.completion,
        doctor.doctor,
        export.export,
        inspect.inspect,
        mcp.mcp,
        replay.replay,
        report.report,
        runs.runs,
        strategies.strategies,
        web.web,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Defaults and named models go in a settings file. `codeact doctor` shows where it lies.",
)
@click.version_option(package_name="codeact", message="%(prog)s %(version)s")
def cli() -> None:
    """Ask questions about your tables. A model writes Python, and a sandbox runs it.

    \b
    # Ask one question
    codeact ask "Which drink sold the most cups?" sales.csv
    # Explore, with questions that build on each other
    codeact chat sales.csv costs.xlsx
    # Hand the last analysis on
    codeact export last analysis.ipynb
    """


def main() -> None:
    # Imports make many objects and no garbage, so the collector need not search them every
    # 700 allocations, nor once more as the process ends.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    with tidy_on_signals():
        sys.exit(run(sys.argv[1:] or ["--help"]))


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    error: CodeactError
    try:
        if arguments and arguments[0] in _RUN_CODE and {"-h", "--help"}.isdisjoint(arguments):
            require_unix()
        with cli.make_context("codeact", [*arguments]) as context:
            return cli.invoke(context) or 0
    except click.exceptions.Exit as done:  # The help or the version has been shown.
        return done.exit_code
    except (KeyboardInterrupt, EOFError):
        return INTERRUPTED
    except click.UsageError as misuse:
        error = usage_error(misuse, "See --help.")
    except CodeactError as failure:
        error = failure
    except Exception as surprise:  # A program that reads --json still gets its object.
        if not isinstance(surprise, OSError):
            sys.excepthook(type(surprise), surprise, surprise.__traceback__)
        error = CodeactError(f"codeact failed unexpectedly ({one_line(surprise)}).")

    as_json = "--json" in arguments
    if as_json and (keys := _JSON_BESIDE_ERROR.get(arguments[0])):
        with contextlib.suppress(CodeactError), to_stdout():
            print(json.dumps({**keys, "error": str(error)}))
        return fail(error, [], as_json=False)
    return fail(error, [], as_json)
