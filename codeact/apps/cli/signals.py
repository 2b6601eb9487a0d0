"""SIGTERM and a closed terminal end a command as tidily as Ctrl-C does."""

import contextlib
import signal
import sys
from collections.abc import Iterator

from codeact.core.errors import Terminated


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

    hang_up = () if sys.platform == "win32" else (signal.SIGHUP,)
    for number in (signal.SIGTERM, *hang_up):
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        if received:
            with contextlib.suppress(OSError):
                sys.stdout.flush()
            signal.raise_signal(received[0])
