"""Drives one ipykernel for the host, which talks JSON lines on this process's stdin and stdout.

The one argument is a JSON object, which `codeact/kernel/launchers/launcher.py` writes. A request is
`{"id", "code"}` or `{"interrupt": true}`. Each cell gets one reply: a line, and then the bytes of
the files that the line lists, and of a large answer. Before it may come lines `{"id", "call"}`, for
tools on the host, which answers each with `{"source", "error"}`. The bridge ends when stdin closes
or the kernel dies; the host then starts a whole new sandbox.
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
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))  # -I leaves the script's folder out

from guard import Guard  # noqa: E402
from outputs import OutFolder, Printed  # noqa: E402

GRACE_SECONDS = 2
"""Then a cell that ignores its interrupt is killed from here, which saves what it printed."""
MAX_CALL_BYTES = 5 * 2**20
PIECE_BYTES = 2**20
# Without its debugger, ipykernel starts sooner and prints no notices. The imports leave next to no
# garbage, so none is looked for until `kernel.main` is ready.
KERNEL = "import gc, sys; gc.disable(); sys.modules['debugpy'] = None; import kernel; kernel.main()"


def start_kernel(options: dict[str, Any], sockets: Path) -> subprocess.Popen[bytes]:
    ports = ("shell_port", "iopub_port", "stdin_port", "control_port", "hb_port")
    connection = {
        "transport": "ipc",
        "ip": str(sockets / "s"),
        "key": secrets.token_hex(16),
        "signature_scheme": "hmac-sha256",
        **{name: number for number, name in enumerate(ports, 1)},
    }
    (sockets / "kernel.json").write_text(json.dumps(connection))

    def apply_limits() -> None:
        for name, limit in {"RLIMIT_CORE": 0, **options["rlimits"]}.items():
            with contextlib.suppress(ValueError):  # a lower limit is already in force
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


@contextlib.contextmanager
def packed_answer(path: Path) -> Iterator[tuple[int, Iterable[bytes]]]:
    """Its size, and just so many bytes, whatever a cell has put there or does to it meanwhile."""
    with contextlib.ExitStack() as stack:
        size = 0
        with contextlib.suppress(OSError):
            file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            stack.callback(os.close, file)
            path.unlink()
            size = os.fstat(file).st_size
        wanted = (min(PIECE_BYTES, size - start) for start in range(0, size, PIECE_BYTES))
        yield size, (os.read(file, count).ljust(count) for count in wanted)


def serve(kernel: subprocess.Popen[bytes], sockets: Path, guard: Guard) -> None:
    import zmq  # imported late, so that it overlaps the kernel's own start
    from shell_channel import Shell

    shell = Shell(sockets / "kernel.json")
    assert kernel.stdout
    pipe = kernel.stdout.fileno()
    printed, out = Printed(pipe), OutFolder(Path("out").resolve())
    packed = Path(".answer").resolve()
    tools = shell.socket.context.socket(zmq.ROUTER)
    tools.maxmsgsize = MAX_CALL_BYTES
    tools.bind(f"ipc://{sockets / 'tools'}")
    callers: collections.deque[bytes] = collections.deque()
    poller = zmq.Poller()
    for source in (0, pipe, shell.socket, tools):
        poller.register(source, zmq.POLLIN)

    def reply(report: dict[str, Any]) -> None:
        files, refused = out.changes()
        if refused:
            said = f"[too large, too many or no regular file, so not handed over: {refused}]"
            printed.add(said[:500])
        sizes = {name: len(content) for name, content in files.items()}
        line = {**report, "id": cell, "output": printed.take(), "sizes": sizes, "refused": refused}
        with packed_answer(packed) as (size, pieces):
            line["packed"] = size if report.get("ending") else 0
            sys.stdout.buffer.writelines([json.dumps(line).encode() + b"\n", *files.values()])
            sys.stdout.buffer.writelines(pieces if line["packed"] else ())
        sys.stdout.buffer.flush()

    gc.freeze()
    gc.enable()
    cell, awaited, unread = 0, None, b""
    deadline = math.inf
    while kernel.poll() is None:
        ready = dict(poller.poll(100))
        if guard.is_over_memory() or time.monotonic() > deadline:
            kernel.kill()
        if pipe in ready and not printed.drain():
            poller.unregister(pipe)
        if 0 in ready:
            received = os.read(0, 2**16)
            if not received:
                return
            *lines, unread = (unread + received).split(b"\n")
            for line in lines:
                request = json.loads(line)
                if "source" in request:
                    tools.send_multipart([callers.popleft(), b"", line])
                elif "code" in request:
                    if cell:
                        printed.take()  # late output of an earlier cell
                    cell = request["id"]
                    awaited = shell.execute(request["code"])
                elif awaited:
                    signal_kernel(kernel, signal.SIGINT)
                    deadline = time.monotonic() + GRACE_SECONDS
        if tools in ready:
            caller, *_, call = tools.recv_multipart()
            if awaited:  # else it is from a thread that its cell left running
                callers.append(caller)
                sys.stdout.buffer.write(b'{"id": %d, "call": %s}\n' % (cell, call))
                sys.stdout.buffer.flush()
        if shell.socket in ready:
            answered, payload = shell.receive()
            if awaited and answered == awaited:
                awaited, deadline = None, math.inf
                reports = [part["report"] for part in payload if part["source"] == "codeact"]
                report = reports[-1] if reports else {"error": "The cell was cut short."}
                if guard.end_strays(kernel.pid):
                    printed.add(
                        "[processes end with their cell, so those left running were killed]"
                    )
                report["spent"] = guard.spent(kernel.pid, report)
                reply(report)
    if awaited:
        reply({"exit_status": kernel.returncode})


def signal_kernel(kernel: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(kernel.pid, number)


def main() -> None:
    gc.disable()  # until `serve` has made its imports
    options = json.loads(sys.argv[1])
    sys.path[1:1] = options["libraries"]
    Path("out").mkdir()
    Path("data").symlink_to(Path(options["inputs"], "data"))
    sockets = Path(tempfile.mkdtemp(dir="/tmp"))  # a socket's path may have about 100 bytes
    guard = Guard(options["memory"], options["watch"], options["scratch"])
    kernel = start_kernel(options, sockets)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        serve(kernel, sockets, guard)
    finally:
        signal_kernel(kernel, signal.SIGKILL)
        shutil.rmtree(sockets, ignore_errors=True)
    os._exit(0)  # closing the sockets would wait on a kernel that is gone


if __name__ == "__main__":
    main()
