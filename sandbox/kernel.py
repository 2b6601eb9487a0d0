"""An ipykernel that prints everything to its real stdout and reports once for each cell.

Nothing that matters travels on iopub, which drops messages under load: the report rides in the
execute reply's payload.
"""

import contextlib
import os
import sys
import time
import traceback
from typing import Any

import cell
import findings
import tracing
import watch_filters
import watch_rows
import watch_ties
from ipykernel.kernelapp import IPKernelApp
from results import clean
from undo import Snapshot

MAX_ERROR_CHARS = 600


def describe(error: BaseException, code: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """A short traceback: the cell's own line, and the exception."""
    if isinstance(error, SyntaxError) and error.filename != "<unknown>":
        line, message = error.lineno, error.msg
    else:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [(f.f_code.co_filename, n) for f, n in frames if f.f_globals is namespace]
        line = next((n for name, n in reversed(lines) if name == lines[0][0]), None)
        message = str(error)
    kind, source = type(error).__name__, code.split("\n")
    if kind == "StdinNotImplementedError":
        message = "nobody can type an answer to input() here"
    if len(message) > MAX_ERROR_CHARS:
        message = message[:MAX_ERROR_CHARS] + "…"
    where = f"line {line}: {source[line - 1].strip()}\n" if line and line <= len(source) else ""
    text = f"{where}{kind}: {message}".rstrip(": ")
    return {"error": clean(text), "error_kind": kind, "error_line": line}


def main() -> None:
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
    for name in ("CLICOLOR", "CLICOLOR_FORCE", "FORCE_COLOR"):  # ipykernel sets these
        os.environ.pop(name, None)

    def show(data: dict[str, Any], *_: object, **__: object) -> None:
        print(data.get("text/plain", ""))

    began, snapshot = 0.0, Snapshot({}, {})

    def begin(_: object) -> None:
        nonlocal began, snapshot
        shell.user_ns.update(cell.HELPERS)
        began, snapshot = time.time(), Snapshot(shell.user_ns, cell.tables)

    def report(result: Any) -> None:
        fields = cell.finish(result.result, began)
        error = result.error_before_exec or result.error_in_exec
        if error is not None and not isinstance(error, cell.Ended):
            fields = describe(error, result.info.raw_cell or "", shell.user_ns)
            with contextlib.suppress(Exception):  # the error itself matters more than a hint
                watch_filters.unknown_name(error)
            fields["undone"] = snapshot.restore()
        fields |= {**tracing.take(), "findings": findings.take()}
        shell.payload_manager.write_payload({"source": "codeact", "report": fields})

    shell.displayhook.write_format_data = shell.display_pub.publish = show
    shell.showtraceback = shell.showsyntaxerror = lambda *_, **__: None
    shell.events.register("pre_run_cell", begin)
    shell.events.register("post_run_cell", report)
    cell.prepare(shell.user_ns)
    tracing.install(shell)
    for watcher in (watch_filters, watch_rows, watch_ties):
        watcher.install()
    app.start()
