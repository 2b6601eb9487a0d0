from collections.abc import Sequence
from pathlib import Path

from codeact.cli.output import fail, show
from codeact.conversation import Conversation
from codeact.errors import CodeactError
from codeact.events import Event, Fleeting
from codeact.settings import Settings
from codeact.terminal import Terminal
from codeact.threads import blocking


def answer_question(
    question: str, files: Sequence[str], settings: Settings, save: Path | None, as_json: bool
) -> int:
    terminal = Terminal()
    events: list[Event] = []

    def remember(event: Event) -> None:
        if not isinstance(event, Fleeting):
            events.append(event)

    conversation = Conversation(files, {}, settings, [terminal, remember], save)
    try:
        answer = blocking(conversation.ask(question))
    except CodeactError as error:
        return fail(error, events, as_json)
    else:
        status = show(answer, as_json)
        terminal.footer(answer)
        return status
    finally:
        blocking(conversation.close())
