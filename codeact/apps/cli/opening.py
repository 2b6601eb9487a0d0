"""How `ask` and `chat` open their conversation: the sandbox starts first, the libraries later."""

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from codeact.apps.cli.output import stdout_kept_clear
from codeact.core.settings.layers import resolve_settings

if TYPE_CHECKING:
    from codeact.agent.conversation import Conversation
    from codeact.agent.run import Clarify
    from codeact.core.events import Emit


class Opening(contextlib.ExitStack):
    """Starts the sandbox at once, and closes it and the conversation at the end of its block.

    A command makes one before its heavy imports, so that the sandbox boots while they load.
    """

    def __init__(
        self,
        tool: list[str] | None,
        search: str | None,
        save: str | None,
        confirm: bool | None,
        resume: str | None = None,
        **options: Any,
    ) -> None:
        from codeact.kernel.launchers.head_start import HeadStart
        from codeact.kernel.launchers.launcher import QUIET_BLAS

        super().__init__()
        self._tools, self._search, self._confirm = tool or [], search, confirm
        self._save, self._resume = save, resume
        self.settings = resolve_settings(**options)
        os.environ.update(QUIET_BLAS | os.environ)
        self._ahead = self.enter_context(contextlib.closing(HeadStart(self.settings)))

    def conversation(
        self,
        files: Sequence[str],
        listeners: Sequence["Emit"],
        read_choice: Callable[[str], str] | None = None,
        clarify: "Clarify | None" = None,
    ) -> "Conversation":
        """Read the files, and return the conversation. `read_choice` reads a reply to --confirm."""
        from codeact.agent.conversation import Conversation
        from codeact.agent.state import Setup
        from codeact.agent.strategies import Strategy
        from codeact.agent.workspace import Sources
        from codeact.apps.api.confirm import ask_the_user, on_a_thread
        from codeact.core.threads import blocking
        from codeact.kernel.tools import HostTools

        asker = on_a_thread(lambda code: ask_the_user(code, read_choice)) if self._confirm else None
        with stdout_kept_clear():
            tools = HostTools(self._tools, self._search)
            setup = Setup(
                self.settings, Strategy(self.settings.strategy), tools, asker, clarify=clarify
            )
            opening = Conversation.open(
                Sources(files),
                setup,
                listeners,
                save=self._save,
                resume=self._resume,
                ahead=self._ahead,
            )
            conversation = blocking(opening)
        self.callback(lambda: blocking(conversation.close()))
        return conversation
