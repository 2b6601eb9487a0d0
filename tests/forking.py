"""A launcher for tests that forks the real bridge and kernel, and so skips their imports.

Run as a script, this file is the parent process that has imported the libraries. Its children are
not contained, so tests of containment, of limits or of the sandbox's paths use a real sandbox.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
import types
from pathlib import Path

import psutil

SANDBOX = Path(__file__).resolve().parent.parent / "sandbox"
LIBRARIES = (
    *("pandas", "pyarrow.compute", "pyarrow.pandas_compat", "pandas.io.formats.string"),
    *("ipykernel.kernelapp", "IPython.core.completerlib", "IPython.extensions.storemagic"),
)
CHART_LIBRARIES = ("matplotlib.pyplot", "matplotlib.backends.backend_agg", "PIL.PngImagePlugin")


class ForkingLauncher:
    """Takes the place of the bubblewrap launcher, under its name."""

    name = "bubblewrap"

    def __init__(self, preloads_charts):
        self._address = _start_parent(preloads_charts)

    def is_prepared(self):
        return True

    def prepare(self, tell):
        pass

    def gaps(self):
        return []

    def confirm(self):
        pass

    def fall_back(self, error):
        return False

    def launch(self, inputs, memory):
        return ForkedSandbox(self._address, inputs, memory)


class ForkedSandbox:
    """One forked bridge, whose stdin and stdout are a connection to the parent's socket."""

    def __init__(self, address, inputs, memory):
        from codeact.kernel.launchers.launcher import bridge_options, environment

        self.inputs = str(inputs)
        self._home = tempfile.mkdtemp(dir=inputs.parent)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(address)
        request = [environment(self._home, memory), bridge_options(self.inputs, memory, False)]
        socket.send_fds(self._socket, [json.dumps(request).encode()], [self._errors.fileno()])
        self._bridge = psutil.Process(int.from_bytes(self._socket.recv(4)))

    def write(self, data):
        self._socket.sendall(data)

    def read(self):
        return self._socket.recv(2**16)

    def stop(self):
        self._socket.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in self._bridge.children(recursive=True):
                process.kill()
        self._bridge.wait(30)
        self._socket.close()
        shutil.rmtree(self._home, ignore_errors=True)
        with self._errors as errors:
            errors.seek(0)
            return errors.read()[-2000:].decode(errors="replace")


@functools.cache
def _start_parent(preloads_charts):
    """Returns the address of a parent process, which ends when this one does."""
    from codeact.kernel.launchers.launcher import environment

    home = tempfile.mkdtemp(dir="/tmp")  # A socket's path may have only about 100 bytes.
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    libraries = LIBRARIES + CHART_LIBRARIES if preloads_charts else LIBRARIES
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{home}/parent")
        listener.listen()
        parent = subprocess.Popen(
            [sys.executable, "-sPuXutf8", __file__, str(listener.fileno()), *libraries],
            env=environment(home, 0),
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    atexit.register(parent.communicate)
    return address


@contextlib.contextmanager
def _until_exit():
    """Ends a forked process with its block, so that it never returns into its parent's code."""
    try:
        yield
    except SystemExit as error:
        os._exit(error.code or 0)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


class _ForkedKernel:
    """Stands in for `Popen`, and runs the kernel's `python -c CODE ARGUMENT` in a fork."""

    returncode = None

    def __init__(self, command, *, preexec_fn, **_):
        reader, writer = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            with _until_exit():
                os.setsid()
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                os.dup2(writer, 1)
                os.dup2(writer, 2)
                preexec_fn()
                # Without a new seed, every kernel would draw the same samples.
                importlib.import_module("numpy.random").seed()
                sys.argv = ["-c", command[-1]]
                exec(command[-2], {})
        os.close(writer)
        self.stdout = os.fdopen(reader, "rb")

    def poll(self):
        if self.returncode is None:
            has_ended, status = os.waitpid(self.pid, os.WNOHANG)
            if has_ended:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)


def _run_bridge(connection):
    import bridge

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    request, (errors,), *_ = socket.recv_fds(connection, 2**16, 1)
    environment, options = json.loads(request)
    connection.sendall(os.getpid().to_bytes(4))
    for source, target in ((connection.fileno(), 0), (connection.fileno(), 1), (errors, 2)):
        os.dup2(source, target)
    connection.close()
    os.environ.update(environment)
    os.chdir(environment["HOME"])
    sys.argv = ["bridge.py", options]
    bridge.subprocess = types.SimpleNamespace(**{**vars(subprocess), "Popen": _ForkedKernel})
    bridge.main()


def _serve(listener, libraries):
    gc.disable()
    sys.modules["debugpy"] = None  # The bridge starts its kernel without the debugger too.
    sys.path.insert(0, str(SANDBOX))
    for name in (*libraries, "bridge"):
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Bridges that have ended leave no zombies.
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as connection:
            if not os.fork():
                with _until_exit():
                    listener.close()
                    _run_bridge(connection)
    os._exit(0)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
