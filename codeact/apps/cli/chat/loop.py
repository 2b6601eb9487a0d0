"""The loop of a chat: it reads lines and follows them, until the user leaves."""

import contextlib
import sys
from collections.abc import Sequence

from codeact.apps.api.clarify import ask_to_choose, awaitable
from codeact.apps.cli.chat.commands import Leave, follow
from codeact.apps.cli.chat.keyboard import Keyboard, PipedInput, typing_hidden
from codeact.apps.cli.chat.screen import ChatScreen
from codeact.apps.cli.opening import Opening
from codeact.apps.cli.output import ANSWERED, fail
from codeact.core.errors import CodeactError, Terminated, one_line


def converse(files: Sequence[str], opening: Opening) -> int:
    """Hold the chat, and return the exit status. For lines from a pipe, that is their worst."""
    screen = ChatScreen()
    is_typed = sys.stdin.isatty() and sys.stderr.isatty()
    lines = Keyboard(screen, opening.settings.keep) if is_typed else PipedInput(screen)

    def clarify(question: str, choices: Sequence[str]) -> str | None:
        screen.terminal.settle()
        return ask_to_choose(question, choices, lines.choice)

    # The next line of a pipe is the next question, and never a reply.
    person = awaitable(clarify) if is_typed else None
    try:
        screen.open(opening.conversation(files, [screen.notice], lines.choice, person))
        worst = ANSWERED
        with contextlib.suppress(Leave, EOFError):
            while True:
                worst = max(worst, _follow_safely(screen, lines.read(), is_typed))
        screen.close()
        return ANSWERED if is_typed else worst
    finally:
        screen.terminal.settle()


def _follow_safely(screen: ChatScreen, line: str, is_typed: bool) -> int:
    """Follow one line, and return its exit status. No error in it ends the conversation."""
    try:
        with typing_hidden() if is_typed else contextlib.nullcontext():
            return follow(screen, line.strip())
    except KeyboardInterrupt as interrupt:
        if isinstance(interrupt, Terminated) or not is_typed:
            raise
        screen.terminal.settle()
        screen.say("\nStopped.", "yellow")
        return ANSWERED
    except CodeactError as error:
        return fail(error, [], as_json=False)
    except Exception as error:  # A strategy of the user's may raise anything.
        return fail(CodeactError(f"{type(error).__name__}: {one_line(error)}."), [], as_json=False)
