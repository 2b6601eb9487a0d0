"""A chat endpoint on loopback that answers at once, in the form that each tool asks for."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Message = dict[str, Any]


class InstantModel:
    """Answers each tool, known by its request's model name, with `code` that sets `result`."""

    def __init__(self) -> None:
        self.code = ""
        self.prompts: list[list[Message]] = []
        handler = type("Handler", (_Handler,), {"model": self})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def reply(self, tool: str, messages: list[Message]) -> Message:
        self.prompts.append(messages)
        if tool == "codeact":
            block = f"<execute_python>\n{self.code}\nfinal_answer(result)\n</execute_python>"
            return {"content": block}
        if tool == "smolagents":
            return {"content": f"Thought: Go.\n<code>\n{self.code}\nfinal_answer(result)\n</code>"}
        if messages[-1]["role"] == "tool":
            return {"content": messages[-1]["content"]}
        arguments = json.dumps({"query": f"{self.code}\nprint(result)"})
        function = {"name": "python_repl_ast", "arguments": arguments}
        call = {"index": 0, "id": "call", "type": "function", "function": function}
        return {"content": None, "tool_calls": [call]}


class _Handler(BaseHTTPRequestHandler):
    model: InstantModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        said = {"role": "assistant", **self.model.reply(request["model"], request["messages"])}
        is_streamed = request.get("stream")
        finish = "tool_calls" if "tool_calls" in said else "stop"
        choice = {"index": 0, "delta" if is_streamed else "message": said, "finish_reason": finish}
        sent = len(str(request["messages"])) // 4
        usage = {"prompt_tokens": sent, "completion_tokens": 50, "total_tokens": sent + 50}
        whole = {"id": "1", "created": 0, "model": "instant", "choices": [choice], "usage": usage}
        text = json.dumps(whole)
        body = (f"data: {text}\n\ndata: [DONE]\n\n" if is_streamed else text).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
