"""Drives the web app as its page does, over HTTP. The benchmark and the tests share it."""

import contextlib
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import httpx2

Json = dict[str, Any]
PATIENCE_SECONDS = 70


@contextlib.contextmanager
def started(*arguments: object) -> Iterator[str]:
    """Run `codeact web` on a free port, and yield the address that it prints."""
    command = [sys.executable, "-m", "codeact", "web", "--no-browser", "--port=0"]
    command += map(str, arguments)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


class Client:
    def __init__(self, address: str) -> None:
        self.address = address
        self.origin, _, self.token = address.partition("/?token=")
        self.http = httpx2.Client(
            base_url=f"{self.origin}/api",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=300,
            trust_env=False,
        )

    def post(self, path: str, /, **body: object) -> Any:
        response = self.http.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    def upload(self, files: Mapping[str, bytes]) -> str:
        batch = secrets.token_hex(8)
        for name, content in files.items():
            response = self.http.put(f"/uploads/{batch}", params={"name": name}, content=content)
            assert response.is_success, response.text
        return batch

    def begin(self, files: Mapping[str, bytes]) -> "Watcher":
        return Watcher(self, self.post("/conversations", upload=self.upload(files))["id"])


class Watcher:
    """One conversation, kept current as a page keeps it."""

    def __init__(self, client: Client, name: str) -> None:
        self.client, self.id, self.path = client, name, f"/conversations/{name}"
        self.app: Json = {}
        self.state: Json = {}
        self.turns: dict[int, Json] = {}
        self._version = 0
        self.hear()

    def hear(self) -> None:
        query = {"conversation": self.id, "after": str(self._version)}
        news = self.client.http.get("/watch", params=query).json()
        self._version, self.app = news["version"], news.get("app", self.app)
        self.state |= news.get("conversation", {})
        self.turns |= {turn["number"]: turn for turn in self.state.pop("turns", ())}

    def until(self, is_reached: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_reached():
            if time.monotonic() > deadline:
                raise TimeoutError(self.state)
            self.hear()

    def post(self, path: str, /, **body: object) -> Any:
        return self.client.post(self.path + path, **body)

    def finish(self) -> None:
        """Wait for the end of the work that a request has just begun."""
        self.hear()
        self.until(lambda: not self.state["job"]["isRunning"])

    def ask(self, question: str) -> Json:
        """Return the last turn, once this question has ended."""
        self.post("/ask", text=question)
        self.finish()
        return self.turns.get(self.state["count"], {})
