"""The one request of Jupyter's protocol that the bridge makes. Importing jupyter_client for it
would cost a sixth of the sandbox's start."""

import datetime
import hmac
import json
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import zmq

_DELIMITER = b"<IDS|MSG>"


class Shell:
    def __init__(self, connection: Path) -> None:
        known = json.loads(connection.read_text())
        self._key, self._session = known["key"].encode(), secrets.token_hex(8)
        self.socket: zmq.Socket[bytes] = zmq.Context().socket(zmq.DEALER)
        self.socket.reconnect_ivl = 10  # the kernel has yet to listen
        self.socket.linger = 0  # An unsent request must not keep the bridge from ending.
        self.socket.connect(f"ipc://{known['ip']}-{known['shell_port']}")

    def execute(self, code: str) -> str:
        """Gives the request's id."""
        header = {
            "msg_id": secrets.token_hex(8),
            "msg_type": "execute_request",
            "session": self._session,
            "username": "",
            "date": datetime.datetime.now(datetime.UTC).isoformat(),
            "version": "5.3",
        }
        switches = dict.fromkeys(("silent", "store_history", "allow_stdin", "stop_on_error"), False)
        parts = [json.dumps(part).encode() for part in (header, {}, {}, {"code": code, **switches})]
        self.socket.send_multipart([_DELIMITER, self._signature(parts), *parts])
        return header["msg_id"]

    def receive(self) -> tuple[str | None, list[dict[str, Any]]]:
        """The id of the request that is answered, and the reply's payload."""
        frames = self.socket.recv_multipart()
        signature, *parts = frames[frames.index(_DELIMITER) + 1 :][:5]
        if not hmac.compare_digest(signature, self._signature(parts)):
            return None, []
        _, parent, _, content = (json.loads(part.decode(errors="replace")) for part in parts)
        return parent.get("msg_id"), content.get("payload", [])

    def _signature(self, parts: Sequence[bytes]) -> bytes:
        return hmac.new(self._key, b"".join(parts), "sha256").hexdigest().encode()
