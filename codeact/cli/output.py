"""What goes to stdout, and the exit status."""

import contextlib
import io
import json
import sys
from collections.abc import Iterator, Sequence

from codeact.answer import Answer
from codeact.errors import CodeactError, InputError, ModelError, SandboxError
from codeact.events import Event, Finished
from codeact.printing import printable
from codeact.terminal import discard

ANSWERED, UNTRUSTED, BAD_INPUT, UNAVAILABLE = range(4)


def show(answer: Answer, as_json: bool) -> int:
    with to_stdout():
        if as_json:
            json.dump(answer.to_dict(), sys.stdout)  # in pieces, as a frame's records are long
        print("" if as_json else printable(answer.text))
    return ANSWERED if answer.status in ("answered", "unanswerable") else UNTRUSTED


def fail(error: CodeactError, events: Sequence[Event], as_json: bool) -> int:
    print(f"Error: {printable(str(error))}", file=sys.stderr)
    if as_json:
        show(Answer([Finished("error", str(error)), *events]), as_json)
    if isinstance(error, ModelError | SandboxError):
        return UNAVAILABLE
    return BAD_INPUT if isinstance(error, InputError) else UNTRUSTED


@contextlib.contextmanager
def interruption_shown(events: Sequence[Event], as_json: bool) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if as_json:
            show(Answer([Finished("error", "Interrupted."), *events]), as_json)
        raise


def stdout_kept_clear() -> contextlib.AbstractContextManager[object]:
    """What a user's tool prints is no part of the answer."""
    return contextlib.redirect_stdout(sys.stderr)


@contextlib.contextmanager
def to_stdout() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has read enough
        discard(sys.stdout)
