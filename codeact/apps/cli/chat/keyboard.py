"""Where the lines come from: a line editor, or a pipe."""

import contextlib
import re
import sys
import termios
from collections.abc import Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.filters import is_searching
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output

from codeact.apps.cli.chat.completion import ChatCompleter
from codeact.apps.cli.chat.screen import ChatScreen
from codeact.core.errors import Terminated, hide_passwords
from codeact.records.recent import is_keeping, state_folder


class Keyboard:
    """Reads lines from a person, with history and completion."""

    def __init__(self, screen: ChatScreen, keep: bool) -> None:
        self._screen = screen
        self._output = create_output(sys.stderr)  # Standard output is for the answers.
        self._editor = PromptSession[str](
            history=_history(keep),
            completer=ChatCompleter(screen),
            auto_suggest=AutoSuggestFromHistory(),
            key_bindings=_keys(),
            multiline=True,
            prompt_continuation=lambda width, *_: " " * width,
            reserve_space_for_menu=4,
            output=self._output,
        )

    def read(self) -> str:
        self._screen.say("")
        prompt = FormattedText(
            [("bold ansicyan", f"{self._screen.conversation.state.asked + 1} › ")]
        )
        try:
            return self._editor.prompt(prompt)
        except Terminated:
            raise
        except KeyboardInterrupt:
            if not self._editor.default_buffer.text:
                self._screen.say("To leave, press Ctrl-D or type /quit.", "dim")
            return ""

    def choice(self, prompt: str) -> str:
        """Return the reply to --confirm or to a question, or nothing after Ctrl-C or Ctrl-D.

        This runs on another thread. Ctrl-C is a key here, so no reader is left to take later lines.
        """
        # A prompt wraps only its last line, and would cut a long question off.
        *lines, last = prompt.split("\n")
        if lines:
            self._screen.say("\n".join(lines))
        with contextlib.suppress(KeyboardInterrupt, EOFError):
            return PromptSession[str](output=self._output).prompt(last) + "\n"
        return ""


@contextlib.contextmanager
def typing_hidden() -> Iterator[None]:
    """Turn the echo off, so that what is typed ahead waits for the next prompt."""
    before = termios.tcgetattr(0)
    termios.tcsetattr(0, termios.TCSANOW, [*before[:3], before[3] & ~termios.ECHO, *before[4:]])
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # The window may have been closed.
            termios.tcsetattr(0, termios.TCSANOW, before)


class PipedInput:
    """Reads lines from a pipe, and echoes each as if it had been typed."""

    def __init__(self, screen: ChatScreen) -> None:
        self._screen = screen

    def read(self) -> str:
        if not (line := self._line()):
            raise EOFError
        if line.strip():
            number = self._screen.conversation.state.asked + 1
            self._screen.say(f"\n{number} › {hide_passwords(line.strip())}", "bold")
        return line

    def choice(self, prompt: str) -> str:
        line = self._line()
        self._screen.say(prompt + line.strip())
        return line

    def _line(self) -> str:
        # Unbuffered: a thread that waits in `sys.stdin` would crash the interpreter at Ctrl-C.
        with open(0, "rb", buffering=0, closefd=False) as typed:
            return typed.readline().decode("utf-8-sig", errors="replace")


class _HistoryWithoutAddresses(FileHistory):
    """Keeps a line with an address only in memory, since any part of one may be a secret."""

    def store_string(self, string: str) -> None:
        if "://" not in string:
            super().store_string(string)


def _history(keep: bool) -> History:
    """Return the line history. It may tell as much as the data, so it is kept only if runs are."""
    with contextlib.suppress(OSError):
        if keep and is_keeping():
            path = state_folder() / "history"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            return _HistoryWithoutAddresses(path)
    return InMemoryHistory()


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def send_or_go_on(event: KeyPressEvent) -> None:
        """Send the line, unless it is Python that is not yet complete."""
        buffer = event.current_buffer
        python = re.match(r"(?is)\s*/py(?:\s+|$)(.*)", buffer.text)
        if python and (indent := _next_indent(buffer.text, python[1])) is not None:
            buffer.insert_text("\n" + " " * indent)
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline()

    return keys


def _next_indent(line: str, code: str) -> int | None:
    """Return the next line's indent, or None if the cell is complete.

    After `/py` on a line of its own, only an empty line ends the cell.
    """
    from IPython.core.inputtransformer2 import TransformerManager

    state, indent = TransformerManager().check_complete(code)
    first, last = line.partition("\n")[0], line.rpartition("\n")[2]
    if state == "incomplete" or (first.strip().lower() == "/py" and last.strip()):
        return int(indent or 0)
    return None
