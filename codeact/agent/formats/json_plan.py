"""A plan as JSON: `{"plan": [{"step": 1, "tool": …, "args": {…}}]}`, or just its steps."""

import contextlib
import json
import re
from typing import Any

from codeact.agent.formats.actions import Step
from codeact.agent.formats.literals import Malformed, Reader, Unfinished
from codeact.agent.formats.steps import ParsedPlan, numbered
from codeact.agent.formats.toolbox import Toolbox
from codeact.kernel.tools import ENDINGS

_GAP = r"(?:\s|//[^\n]*+)*+"
_START = re.compile(rf"""(?:\[{_GAP})?\{{{_GAP}["'“]?\w++["'”]?\s*+:""")
_NEXT = re.compile(r"[\s,]*+(?:\d+[.)]\s*+)?")
_MEANT = re.compile(r"""(?s).{0,300}?\b(plan|steps?|tool)["'”]?\s*:""")
_TOOL = ("tool", "tool_name", "action", "function", "name")
_ARGUMENTS = ("args", "arguments", "parameters", "params", "input", "action_input", "tool_input")
_NUMBER = ("step", "number", "step_number", "id")
# These keys beside a step's arguments would change its result. Any others only describe it.
_STEERING = re.compile(r"filters?|where|conditions?|if|for_?each|(group|order|sort)_?by|limit")


class JsonSyntax:
    name = "JSON"

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    def start(self, text: str, position: int) -> int | None:
        found = _START.search(text, position)
        return found.start() if found else None

    def read(self, text: str, start: int, ended: bool) -> ParsedPlan:
        steps: list[Step] = []
        at = end = start
        while True:
            reader = Reader(text, at, ended, typed=True)
            try:
                records, is_loose = _records(reader.value())
            except Malformed as error:
                if _MEANT.match(text, at):
                    raise
                return ParsedPlan(steps, end if steps else max(error.at, start + 1))
            if records is None:
                return ParsedPlan(steps, end if steps else reader.at)
            if steps and not (
                is_loose and _step(records[0], steps, self._toolbox).number > steps[-1].number
            ):
                return ParsedPlan(steps, end)
            for record in records or [None]:
                if not _is_step(record):
                    problem = f'step {len(steps) + 1} is no object with a "tool"'
                    raise Malformed(problem if records else "it has no steps", text, reader.at)
                steps.append(_step(record, steps, self._toolbox))
            end = reader.at
            gap = _NEXT.match(text, end)
            at = gap.end() if gap else end
            if not is_loose or steps[-1].tool in ENDINGS:
                return ParsedPlan(steps, end)
            if not ended and (at == len(text) or text[at:].isdigit()):
                raise Unfinished
            if text[at : at + 1] != "{":
                return ParsedPlan(steps, end)


def _records(value: Any) -> tuple[list[Any] | None, bool]:
    """The steps, or None if it is no plan; and whether it is a lone step, which more may follow."""
    if isinstance(value, list):
        return value if any(map(_is_step, value)) else None, False
    if _is_step(value):
        return [value], True
    for key in ("plan", "steps"):
        if isinstance(inner := value.get(key), list):
            # The ending is often put beside the list.
            return [*inner, *({name: value[name]} for name in ENDINGS if name in value)], False
        if isinstance(inner, dict):
            keyed = [{"step": n} | one if _is_step(one) else one for n, one in inner.items()]
            return _records(inner)[0] or keyed, False
    return ([value], True) if {"step", "args"} & value.keys() else (None, False)


def _is_step(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    key = next((key for key in _TOOL if isinstance(record.get(key), str)), None)
    if key in ("tool", "tool_name") or (key and any(name in record for name in _ARGUMENTS)):
        return True
    return not (key or {"plan", "steps"} & record.keys()) and bool(ENDINGS.keys() & record.keys())


def _step(written: Any, steps: list[Step], toolbox: Toolbox) -> Step:
    record = dict(written) if isinstance(written, dict) else {}

    def taken(keys: tuple[str, ...]) -> Any:
        return next((record.pop(key) for key in keys if key in record), None)

    number, description = numbered(taken(_NUMBER), steps), str(record.get("description") or "")
    if tool := taken(_TOOL):
        arguments = taken(_ARGUMENTS)
    else:
        tool = next((name for name in ENDINGS if name in record), "")
        arguments = record.pop(tool, None)
        is_named = isinstance(arguments, dict) and {"value", "reason"} & arguments.keys()
        arguments = arguments if is_named else [arguments]
    if isinstance(arguments, str) and arguments.startswith("{"):  # Function calling writes them so.
        with contextlib.suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    tool = str(tool).strip()
    if arguments is None:
        return Step(number, tool, record, (), description)
    names = toolbox.arguments_of(tool)
    beside = {k: v for k, v in record.items() if k in names or (v and _STEERING.fullmatch(k))}
    if isinstance(arguments, dict):
        return Step(number, tool, beside | arguments, (), description)
    is_several = isinstance(arguments, list) and (tool not in ENDINGS or len(arguments) == 1)
    return Step(number, tool, beside, (*arguments,) if is_several else (arguments,), description)
