"""`%load_ext codeact`: the magics `%ask` and `%%ask`."""

import inspect
import textwrap
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)

from codeact.apps.api.answer import Answer
from codeact.apps.api.jupyter import short_tracebacks
from codeact.apps.notebook import questions
from codeact.apps.notebook.request import read_request
from codeact.apps.notebook.session import Session
from codeact.core.settings.layers import READ_KEYWORDS
from codeact.core.settings.options import OPTIONS


@magics_class
class AskMagics(Magics):
    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self._names = shell.user_ns
        self.session = Session()

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def ask(
        self, line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None
    ) -> Answer | None:
        """Ask about the notebook's DataFrames, or about files, in plain words.

        ::

            %ask Which drink sold most?             the notebook's DataFrames, or a follow-up
            %ask sales costs: What is the margin?   these tables; the first is df
            best = %ask sales.csv: Which day was best?

            %%ask sales.csv costs --model NAME
            A question of any length.

        It returns the Answer, which has `.value`, `.code` and `.to_cell()`.
        With no question, it says what the conversation is about.

        --new            start afresh
        --reset          undo the changes to tables that you have asked for
        --export PATH    write it all to a file, such as .ipynb or .html; --force overwrites
        --save PATH      record it, for `codeact replay`
        """
        if line.strip() in ("-h", "--help"):
            print(inspect.getdoc(AskMagics.ask))
            return None
        own = dict(local_ns or {})  # Inside a function, its own variables come first.
        names = own | self._names | own
        with short_tracebacks():
            return self.session.serve(read_request(line, cell, names), names)


def _options_help() -> str:
    """Return the end of the magic's help, which names the options that it takes from the table."""
    flags = {name: one.flag for name, one in OPTIONS.items() if "%ask" in one.commands}
    del flags["save"]
    reading = ", ".join(flags.pop(name) for name in READ_KEYWORDS)
    paragraphs = (
        f"These options of `codeact ask` hold until you change them: {', '.join(flags.values())}.",
        f"These go with the tables that are named beside them: {reading}.",
    )
    return "\n\n".join(textwrap.fill(text, 92, break_on_hyphens=False) for text in paragraphs)


AskMagics.ask.__doc__ = f"{inspect.getdoc(AskMagics.ask)}\n\n{_options_help()}"


def load(shell: InteractiveShell) -> None:
    shell.register_magics(AskMagics(shell))
    questions.install(shell)


def unload(shell: InteractiveShell) -> None:
    questions.uninstall(shell)
    manager = shell.magics_manager
    assert manager
    manager.registry.pop(AskMagics.__name__).session.close()
    for kind in ("line", "cell"):
        del manager.magics[kind]["ask"]
