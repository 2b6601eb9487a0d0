import json
import signal
import subprocess
import sys

import psutil
import pytest
from processes import alive, eventually, hear_signals

from codeact.records import read_run


def test_a_long_cell_reports_returns_in_time_and_can_be_cancelled(new_host):
    heard = []

    async def progress(seconds, total, message):
        heard.append(message)

    with new_host().connected("--wait", "3") as host:
        host("open_tables", paths=["sales.csv"])
        host("run_python", code="import time; runs = 0")
        code = "runs += 1; time.sleep(4); print('runs:', runs)"
        assert (
            "Still at work"
            in host.start("run_python", progress, code=code).result().content[0].text
        )
        assert "Running the cell" in heard
        assert "runs: 1" in host("run_python", code=code)

        heard.clear()
        endless = host.start("run_python", progress, code="time.sleep(50); runs = 9")
        assert eventually(lambda: heard) and endless.cancel()
        assert "runs: 1" in host("run_python", code="print('runs:', runs)")


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        pytest.param("docker", None, marks=pytest.mark.docker),
        ("bubblewrap", None),
        ("bubblewrap", signal.SIGINT),
        ("bubblewrap", signal.SIGTERM),
    ],
)
def test_stdout_is_all_protocol_and_nothing_outlives_the_client(new_host, name, ending):
    host = new_host(name)
    (host.home / "loud.py").write_text("print('a')\ndef shout():\n    'Shouts.'\n    print('b')\n")
    server = psutil.Popen(
        [*host.command, "--tool", "loud:shout"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=host.env,
        cwd=host.home,
        text=True,
        preexec_fn=hear_signals,
    )

    def send(method, reply_has, **params):
        message = {"jsonrpc": "2.0", "id": reply_has + str(params), "method": method}
        print(json.dumps(message | {"params": params}), file=server.stdin, flush=True)
        return next(filter(None, (json.loads(line).get(reply_has) for line in server.stdout)))

    def call(tool, **arguments):
        assert not send("tools/call", "result", name=tool, arguments=arguments).get("isError")

    with server:
        client = {"name": "editor", "version": "1"}
        send(
            "initialize", "result", protocolVersion="2024-11-05", capabilities={}, clientInfo=client
        )
        assert not server.children()
        call("open_tables", paths=["sales.csv"])
        call("run_python", code="shout(); final_answer(len(df))")
        slow = {"name": "run_python", "arguments": {"code": "import time; time.sleep(50)"}}
        assert send("tools/call", "method", **slow, _meta={"progressToken": 1})
        children = server.children(recursive=True)
        server.send_signal(ending) if ending else server.stdin.close()
        server.wait(30)
        assert all(json.loads(line)["jsonrpc"] for line in server.stdout)
    assert eventually(lambda: not alive(children))
    assert not [*(host.home / "cache/codeact/scratch").iterdir()]
    (question,) = read_run(host.last_run).questions
    assert (question.started.model, question.finished.value) == ("editor", 4)


def test_the_first_request_waits_for_no_large_library():
    program = """
import sys, codeact.apps.cli, codeact.apps.mcp.server
assert not {"pandas", "pyarrow", "numpy", "openai", "docker"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
