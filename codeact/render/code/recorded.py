"""The user's own tools in an export, where they give the replies that the run recorded."""

from codeact.core.values import to_source
from codeact.kernel.tools.host import DESCRIBE_TABLES, SQL
from codeact.records import SavedRun, calls_in, recorded_line

_HELPER = """# Your own tools give their recorded replies. For new ones, import the real tools.
import copy
import datetime
import decimal
import json
import sys


class ToolError(Exception):
    pass


def _plain(value):
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.to_csv()
    if hasattr(value, "items"):
        return [_plain(pair) for pair in value.items()]
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if hasattr(value, "__iter__") and not isinstance(value, str):
        return [_plain(item) for item in value]
    if pd.isna(value):
        return None
    if isinstance(value, datetime.datetime | np.datetime64):
        return str(pd.Timestamp(value))
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    return repr(str(value)) if isinstance(value, str) else str(value)


def _recorded(name, *calls):
    replies = {}
    for *arguments, reply in calls:
        replies.setdefault(json.dumps(_plain(arguments)), []).append(reply)

    def tool(*given, **named):
        if not (left := replies.get(json.dumps(_plain([given, named])))):
            raise LookupError(
                f"The run holds no reply of {name} to these arguments. Import {name}."
            )
        reply = left.pop(0) if left[1:] else left[0]
        if isinstance(reply, ToolError):
            raise reply
        return copy.deepcopy(reply)

    return tool

"""


def recorded_tools(run: SavedRun) -> str:
    """Return the source of stand-ins for the user's tools.

    A call that was made several times gets the replies in their order, and then the last one.
    """
    tools: dict[str, dict[str, list[str]]] = {}
    # An export asks its databases afresh.
    live = (SQL, DESCRIBE_TABLES) if any(table.database for table in run.loaded.tables) else ()
    for called in calls_in(run.questions):
        call = called.call
        if call.tool.isidentifier() and call.tool not in live:
            named = ", ".join(f"{name!r}: {to_source(value)}" for name, value in call.named.items())
            arguments = f"{to_source(call.given)}, {{{named}}}"
            reply = f"ToolError({called.error!r})" if called.error else to_source(called.value)
            tools.setdefault(call.tool, {}).setdefault(arguments, []).append(reply)
    parts = [_definition(name, calls) for name, calls in tools.items()]
    remote = ["# sql ran on a cluster. For new results: codeact replay RUN --engine sc://HOST:PORT"]
    is_remote = any(table.source and not table.database for table in run.loaded.tables)
    notice = f"print({recorded_line(run.questions, tools)!r}, file=sys.stderr)"
    return "\n".join([*(remote if is_remote else []), _HELPER, *parts, notice]) if parts else ""


def _definition(name: str, calls: dict[str, list[str]]) -> str:
    lines = (
        f"    ({arguments}, {reply}),"
        for arguments, replies in calls.items()
        for reply in (replies if len({*replies}) > 1 else replies[:1])
    )
    return "\n".join([f"{name} = _recorded(", f"    {name!r},", *lines, ")"])
