"""The user's own tools in an export, where they give the replies that the run recorded."""

from codeact.runs import SavedRun, calls_in
from codeact.values import to_source

_HELPER = """# Your own tools give their recorded replies. For new ones, import the real tools.
import datetime
import decimal
import json


def recorded(name, *calls):
    def plain(value):
        if isinstance(value, pd.DataFrame | pd.Series):
            return value.to_csv()
        return value.tolist() if hasattr(value, "tolist") else str(value)

    def tool(*given, **named):
        for *arguments, reply in calls:
            if json.dumps(arguments, default=plain) == json.dumps([given, named], default=plain):
                return reply
        raise LookupError(f"The run holds no reply of {name} to these arguments. Import {name}.")

    return tool

"""


def recorded_tools(run: SavedRun) -> str:
    lines: dict[str, dict[str, None]] = {}
    for called in calls_in(run.questions):
        call = called.call
        if call.tool.isidentifier() and not called.error:
            named = ", ".join(f"{name!r}: {to_source(value)}" for name, value in call.named.items())
            line = f"    ({to_source(call.given)}, {{{named}}}, {to_source(called.value)}),"
            lines.setdefault(call.tool, {})[line] = None
    tools = [
        "\n".join([f"{name} = recorded(", f"    {name!r},", *calls, ")"])
        for name, calls in lines.items()
    ]
    return "\n".join([_HELPER, *tools]) if tools else ""
