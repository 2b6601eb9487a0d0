"""Traces in a copy of the kernel's process, so that nothing it does can reach a later cell."""

import json
import os
import re
import signal
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, NoReturn

import cell
import libraries
import tools
from host_tools import stand_in

from trails.session import Session

MAX_REPLY_CHARS = 4 * 2**20
_BARRED = ("subprocess.", "os.system", "os.exec", "os.posix_spawn", "socket.connect")
_CHANGING = ("os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.truncate", "shutil.")


def trace(request: str) -> NoReturn:
    """End this cell with the trails that `codeact/agent/rows/` has asked for, as a line each."""
    reading, writing = os.pipe()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        if not (child := _fork()):
            try:
                _serve(json.loads(request), Path(folder).resolve(), writing)
            finally:
                os._exit(0)
        os.close(writing)
        try:
            with os.fdopen(reading) as pipe:
                reply = pipe.read(MAX_REPLY_CHARS)
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    cell.final_answer(reply[: MAX_REPLY_CHARS * 3 // 4].rpartition("\n")[0])


def _fork() -> int:
    """Copy this process. Threads are not copied, and DuckDB would wait for its own for ever."""
    setting = "SELECT current_setting('threads')"
    counts = [(one, one.sql(setting).fetchall()[0][0]) for one in cell.queries.duckdb_connections()]
    for connection, _ in counts:
        connection.execute("SET threads = 1")
    try:
        return os.fork()
    finally:
        for connection, count in counts:
            connection.execute(f"SET threads = {count}")


def _serve(request: dict[str, Any], folder: Path, pipe: int) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(request["seconds"])
    _confine(folder)
    if pools := sys.modules.get("threadpoolctl"):  # scikit-learn's threads are not copied either.
        pools.threadpool_limits(1)
    names = {name: getattr(tools, name) for name in request["built_in"]}
    names |= {name: stand_in(name, Path(sys.argv[1]).parent) for name in request["tools"]}
    session = Session(cell.kept.as_read, request["tables"], names)
    for code, has_succeeded, keeps in request["cells"]:
        if session.run(code, keeps) != has_succeeded:
            return
    with os.fdopen(pipe, "w", buffering=1) as reply:
        for wanted in request["wanted"]:
            try:
                trails = session.trails(wanted, request["has_formulas"])
            except Exception:
                trails = []
            reply.write(json.dumps(trails) + "\n")


def _confine(folder: Path) -> None:
    """Keep the cells from doing a second time what they did outside of their variables."""
    (folder / "out").mkdir()
    (folder / "data").symlink_to(Path("data").resolve())
    os.chdir(folder)
    sys.dont_write_bytecode = True

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        is_written = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        is_path = bool(arguments) and isinstance(arguments[0], str | bytes | os.PathLike)
        if (is_written or event.startswith(_CHANGING)) and is_path:
            if not Path(os.fsdecode(arguments[0])).resolve().is_relative_to(folder):
                raise PermissionError(event)
        elif event == "sqlite3.connect":
            if not re.search(r"mode=ro|^:memory:$", str(arguments[0])):
                raise PermissionError(event)
        elif event.startswith(_BARRED):
            raise PermissionError(event)

    tempfile.tempdir = str(folder)
    sys.addaudithook(check)
    libraries.when_imported("matplotlib.pyplot", _draw_nothing)


def _draw_nothing(pyplot: Any) -> None:
    """Skip the slow part of a chart. Its marks are known from the calls that made it."""
    for owner in (pyplot, pyplot.Figure):
        for name in ("show", "savefig", "tight_layout"):
            setattr(owner, name, _nothing)
    pyplot.close = _nothing


def _nothing(*_: object, **__: object) -> None:
    pass
