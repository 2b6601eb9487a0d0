"""`codeact ask`: the answer goes to stdout, and the work to stderr."""

from typing import Any

import click

from codeact.apps.cli.options import Command, files_argument, json_option, table_options
from codeact.apps.cli.output import fail, interruption_shown, show, stdout_kept_clear
from codeact.apps.cli.process import head_start
from codeact.core.errors import CodeactError, InputError
from codeact.core.settings.layers import resolve_settings


@click.command(cls=Command, params=table_options("ask"))
@click.argument("question", help="In plain words, between quotes.")
@files_argument()
@json_option
def ask(
    question: str,
    files: tuple[str, ...],
    tool: list[str] | None,
    search: str | None,
    save: str | None,
    confirm: bool | None,
    as_json: bool,
    **options: Any,
) -> int:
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
    if confirm and "-" in files:
        raise InputError("--confirm reads your choices from standard input. Name a file, not -.")
    settings = resolve_settings(**options)
    with head_start(settings) as ahead:
        from codeact.agent.conversation import Conversation
        from codeact.agent.state import Setup
        from codeact.agent.strategies import Strategy
        from codeact.agent.workspace import Sources
        from codeact.apps.api.answer import Answer
        from codeact.apps.api.confirm import ask_the_user, on_a_thread
        from codeact.apps.api.terminal import Terminal
        from codeact.core.events import Event, Fleeting
        from codeact.core.threads import blocking
        from codeact.kernel.tools import HostTools

        terminal = Terminal()
        events: list[Event] = []

        def remember(event: Event) -> None:
            if not isinstance(event, Fleeting):
                events.append(event)

        asker = on_a_thread(ask_the_user) if confirm else None
        with interruption_shown(events, as_json), stdout_kept_clear():
            own, listeners = HostTools(tool or [], search), (terminal, remember)
            setup = Setup(settings, Strategy(settings.strategy), own, asker)
            opening = Conversation.open(Sources(files), setup, listeners, save=save, ahead=ahead)
            conversation = blocking(opening)
        try:
            with interruption_shown(events, as_json), stdout_kept_clear():
                answer = Answer(blocking(conversation.ask(question)))
        except CodeactError as error:
            return fail(error, events, as_json)
        else:
            status = show(answer, as_json)
            terminal.footer(answer)
            return status
        finally:
            blocking(conversation.close())
