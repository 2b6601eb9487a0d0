"""The SDK's own client, on the installed command and a real sandbox."""

import contextlib
import functools
import json
import os
import sys
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

SALES = (
    "date,drink,paid\n2025-03-01,Latte,3.5\n2025-03-10,Mocha,4.0\n"
    "2025-03-18,Latte,3.75\n2025-03-23,Tea,2.0\n"
)


class Host:
    """A client for blocking tests. Its server has a home of its own, and `data` as its folder."""

    def __init__(self, home, sandbox):
        self.home, self.data = home, home / "data"
        self.data.mkdir()
        (self.data / "sales.csv").write_text(SALES)
        (self.data / "april.csv").write_text(SALES.replace("-03-", "-04-").replace("3.5", "9.5"))
        own = ("OPENAI_", "AZURE_OPENAI_", "CODEACT_MODEL", "CODEACT_CONFIG", "CODEACT_KEEP_RUNS")
        self.env = {name: text for name, text in os.environ.items() if not name.startswith(own)}
        self.env |= {f"XDG_{k}_HOME": str(home / k.lower()) for k in ("CACHE", "STATE", "CONFIG")}
        self.env["CODEACT_SANDBOX"] = sandbox
        self.command = [str(Path(sys.executable).with_name("codeact")), "mcp", str(self.data)]

    @contextlib.contextmanager
    def connected(self, *options, mode="auto"):
        command, *arguments = *self.command, *options
        server = StdioServerParameters(command=command, args=arguments, env=self.env, cwd=self.home)
        with (
            start_blocking_portal() as self.portal,
            self.portal.wrap_async_context_manager(Client(server, mode=mode)) as self.client,
        ):
            yield self

    def start(self, tool, progress=None, **arguments):
        call = functools.partial(self.client.call_tool, tool, arguments, progress_callback=progress)
        return self.portal.start_task_soon(call)

    def result(self, tool, **arguments):
        while "Still at work" in (result := self.start(tool, **arguments).result()).content[0].text:
            pass
        return result

    def __call__(self, tool, **arguments):
        """A good result: its structured form if it has one, or else its text."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        if result.structured_content:
            assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content or result.content[0].text

    def error(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    @property
    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    @property
    def last_run(self):
        return max((self.home / "state").rglob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns)


@pytest.fixture(scope="session")
def new_host(require, tmp_path_factory):
    return lambda sandbox="bubblewrap": Host(tmp_path_factory.mktemp("host"), require(sandbox))


@pytest.fixture(scope="module")
def host(new_host):
    with new_host().connected() as host:
        yield host
