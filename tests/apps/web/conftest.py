import asyncio
import contextlib
import queue
import threading

import pytest
from web_client import Client

from codeact.agent.state import Setup
from codeact.agent.strategies import Strategy
from codeact.apps.web.serve import Launch, serve
from codeact.core.settings.layers import resolve_settings


class Served(Client):
    """The real server, on a thread of this process."""

    def __init__(self, launch, settings):
        addresses = queue.Queue()

        async def run():
            self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
            try:
                with contextlib.suppress(asyncio.CancelledError):
                    await serve(Setup(settings, Strategy("act")), launch, addresses.put)
            except Exception as error:
                addresses.put(error)

        self._thread = threading.Thread(target=lambda: asyncio.run(run()))
        self._thread.start()
        if isinstance(address := addresses.get(timeout=60), Exception):
            raise address
        super().__init__(address)

    def stop(self):
        self.http.close()
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._thread.join()

    def refusal(self, path, **body):
        response = self.http.post(path, json=body)
        return response.status_code, response.json()["problem"]["text"]


@pytest.fixture
def start(model, any_sandbox):
    """Starts the server, and first stops the one that runs, as a restart does."""
    running = []

    def start(*sources, launch=None, **options):
        for server in running:
            server.stop()
        options = {"base_url": model.url, "model": "named", "sandbox": any_sandbox, **options}
        launch = Launch([*map(str, sources)], port=0, **launch or {})
        running.append(Served(launch, resolve_settings(**options)))
        return running[-1]

    yield start
    for server in running:
        server.stop()


@pytest.fixture
def web(start):
    return start()


@pytest.fixture
def talk(web, sales):
    return web.begin({"sales.csv": sales.read_bytes()})


@pytest.fixture
def words():
    """The words of a turn's answer, as the page shows them."""

    def words(turn):
        blocks = turn["answer"]["blocks"]
        return " ".join("".join(piece["text"] for piece in one["words"]) for one in blocks)

    return words
