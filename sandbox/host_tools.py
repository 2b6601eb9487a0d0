"""Stand-ins for the user's own tools, which run on the host. A call goes there by the bridge."""

import datetime
import decimal
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import zmq
from results import encode_answer


class ToolError(Exception):
    pass


def stand_in(name: str, sockets: Path) -> Callable[..., Any]:
    def call(*arguments: object, **keywords: object) -> Any:
        try:
            given, named = encode_answer([list(arguments), list(keywords.values())], ())
        except (TypeError, ValueError) as error:
            raise ToolError(str(error).replace("final_answer", name)) from None
        request = {"tool": name, "given": given, "named": dict(zip(keywords, named, strict=True))}
        # A socket for each call, so that an interrupted one leaves no reply for the next.
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
        with context.socket(zmq.REQ) as socket:
            socket.linger = 0
            socket.connect(f"ipc://{sockets / 'tools'}")
            socket.send(json.dumps(request).encode())
            reply = json.loads(socket.recv())
        if reply["error"]:
            raise ToolError(reply["error"])
        # The host wrote this expression, and holds no text in it but as a literal.
        return eval(reply["source"], {"pd": pd, "datetime": datetime, "decimal": decimal})

    call.__name__ = call.__qualname__ = name
    return call
