"""An ipykernel that prints everything to its real stdout and reports once for each cell.

Nothing that matters travels on iopub, which drops messages under load: the report rides in the
execute reply's payload.
"""

import contextlib
import gc
import io
import os
import re
import sys
import threading
import time
import traceback
import warnings
from pathlib import Path
from typing import Any

import cell
import charts
import findings
import libraries
import tracing
import variables
import watch_dates
import watch_filters
import watch_rows
import watch_ties
import workbooks
from ipykernel.kernelapp import IPKernelApp
from results import shortened
from undo import Snapshot

MAX_ERROR_CHARS = 600
MAX_NAMES = 100


def describe(error: BaseException, code: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """Return the report's fields for an error: the cell's own line, and the exception."""
    if isinstance(error, SyntaxError) and error.filename != "<unknown>":
        line, message = error.lineno, error.msg
    else:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [(f.f_code.co_filename, n) for f, n in frames if f.f_globals is namespace]
        line = next((n for name, n in reversed(lines) if name == lines[0][0]), None)
        message = ""
        with contextlib.suppress(Exception):
            message = libraries.explained(error, str(error), cell.tables)
    kind, source = type(error).__name__[:100], code.split("\n")
    if kind == "StdinNotImplementedError":
        message = "nobody can type an answer to input() here"
    where = f"line {line}: {source[line - 1].strip()}" if line and line <= len(source) else ""
    parts = (where, f"{kind}: {message}".rstrip(": "))
    text = "\n".join(shortened(part, MAX_ERROR_CHARS) for part in parts if part)
    module = libraries.missing_module(error)
    return {"error": text, "error_kind": kind, "error_line": line, "missing_module": module}


def threads_left(before: set[threading.Thread]) -> int:
    """Count the threads that a cell has left. A closed pool's workers get a moment to end."""
    new = [t for t in set(threading.enumerate()) - before if not t.name.startswith("asyncio_")]
    deadline = time.monotonic() + 0.3
    while any(thread.is_alive() for thread in new) and time.monotonic() < deadline:
        time.sleep(0.01)
    return sum(thread.is_alive() for thread in new)


def reap() -> None:
    """Wait for the last cell's killed processes, which count against the limit until then."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def main() -> None:
    with contextlib.suppress(OSError):  # At the memory limit, the bridge must live to report it.
        Path("/proc/self/oom_score_adj").write_text("1000")
    app = IPKernelApp.instance()
    app.initialize(
        [
            *("-f", sys.argv[1]),
            "--IPKernelApp.outstream_class=None",
            "--IPKernelApp.log_level=CRITICAL",
            "--HistoryManager.enabled=False",
            "--InteractiveShell.cache_size=0",
        ]
    )
    shell: Any = app.shell
    for name in ("CLICOLOR", "CLICOLOR_FORCE", "FORCE_COLOR"):  # ipykernel sets these.
        os.environ.pop(name, None)

    def show(data: dict[str, Any], *_: object, **__: object) -> None:
        if data:
            print(data.get("text/plain", ""))

    snapshot = Snapshot({}, cell.kept)
    known: set[str] = set()
    given: set[str] = set()
    """The names that no cell has made."""
    threads: set[threading.Thread] = set()
    pipe = os.dup(1)

    def begin(info: Any) -> None:
        nonlocal snapshot, known, threads
        reap()
        # IPython would look the semicolon up in its history, which is not kept.
        shell.displayhook.quiet = lambda: bool(re.search(r";\s*(#[^\n'\"]*)?\s*\Z", info.raw_cell))
        shell.user_ns.update(cell.HELPERS)
        if "sql(" in (info.raw_cell or "") and not callable(shell.user_ns.get("sql")):
            shell.user_ns["sql"] = cell.sql  # An earlier cell has used the name for a text.
        cell.sql_watcher.begin_cell()
        workbooks.recent_cells.append(info.raw_cell or "")
        known, threads = set(shell.user_ns), set(threading.enumerate())
        snapshot = Snapshot(shell.user_ns, cell.kept)

    def report(result: Any) -> None:
        # The cell may have closed stdout or stderr, which ipykernel and the next cell need.
        for stream in (1, 2):
            os.dup2(pipe, stream)
        tracing.reset_streams()
        error = result.error_before_exec or result.error_in_exec
        has_failed = error is not None and not isinstance(error, cell.Ended)
        for value in [*shell.user_ns.values()]:  # A file that is left open would be cut short.
            if issubclass(type(value), io.IOBase):
                with contextlib.suppress(OSError, ValueError):
                    value.flush()
        drawn, lost_charts = charts.finish(has_failed)
        for remark in workbooks.take_remarks():
            print(remark)
        fields = cell.finish(result.result)
        if has_failed:
            fields = describe(error, result.info.raw_cell or "", shell.user_ns)
            with contextlib.suppress(Exception):  # The error itself matters more than a hint.
                watch_filters.unknown_name(error)
            fields["undone"] = snapshot.restore(result.info.raw_cell or "")
        new = [name[:100] for name in shell.user_ns if name not in known and name[:1].isalpha()]
        fields |= {**tracing.take(), "findings": findings.take(), "names": new[:MAX_NAMES]}
        fields["printed"] += drawn
        fields["refused"] = lost_charts
        if not result.info.raw_cell.startswith("_equip("):
            fields["variables"] = variables.outline(shell.user_ns, given)
        else:
            given.update(shell.user_ns)
        fields["threads"] = threads_left(threads)
        getattr(shell.history_manager, "outputs", {}).clear()  # IPython keeps these since 9.1.
        # The traceback would keep all that the failed functions had allocated.
        for name in ("last_exc", "last_value", "last_traceback"):
            vars(sys).pop(name, None)
        if error is not None:
            traceback.clear_frames(error.__traceback__)
        shell.payload_manager.write_payload({"source": "codeact", "report": fields})

    shell.displayhook.write_format_data = shell.display_pub.publish = show
    shell.showtraceback = shell.showsyntaxerror = lambda *_, **__: None
    shell._tee = lambda channel: contextlib.nullcontext()  # It would keep all that is printed.
    shell.events.register("pre_run_cell", begin)
    shell.events.register("post_run_cell", report)
    sys.breakpointhook = lambda *_, **__: input()
    warnings.filterwarnings("ignore", "To exit: use")
    cell.prepare(shell.user_ns, Path(sys.argv[1]).parent)
    tracing.install(shell)
    libraries.install(shell, int(os.environ.pop("CODEACT_MEMORY")))
    charts.install(shell)
    workbooks.install()
    for watcher in (watch_dates, watch_filters, watch_rows, watch_ties):
        watcher.install()
    gc.freeze()
    gc.enable()
    app.start()
