"""What the commands print, and their exit statuses."""

import contextlib
import io
import json
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from codeact.core.errors import CodeactError, InputError, ModelError, SandboxError
from codeact.core.text import printable, wrapped

if TYPE_CHECKING:
    from codeact.apps.api.answer import Answer
    from codeact.core.events import Event

ANSWERED, UNTRUSTED, BAD_INPUT, UNAVAILABLE = range(4)
INTERRUPTED = 130


def say(line: str) -> None:
    """Print a line on stderr, which is for all but the result."""
    print(printable(line), file=sys.stderr)


def show(answer: "Answer", as_json: bool) -> int:
    """Print the answer, and return its exit status."""
    with to_stdout():
        if as_json:
            json.dump(answer.to_dict(), sys.stdout)  # It is written in pieces, as it may be long.
        print("" if as_json else wrapped(printable(answer.formatted), sys.stdout))
    return ANSWERED if answer.status in ("answered", "unanswerable") else UNTRUSTED


def fail(error: CodeactError, events: Sequence["Event"], as_json: bool) -> int:
    """Print the error, in JSON with the work so far, and return its exit status."""
    say(f"Error: {error}")
    if as_json:
        _show_failure(str(error), events)
    if isinstance(error, ModelError | SandboxError):
        return UNAVAILABLE
    return BAD_INPUT if isinstance(error, InputError) else UNTRUSTED


@contextlib.contextmanager
def interruption_shown(events: Sequence["Event"], as_json: bool) -> Iterator[None]:
    """Print the JSON object even if Ctrl-C ends the block."""
    try:
        yield
    except KeyboardInterrupt:
        if as_json:
            _show_failure("Interrupted.", events)
        raise


def _show_failure(text: str, events: Sequence["Event"]) -> None:
    from codeact.apps.api.answer import Answer
    from codeact.core.events import Finished
    from codeact.records import Transcript

    with contextlib.suppress(CodeactError):  # If stdout is full, the first error says more.
        show(Answer(Transcript([Finished("error", text), *events])), as_json=True)


def stdout_kept_clear() -> contextlib.AbstractContextManager[object]:
    """Send to stderr whatever the block prints: a user's tool must not write into the answer."""
    return contextlib.redirect_stdout(sys.stderr)


@contextlib.contextmanager
def to_stdout() -> Iterator[None]:
    """Let the block print its result, whatever the encoding, and even if the reader has gone."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        from codeact.apps.api.terminal import discard

        discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):  # A closed pipe is fine: `| head` had enough.
            raise CodeactError(f"Cannot write the output ({error.strerror or error}).") from None
