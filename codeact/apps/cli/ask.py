"""`codeact ask`: the answer goes to stdout, and the work to stderr."""

from typing import Any

import click

from codeact.apps.cli.opening import Opening
from codeact.apps.cli.options import Command, files_argument, json_option, table_options
from codeact.apps.cli.output import fail, interruption_shown, show, stdout_kept_clear
from codeact.core.errors import CodeactError, InputError


@click.command(cls=Command, params=table_options("ask"))
@click.argument("question", help="In plain words, between quotes.")
@files_argument()
@json_option
def ask(question: str, files: tuple[str, ...], as_json: bool, **options: Any) -> int:
    """Answer one question about some tables.

    \b
    # Ask about one file
    codeact ask "Which drink sold the most cups?" sales.csv
    # Join two, and record the work
    codeact ask "Margin by product?" sales.csv costs.xlsx --save margin.jsonl
    # Use a model on this machine
    codeact ask "Chart the sales by month" sales.csv \\
        --base-url http://localhost:11434/v1 --model qwen3
    # Send the model no values, and give the result to a program
    codeact ask "Median pay by team?" staff.xlsx --private --json
    """
    if options["confirm"] and "-" in files:
        raise InputError("--confirm reads your choices from standard input. Name a file, not -.")
    with Opening(**options) as opening:
        from codeact.apps.api.answer import Answer
        from codeact.apps.api.terminal import Terminal
        from codeact.core.events import Event, Fleeting
        from codeact.core.threads import blocking

        terminal = Terminal()
        events: list[Event] = []

        def remember(event: Event) -> None:
            if not isinstance(event, Fleeting):
                events.append(event)

        try:
            with interruption_shown(events, as_json), stdout_kept_clear():
                conversation = opening.conversation(files, [terminal, remember])
                answer = Answer(blocking(conversation.ask(question)))
        except CodeactError as error:
            return fail(error, events, as_json)
        status = show(answer, as_json)
        terminal.footer(answer)
        return status
