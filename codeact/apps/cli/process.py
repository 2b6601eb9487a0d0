"""How a command's process starts its sandbox early, and ends tidily on a signal."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codeact.core.errors import Terminated
from codeact.core.settings.options import Settings

if TYPE_CHECKING:
    from codeact.kernel.launchers.head_start import HeadStart


def head_start(settings: Settings) -> "contextlib.closing[HeadStart]":
    """Start the sandbox. Call this before the heavy imports, so that it boots while they load."""
    from codeact.kernel.launchers.head_start import HeadStart
    from codeact.kernel.launchers.launcher import QUIET_BLAS

    os.environ.update(QUIET_BLAS | os.environ)
    return contextlib.closing(HeadStart(settings))


@contextlib.contextmanager
def tidy_on_signals() -> Iterator[None]:
    """Let SIGTERM and a closed terminal clean up as Ctrl-C does.

    The process then dies of that signal, as its parent expects. A second one ends it at once.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        received.append(number)
        raise Terminated

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        if received:
            with contextlib.suppress(OSError):
                sys.stdout.flush()
            signal.raise_signal(received[0])
