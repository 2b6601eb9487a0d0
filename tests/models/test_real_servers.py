"""The whole product against servers that others wrote, with the smallest chat model.

conda-forge has both programs. These tests prove the protocol, not accuracy.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess

import httpx2
import psutil
import pytest
from configs import write_config
from processes import eventually

# The smallest model writes code only if it can copy some.
QUESTION = "Write this SQL query again:\n```sql\nSELECT COUNT(*) FROM df\n```"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def serve(unavailable, port, tmp_path):
    """Starts a server, and returns once `path` answers."""

    def is_up(path):
        with contextlib.suppress(httpx2.TransportError):
            return httpx2.get(f"http://127.0.0.1:{port}{path}", trust_env=False).is_success

    def stop(server):
        for process in (*server.children(recursive=True), server):
            process.kill()
        server.wait()

    def serve(command, path, **variables):
        if not shutil.which(command[0]):
            unavailable(f"{command[0]} is not installed")
        log = running.enter_context((tmp_path / "server.log").open("w"))
        environment = {**os.environ, "HOME": str(tmp_path), **variables}
        server = psutil.Popen([*map(str, command)], env=environment, stdout=log, stderr=log)
        running.callback(stop, server)
        assert eventually(lambda: is_up(path), 60)
        return environment

    with contextlib.ExitStack() as running:
        yield serve


@pytest.fixture
def answer(cli, sales, any_sandbox, port):
    def answer(question, params):
        address = f"http://127.0.0.1:{port}/v1"
        write_config(f'[models.real]\nmodel = "small"\nbase-url = "{address}"\nparams = {params}')
        options = ("--model", "real", "--guide", "--sandbox", any_sandbox, "--max-steps", 1)
        return json.loads(cli("ask", question, sales, *options, "--json").stdout)

    return answer


def test_llama_cpp(small, serve, answer, port):
    options = ("--host", "127.0.0.1", "--port", port, "--ctx-size", 2048, "--threads", 1)
    serve(["llama-server", "--model", small[0], *options], "/health")
    done = answer(QUESTION, "{ temperature = 0, max_tokens = 60 }")
    assert done["cells"] and done["status"] != "error", done
    assert done["usage"]["prompt_tokens"] > 100
    done = answer(f"{QUESTION} {'Count them. ' * 1000}", "{}")
    assert done["status"] == "limit" and "fill the model's context" in done["answer"]


def test_ollama(small, serve, answer, port, tmp_path):
    variables = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    # With this context of its own, Ollama's /v1 would drop most of any prompt.
    environment = serve(["ollama", "serve"], "/", OLLAMA_CONTEXT_LENGTH="128", **variables)
    (tmp_path / "Modelfile").write_text(f"FROM {small[0]}\nPARAMETER num_thread 1")
    subprocess.run(["ollama", "create", "small"], env=environment, check=True, capture_output=True)
    done = answer(QUESTION, "{ temperature = 0, max_tokens = 60 }")
    assert done["cells"] and done["status"] != "error", done
    assert done["usage"]["prompt_tokens"] > 128
    done = answer(f"{QUESTION} {'Count them. ' * 3000}", "{}")
    assert done["status"] == "limit" and "exceeds the context length" in done["answer"]
