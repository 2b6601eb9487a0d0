"""Drives one ipykernel for the host, which talks JSON lines on this process's stdin and stdout.

Stdio needs no port, and works where Unix sockets cannot cross a mount. The one argument is a JSON
object, which `codeact/kernel/launchers/launcher.py` writes. A request is `{"id", "code"}` or
`{"interrupt": true}`. Each cell gets one reply: a line, and then the bytes of the files that the
line lists, and of a large answer. Before it may come lines `{"id", "call"}`, for tools on the host,
which answers each with `{"source", "error"}`. The bridge ends when stdin closes or the kernel dies;
the host then starts a whole new sandbox.
"""

import collections
import contextlib
import gc
import json
import math
import os
import resource
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))  # Python's -I leaves the script's folder out.

from guard import Guard  # noqa: E402
from outputs import OpenFile, OutFolder, Printed  # noqa: E402

GRACE_SECONDS = 2
"""How long a cell may ignore its interrupt. Killing it from here saves what it has printed."""
MAX_CALL_BYTES = 5 * 2**20
# Without its debugger, ipykernel starts sooner and prints no notices. The imports leave next to no
# garbage, so none is looked for until `kernel.main` is ready.
KERNEL = "import gc, sys; gc.disable(); sys.modules['debugpy'] = None; import kernel; kernel.main()"


def start_kernel(options: dict[str, Any], sockets: Path) -> subprocess.Popen[bytes]:
    """Start the kernel. jupyter_client does not, so that its import runs beside the kernel's."""
    ports = ("shell_port", "iopub_port", "stdin_port", "control_port", "hb_port")
    connection = {"transport": "ipc", "ip": str(sockets / "s"), "key": secrets.token_hex(16)}
    numbers = {name: number for number, name in enumerate(ports, 1)}
    for name in ("kernel.json", "bridge.json"):  # The kernel rewrites its copy as it starts.
        (sockets / name).write_text(json.dumps(connection | numbers))

    def apply_limits() -> None:
        for name, limit in {"RLIMIT_CORE": 0, **options["rlimits"]}.items():
            with contextlib.suppress(ValueError):  # A lower limit is already in force.
                resource.setrlimit(getattr(resource, name), (limit, limit))

    # One pipe takes whatever Python, C code and subprocesses print. It keeps their order,
    # survives a crash, and stays apart from the link to the host.
    return subprocess.Popen(
        [sys.executable, "-sPuXutf8", "-c", KERNEL, str(sockets / "kernel.json")],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(HERE), *options["libraries"]])},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=apply_limits,
    )


class Bridge:
    """Waits at once for the host, the kernel's reply, its output, its calls and its death."""

    def __init__(self, kernel: subprocess.Popen[bytes], sockets: Path, guard: Guard) -> None:
        import zmq
        from jupyter_client.blocking.client import BlockingKernelClient

        self._kernel, self._guard = kernel, guard
        self._client = BlockingKernelClient()
        self._client.load_connection_file(str(sockets / "bridge.json"))
        self._client.context.reconnect_ivl = 10  # The kernel has yet to listen.
        self._client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        self._tools = self._client.context.socket(zmq.ROUTER)
        self._tools.maxmsgsize = MAX_CALL_BYTES
        self._tools.bind(f"ipc://{sockets / 'tools'}")
        self._callers: collections.deque[bytes] = collections.deque()
        assert kernel.stdout
        self._pipe = kernel.stdout.fileno()
        self._printed, self._out = Printed(self._pipe), OutFolder(Path("out").resolve())
        self._poller = zmq.Poller()
        for source in (0, self._pipe, self._client.shell_channel.socket, self._tools):
            self._poller.register(source, zmq.POLLIN)
        self._cell = 0
        self._awaited: str | None = None  # The id of the running cell's execute request.
        self._deadline = math.inf

    def serve(self) -> None:
        unread = b""
        while self._kernel.poll() is None:
            ready = dict(self._poller.poll(100))
            if self._guard.is_over_memory() or time.monotonic() > self._deadline:
                self._kernel.kill()
            if self._pipe in ready and not self._printed.drain():
                self._poller.unregister(self._pipe)
            if 0 in ready:
                if not (received := os.read(0, 2**16)):
                    return
                *lines, unread = (unread + received).split(b"\n")
                for line in lines:
                    self._on_request(line)
            if self._tools in ready:
                self._on_tool_call()
            if self._client.shell_channel.socket in ready:
                self._on_kernel_reply(self._client.get_shell_msg())
        if self._awaited:
            self._reply({"exit_status": self._kernel.returncode})

    def _on_request(self, line: bytes) -> None:
        request = json.loads(line)
        if "source" in request:
            self._tools.send_multipart([self._callers.popleft(), b"", line])
        elif "code" in request:
            if self._cell:
                self._printed.take()  # This drops late output of an earlier cell.
            self._cell = request["id"]
            code = request["code"].encode(errors="replace").decode()
            self._awaited = self._client.execute(
                code, store_history=False, allow_stdin=False, stop_on_error=False
            )
        elif self._awaited:
            signal_kernel(self._kernel, signal.SIGINT)
            self._deadline = time.monotonic() + GRACE_SECONDS

    def _on_tool_call(self) -> None:
        caller, *_, call = self._tools.recv_multipart()
        if self._awaited:  # Otherwise the call is from a thread that its cell left running.
            self._callers.append(caller)
            sys.stdout.buffer.write(b'{"id": %d, "call": %s}\n' % (self._cell, call))
            sys.stdout.buffer.flush()

    def _on_kernel_reply(self, message: dict[str, Any]) -> None:
        if not self._awaited or message["parent_header"].get("msg_id") != self._awaited:
            return
        self._awaited, self._deadline = None, math.inf
        payload = message["content"].get("payload", [])
        reports = [part["report"] for part in payload if part["source"] == "codeact"]
        report = reports[-1] if reports else {"error": "The cell was cut short."}
        if self._guard.end_strays(self._kernel.pid):
            self._printed.add("[processes end with their cell, so those left running were killed]")
        self._reply({**report, "spent": self._guard.spent(self._kernel.pid, report)})

    def _reply(self, report: dict[str, Any]) -> None:
        files, refused = self._out.changes()
        if refused := [*report.get("refused", ()), *refused][:20]:
            self._printed.add(f"[not handed over: {str(refused)[:400]}. {OutFolder.LIMITS}]")
        sizes = {name: file.size for name, file in files.items()}
        line = {**report, "id": self._cell, "sizes": sizes, "refused": refused, "packed": 0}
        line["output"] = self._printed.take()
        following = [*files.values()]
        with contextlib.suppress(OSError):  # Only a large answer leaves this file.
            packed = OpenFile(Path(".answer"))
            Path(".answer").unlink()
            if report.get("ending"):
                line["packed"] = packed.size
                following.append(packed)
        sys.stdout.buffer.write(json.dumps(line).encode() + b"\n")
        for file in following:
            sys.stdout.buffer.writelines(file.pieces())
        sys.stdout.buffer.flush()


def signal_kernel(kernel: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(kernel.pid, number)


def main() -> None:
    gc.disable()  # The imports leave next to no garbage.
    options = json.loads(sys.argv[1])
    sys.path[1:1] = options["libraries"]
    Path("out").mkdir()
    Path("data").symlink_to(Path(options["inputs"], "data"))
    sockets = Path(tempfile.mkdtemp(dir="/tmp"))  # A socket's path may have about 100 bytes.
    guard = Guard(options["memory"], options["watch"], options["scratch"])
    kernel = start_kernel(options, sockets)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        bridge = Bridge(kernel, sockets, guard)
        gc.freeze()
        gc.enable()
        bridge.serve()
    finally:
        signal_kernel(kernel, signal.SIGKILL)
        shutil.rmtree(sockets, ignore_errors=True)
    os._exit(0)  # Closing the sockets would wait on a kernel that is gone.


if __name__ == "__main__":
    main()
