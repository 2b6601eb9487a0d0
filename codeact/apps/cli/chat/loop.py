"""The loop of a chat: it reads lines and follows them, until the user leaves."""

import contextlib
import sys
from collections.abc import Sequence

from codeact.agent.conversation import Conversation
from codeact.agent.state import Setup
from codeact.agent.strategies import Strategy
from codeact.agent.workspace import Sources
from codeact.apps.api.confirm import ask_the_user, on_a_thread
from codeact.apps.cli.chat.commands import Leave, follow
from codeact.apps.cli.chat.keyboard import Keyboard, PipedInput, typing_hidden
from codeact.apps.cli.chat.screen import ChatScreen
from codeact.apps.cli.output import ANSWERED, fail, stdout_kept_clear
from codeact.core.errors import CodeactError, Terminated, one_line
from codeact.core.settings.options import Settings
from codeact.core.threads import blocking
from codeact.kernel.launchers.head_start import HeadStart
from codeact.kernel.tools import HostTools


def converse(
    files: Sequence[str],
    settings: Settings,
    tools: Sequence[str],
    search: str | None,
    save: str | None,
    confirm: bool,
    resume: str | None,
    ahead: HeadStart,
) -> int:
    """Hold the chat, and return the exit status. For lines from a pipe, that is their worst."""
    screen = ChatScreen()
    is_typed = sys.stdin.isatty() and sys.stderr.isatty()
    lines = Keyboard(screen, settings.keep) if is_typed else PipedInput(screen)
    asker = on_a_thread(lambda code: ask_the_user(code, lines.choice)) if confirm else None
    with stdout_kept_clear():
        setup = Setup(settings, Strategy(settings.strategy), HostTools(tools, search), asker)
        opening = Conversation.open(
            Sources(files), setup, [screen.notice], save=save, resume=resume, ahead=ahead
        )
        conversation = blocking(opening)
    try:
        screen.open(conversation)
        worst = ANSWERED
        with contextlib.suppress(Leave, EOFError):
            while True:
                worst = max(worst, _follow_safely(screen, lines.read(), is_typed))
        screen.close()
        return ANSWERED if is_typed else worst
    finally:
        screen.terminal.settle()
        blocking(conversation.close())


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
