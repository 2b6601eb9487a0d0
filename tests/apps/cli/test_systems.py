"""The command on an imitation of Windows and of a Mac. Neither is the real thing."""

import subprocess
import sys

import pytest

# The libraries are imported first, since they would look for the other system's real parts.
IMITATION = """
import asyncio, mmap, os, signal, sys
import click.testing, docker, duckdb, openai, pandas, platformdirs, pyarrow.csv, rich.console
sys.platform = sys.argv.pop(1)
if sys.platform == "win32":
    sys.modules.update(dict.fromkeys(("fcntl", "termios", "resource", "pwd", "pty")))
    del signal.SIGHUP, signal.SIGKILL, os.geteuid, os.getegid, os.preadv, mmap.MADV_DONTNEED
from codeact.apps.cli import main
for command in sys.argv[1:]:
    sys.argv[1:] = command.split()
    try:
        main()
    except SystemExit as end:
        print(f"<{end.code}>", flush=True)
"""
LOAD = """
import codeact
from codeact.core.scratch import Scratch
from codeact.tables import inputs
inputs.LARGE_BYTES = 1
Scratch().close()
print(len(codeact.load("sales.csv")))
"""


@pytest.fixture
def on(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")

    def on(system, *commands, then=""):
        command = [sys.executable, "-c", IMITATION + then, system, *commands]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert not done.returncode and "Traceback" not in done.stdout, done.stdout
        return done.stdout

    return on


def test_windows_reads_files_and_sends_the_rest_to_wsl(on, sales, model):
    model.says("OK")
    reading = ("--help", "compare --help", "inspect sales.csv", f"doctor --base-url {model.url}")
    running = ("ask Sum? sales.csv --json", "chat sales.csv", "replay last", "web")
    shown = on("win32", *reading, *running, then=LOAD)
    statuses = [line for line in shown.splitlines() if line.startswith("<")]
    assert statuses == ["<0>"] * 3 + ["<3>"] * 5
    assert "Latte" in shown and "scripted answers" in shown
    assert shown.count("wsl --install") >= 5 and shown.endswith("4\n")


def test_a_mac_is_never_told_to_install_bubblewrap(on, sales, model):
    model.says("OK")
    shown = on("darwin", *(f"{c} --base-url {model.url}" for c in ("doctor", "ask Sum? sales.csv")))
    assert "Docker Desktop" in shown and "bubblewrap" not in shown
