"""A real HTTP server on loopback that speaks the chat API, with replies from a script."""

import json
import socket
import struct
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def block(code):
    return f"<execute_python>\n{code}\n</execute_python>"


def size(request):
    return sum(len(message["content"]) for message in request["messages"])


@dataclass
class Stream:
    text: str
    finish: str | None = "stop"
    usage: bool = True
    endless: bool = False
    extra: list = field(default_factory=list)
    """Raw chunks, sent after the text. Bytes go out as they are."""
    prompt_tokens: int | None = None
    """The default is a token for every four characters."""
    then: str = "close"
    """Or "reset" the connection, stay "silent", or keep it "alive" with comments."""


@dataclass
class Body:
    status: int
    content: object
    headers: dict = field(default_factory=dict)


def refusal(status, message, headers=None, **details):
    return Body(status, {"error": {"message": message, **details}}, headers or {})


class Scripted:
    """Set `replies`; the last one repeats.

    `requests` holds the bodies that arrived, beside their `keys`, `paths` and `headers`.
    A reply may be a function of the request. None hangs up without a word.
    """

    def __init__(self):
        self.replies, self.requests, self.keys = [], [], []
        self.paths, self.headers = [], []
        self.models = ["scripted"]
        self.pages = {}
        """Fixed bodies by path, which take no reply and are not recorded."""
        self.hung_up = threading.Event()
        handler = type("Handler", (_Handler,), {"script": self})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def says(self, *replies):
        self.replies = list(replies)

    def heard(self, call=-1):
        """The last message of a call."""
        return self.requests[call]["messages"][-1]["content"]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        listed = {"data": [{"id": name} for name in self.script.models]}
        self._body(Body(200, self.script.pages.get(self.path, listed)))

    def do_POST(self):
        script = self.script
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in script.pages:
            self._body(Body(200, script.pages[self.path]))
            return
        script.requests.append(request)
        script.keys.append(self.headers["Authorization"])
        script.paths.append(self.path)
        script.headers.append(self.headers)
        reply = script.replies.pop(0) if len(script.replies) > 1 else script.replies[0]
        reply = reply(script.requests[-1]) if callable(reply) else reply
        try:
            if isinstance(reply, Body):
                self._body(reply)
            elif reply is not None:
                self._stream(Stream(reply) if isinstance(reply, str) else reply)
        except ConnectionError:
            script.hung_up.set()

    def _body(self, body):
        self.send_response(body.status)
        for header in {"Content-Type": "application/json", **body.headers}.items():
            self.send_header(*header)
        self.end_headers()
        text = body.content if isinstance(body.content, str) else json.dumps(body.content)
        self.wfile.write(text.encode())

    def _stream(self, reply):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for start in range(0, len(reply.text), 7):
            self._event({"choices": [{"delta": {"content": reply.text[start : start + 7]}}]})
        for _ in range(1_000_000 if reply.endless else 0):
            self._event({"choices": [{"delta": {"content": " and on"}}]})
        for chunk in reply.extra:
            self._event(chunk)
        if reply.finish:
            self._event({"choices": [{"delta": {}, "finish_reason": reply.finish}]})
            if reply.usage:
                sent = reply.prompt_tokens or size(self.script.requests[-1]) // 4
                usage = {"prompt_tokens": sent, "completion_tokens": 20}
                self._event({"choices": [], "usage": usage})
            if reply.then == "close":
                self.wfile.write(b"data: [DONE]\n\n")
        if reply.then == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            socket.close(self.connection.detach())
        elif reply.then == "silent":
            self.connection.recv(1)
        while reply.then == "alive":
            self.wfile.write(b": still working\n\n")
            time.sleep(0.02)

    def _event(self, chunk):
        data = chunk if isinstance(chunk, bytes) else f"data: {json.dumps(chunk)}\n\n".encode()
        self.wfile.write(data)
