"""Host tools in a clean run: a call that was made before gets the reply that it got then."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable

from codeact.core.events import Called, ToolCall
from codeact.core.values import to_json
from codeact.kernel.tools.host import SQL, HostTools


class RecordedTools:
    def __init__(self, calls: Iterable[Called], live: HostTools | None = None) -> None:
        """A tool that is `live` is called afresh."""
        self._live = live or HostTools()
        self._replies: dict[str, deque[Called]] = defaultdict(deque)
        recorded = [called for called in calls if called.call.tool.isidentifier()]
        for called in recorded:
            self._replies[_key(called.call)].append(called)
        self.names = [*dict.fromkeys([*self._live.names, *(c.call.tool for c in recorded)])]
        self.reused: dict[str, None] = {}
        """The tools whose recorded replies were used."""

    def call(self, call: ToolCall) -> Called:
        if call.tool in self._live.names:
            return self._live.call(call)
        if not (replies := self._replies.get(_key(call))):
            said = f"the run holds no reply of {call.tool} to these arguments"
            option = "--engine" if call.tool == SQL else f"--tool MODULE:{call.tool}"
            return Called(call, None, f"{said}. Pass {option} to call it afresh")
        self.reused[call.tool] = None
        return replies.popleft() if len(replies) > 1 else replies[0]


def _key(call: ToolCall) -> str:
    named = {name: to_json(value) for name, value in call.named.items()}
    return json.dumps([call.tool, to_json(call.given), named])
