import contextlib
import signal
import sys
import time
from subprocess import PIPE

import psutil


def hear_signals():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def launched(*arguments):
    """Python in a child process that hears signals, even in the background or under nohup."""
    with psutil.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=PIPE,
        stderr=PIPE,
        text=True,
        preexec_fn=hear_signals,
    ) as client:
        try:
            yield client
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                client.kill()


def alive(processes):
    living = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            living += [process] * (process.is_running() and process.status() != "zombie")
    return living


def eventually(found, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := found()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result
