"""`codeact chat`: lines from the user, until they leave."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

from codeact.agent.conversation import Conversation
from codeact.agent.strategies import Strategy
from codeact.apps.api.confirm import ask_the_user
from codeact.apps.cli.chat.commands import Leave, follow
from codeact.apps.cli.chat.keyboard import Keyboard, Piped, typing_hidden
from codeact.apps.cli.chat.sitting import Sitting
from codeact.apps.cli.output import ANSWERED, fail, stdout_kept_clear
from codeact.core.errors import CodeactError, InputError, Terminated, one_line
from codeact.core.settings.options import Settings
from codeact.core.threads import blocking
from codeact.kernel.launchers.head_start import HeadStart
from codeact.kernel.tools import HostTools


def converse(
    files: Sequence[str],
    settings: Settings,
    tools: Sequence[str],
    search: str | None,
    save: Path | None,
    confirm: bool,
    resume: str | None,
    ahead: HeadStart,
) -> int:
    """Where the lines come from a pipe, the exit status is the worst of theirs."""
    if not files and not resume:
        raise InputError("Name a file to talk about, or go on with --resume last.")
    if "-" in files:
        raise InputError("chat reads your questions from standard input. Name a file, not -.")
    sitting = Sitting()
    is_typed = sys.stdin.isatty() and sys.stderr.isatty()
    lines = Keyboard(sitting, settings.keep) if is_typed else Piped(sitting)
    asker = (lambda code: ask_the_user(code, lines.choice)) if confirm else None
    with stdout_kept_clear():
        own, strategy = HostTools(tools, search), Strategy(settings.strategy)
        conversation = Conversation.about(
            files, {}, settings, strategy, [sitting.notice], own, save, asker, resume, ahead
        )
    try:
        sitting.open(conversation)
        worst = ANSWERED
        with contextlib.suppress(Leave, EOFError):
            while True:
                worst = max(worst, _one_line(sitting, lines.read(), is_typed))
        sitting.close()
        return ANSWERED if is_typed else worst
    finally:
        sitting.terminal.settle()
        blocking(conversation.close())


def _one_line(sitting: Sitting, line: str, is_typed: bool) -> int:
    """Nothing that goes wrong here ends the conversation."""
    try:
        with typing_hidden() if is_typed else contextlib.nullcontext():
            return follow(sitting, line.strip())
    except KeyboardInterrupt as interrupt:
        if isinstance(interrupt, Terminated) or not is_typed:
            raise
        sitting.terminal.settle()
        sitting.say("\nStopped.", "yellow")
        return ANSWERED
    except CodeactError as error:
        return fail(error, [], as_json=False)
    except Exception as error:  # as from a strategy of the user's
        return fail(CodeactError(f"{type(error).__name__}: {one_line(error)}."), [], as_json=False)
