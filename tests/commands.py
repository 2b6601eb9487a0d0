"""Runs `codeact` commands, each in a fork of a process that has imported its libraries."""

import atexit
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TIMEOUT_SECONDS = 600
PRELOADED = [
    "codeact.agent.conversation",
    "codeact.apps.api.terminal",
    "codeact.apps.cli",
    "openai",
]


def _read_at_start(environment):
    """Returns the variables that Python reads as it starts, and that a fork would not heed."""
    prefixes = ("PYTHON", "LANG", "LC_", "TZ")
    return {name: value for name, value in environment.items() if name.startswith(prefixes)}


_AT_START = _read_at_start(os.environ)


def run_new(arguments, typed, environment):
    """Runs a command in a new interpreter, as a shell would."""
    command = [sys.executable, "-m", "codeact", *arguments]
    options = {"capture_output": True, "text": True, "timeout": TIMEOUT_SECONDS}
    return subprocess.run(command, input=typed, env=environment, **options)


def run_forked(arguments, typed, environment, launcher):
    """Runs a command in a fork. A `launcher` that is given takes the place of bubblewrap's."""
    if not _read_at_start(environment) == _read_at_start(os.environ) == _AT_START:
        return run_new(arguments, typed, environment)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(typed)
        child = context.Process(target=_main, args=(arguments, streams, environment, launcher))
        child.start()
        try:
            child.join(TIMEOUT_SECONDS)
        finally:
            child.kill()
        printed = [stream.read_text() for stream in streams[1:]]
    return subprocess.CompletedProcess(arguments, child.exitcode, *printed)


def _main(arguments, streams, environment, launcher):
    from codeact.apps.cli import main
    from codeact.kernel.launchers import choose

    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT if number else os.O_RDONLY), number)
    sys.stdin = sys.__stdin__ = os.fdopen(0)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["codeact", *arguments]
    if launcher:
        choose.Bubblewrap = lambda packages: launcher
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # A forked process ends without running them.
