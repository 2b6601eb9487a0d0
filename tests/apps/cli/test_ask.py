import json
import os
import pty
import socket
import subprocess
import sys

import pytest
from scripted import Stream, block, refusal

KEYS = {"status", "answer", "value", "cells", "warnings", "usage", "model", "sandbox", "seconds"}


def test_piped_stdout_holds_the_answer_alone(cli, ready, model, sales, sandbox, tmp_path):
    model.says(
        Stream(block("print('[red]\\x1b[2J')\nfinal_answer(df.paid.max())"), prompt_tokens=100)
    )
    done = cli("ask", "Most?", sales, "--sandbox", sandbox)
    assert (done.returncode, done.stdout) == (0, "4\n")
    first, *_, last = done.stderr.splitlines()
    assert "named" in first and "go to 127.0.0.1:" in first and sandbox in first
    assert last.endswith("1 model call · 100 tokens in, 20 out")
    assert "  [red]\\x1b[2J\n" in done.stderr and "\x1b" not in done.stderr
    assert not list((tmp_path / "cache/codeact/scratch").iterdir())


@pytest.mark.parametrize(
    ("code", "status", "exit_status"),
    [("cannot_answer('no')", "unanswerable", 0), ("len(df)", "limit", 1)],
)
def test_exit_statuses(cli, ready, model, sales, code, status, exit_status):
    model.says(block(code))
    done = cli("ask", "?", sales, "--json", "--max-steps", 1)
    assert (json.loads(done.stdout)["status"], done.returncode) == (status, exit_status)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv does not exist"),
        (["empty.csv"], "empty.csv is empty"),
        (["binary.csv"], "If it is a binary file, save it as CSV"),
        ([], "Missing argument"),
        (["sales.csv", "--sandbox", "jail"], "one of auto, docker"),
        (["sales.csv", "--strategy", "guess"], "Choose from: act"),
        (["sales.csv", "--memory", "lots"], "512m or more"),
        (["sales.csv", "--max-steps", "0"], "above zero"),
        (["sales.csv", "--timeout", "soon"], "--timeout"),
    ],
)
def test_bad_input_is_one_line(cli, model, sales, tmp_path, arguments, message):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)) * 8)
    done = cli("ask", "?", *arguments, "--json", "--base-url", model.url)
    result = json.loads(done.stdout)
    assert set(result) >= KEYS and result["status"] == "error" and message in result["answer"]
    assert (done.returncode, done.stderr) == (2, f"Error: {result['answer']}\n")


def test_a_wrong_key_keeps_the_work_so_far(cli, ready, model, sales):
    model.says(block("len(df)"), refusal(401, "Incorrect API key: sk-0123456789"))
    done = cli("ask", "?", sales, "--json", OPENAI_API_KEY="sk-0123456789")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["cells"][0]["output"]) == (3, "error", "4")
    assert done.stderr.endswith("Check OPENAI_API_KEY.\n")
    assert "0123456789" not in done.stdout + done.stderr


def test_an_echoed_key_is_in_no_output_log_or_saved_run(cli, ready, model, sales, tmp_path):
    key = "sk-0123456789abcdefghij"
    model.says(
        refusal(500, f"Bad header: Bearer {key}"),
        f"Your key is {key}.\n" + block("import os; print(dict(os.environ), len(df))"),
        refusal(400, {"echo": {"authorization": key}}),
    )
    done = cli(
        "ask", "?", sales, "--json", "--save", "run.jsonl", OPENAI_API_KEY=key, OPENAI_LOG="debug"
    )
    saved = [path.read_text() for path in tmp_path.rglob("*.jsonl")]
    assert len(saved) == 2 and saved[0].count("[key]") >= 3 and "Trying again" in done.stderr
    assert key[3:] not in "".join([done.stdout, done.stderr, *saved, str(model.requests)])


def test_the_answer_comes_though_nobody_reads_the_progress(ready, model, sales):
    model.says(block("final_answer(len(df))"))
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "codeact", "ask", "?", sales]
    assert subprocess.check_output(command, stderr=writer, timeout=120) == b"4\n"
    os.close(writer)


def test_a_proxy_setting_that_cannot_work(cli, ready, sales):
    remote = ("--base-url", "http://model.invalid/v1")
    done = cli("ask", "?", sales, *remote, ALL_PROXY="unknown://127.0.0.1:1")
    assert (done.returncode, done.stderr.count("\n")) == (3, 1) and "proxy" in done.stderr


def test_an_unreachable_endpoint(cli, ready, sales):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = cli("ask", "?", sales, "--base-url", f"http://127.0.0.1:{closed.getsockname()[1]}")
    _, error = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (3, "") and error.startswith("Error: Cannot reach")


def test_without_a_sandbox_nothing_is_sent(cli, model, sales, tmp_path):
    nothing = {"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    done = cli("ask", "?", sales, "--base-url", model.url, **nothing)
    assert (done.returncode, done.stderr.count("\n"), model.requests) == (3, 1, [])


@pytest.mark.parametrize("colour", [True, False])
def test_a_terminal_gets_highlighting_unless_no_color(ready, model, sales, colour):
    model.says(block("import os\nfinal_answer(len(df))"))
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "" if colour else "1"}
    command = [sys.executable, "-m", "codeact", "ask", "?", sales]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        screen = b""
        while b"model call" not in screen and b"Error" not in screen:
            screen += os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert b"Thinking" in screen and b"4\r\n" in screen
    assert (b"\x1b[94mimport" in screen) == colour
