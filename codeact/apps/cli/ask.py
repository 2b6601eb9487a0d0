from collections.abc import Sequence
from pathlib import Path

from codeact.agent.conversation import Conversation
from codeact.agent.strategies import Strategy
from codeact.apps.api.confirm import ask_the_user
from codeact.apps.api.terminal import Terminal
from codeact.apps.cli.output import fail, interruption_shown, show, stdout_kept_clear
from codeact.core.errors import CodeactError, InputError
from codeact.core.events import Event, Fleeting
from codeact.core.settings.options import Settings
from codeact.core.threads import blocking
from codeact.kernel.launchers.head_start import HeadStart
from codeact.kernel.tools import HostTools


def answer_question(
    question: str,
    files: Sequence[str],
    settings: Settings,
    tools: Sequence[str],
    search: str | None,
    save: Path | None,
    confirm: bool,
    as_json: bool,
    ahead: HeadStart,
) -> int:
    terminal = Terminal()
    events: list[Event] = []

    def remember(event: Event) -> None:
        if not isinstance(event, Fleeting):
            events.append(event)

    if confirm and "-" in files:
        raise InputError("--confirm reads your choices from standard input. Name a file, not -.")
    asker = ask_the_user if confirm else None
    with interruption_shown(events, as_json), stdout_kept_clear():
        own, listeners = HostTools(tools, search), (terminal, remember)
        strategy = Strategy(settings.strategy)
        conversation = Conversation.about(
            files, {}, settings, strategy, listeners, own, save, asker, ahead=ahead
        )
    try:
        with interruption_shown(events, as_json), stdout_kept_clear():
            answer = blocking(conversation.ask(question))
    except CodeactError as error:
        return fail(error, events, as_json)
    else:
        status = show(answer, as_json)
        terminal.footer(answer)
        return status
    finally:
        blocking(conversation.close())
