from collections.abc import Mapping, Sequence
from typing import Any

from codeact.apps.api.saved_runs import replayed
from codeact.apps.api.terminal import Terminal
from codeact.apps.cli.output import interruption_shown, show, stdout_kept_clear
from codeact.kernel.tools import HostTools


def replay_and_show(
    run: str, files: Sequence[str], choices: Mapping[str, Any], tools: Sequence[str], as_json: bool
) -> int:
    terminal = Terminal()
    with interruption_shown([], as_json), stdout_kept_clear():
        answer = replayed(run, files, HostTools(tools), terminal, **choices)
    status = show(answer, as_json)
    terminal.footer(answer)
    return status
