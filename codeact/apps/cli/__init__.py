"""The command line: its start, and what becomes of an error."""

import sys
from collections.abc import Sequence

from codeact.apps.cli.output import fail, to_stdout
from codeact.apps.cli.signals import tidy_on_signals
from codeact.core.errors import CodeactError, one_line

INTERRUPTED = 130
_EMPTY: dict[str, dict[str, object]] = {
    "inspect": {"tables": [], "warnings": []},
    "compare": {"results": [], "differences": [], "trials": []},
    "report": {"status": "error", "warnings": [], "files": []},
}
"""What these commands' --json holds beside an error."""


def main() -> None:
    with tidy_on_signals():
        sys.exit(run(sys.argv[1:] or ["--help"]))


def run(arguments: Sequence[str]) -> int:
    """Gives the exit status."""
    try:
        if arguments[0] == "__complete":  # a press of Tab, which need not wait for the parser
            from codeact.apps.cli.completion import reply

            print(*reply(arguments[1], arguments[2:]), sep="\n")
            return 0

        if not arguments[1:] and arguments[0] in ("-h", "--help"):  # nor need this
            from codeact.apps.cli.help import of_program

            with to_stdout():
                print(of_program())
            return 0

        from codeact.apps.cli.parser import parse

        return parse(arguments)()
    except (KeyboardInterrupt, EOFError):
        return INTERRUPTED
    except CodeactError as failure:
        error = failure
    except Exception as surprise:  # a program that reads --json still gets its object
        if not isinstance(surprise, OSError):
            sys.excepthook(type(surprise), surprise, surprise.__traceback__)
        error = CodeactError(f"codeact failed unexpectedly ({one_line(surprise)}).")

    as_json, empty = "--json" in arguments, _EMPTY.get(arguments[0])
    if as_json and empty:
        import json

        print(json.dumps({**empty, "error": str(error)}))
    return fail(error, [], as_json and not empty)
