"""`codeact report`: the text goes to stdout, and the roles' work to stderr."""

import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from codeact.apps.api.report_result import Report
from codeact.apps.api.terminal import Terminal
from codeact.apps.cli.given import choices_in
from codeact.apps.cli.grammar import Given
from codeact.apps.cli.output import (
    ANSWERED,
    BAD_INPUT,
    UNAVAILABLE,
    UNTRUSTED,
    stdout_kept_clear,
    to_stdout,
)
from codeact.core.errors import CodeactError, InputError
from codeact.core.text import printable, wrapped
from codeact.core.threads import blocking
from codeact.kernel.tools import HostTools
from codeact.workflows.report.commission import Commission, Order, settings_for


def write_report(given: Given) -> int:
    settings, terminal = settings_for(**choices_in(given)), Terminal()
    with stdout_kept_clear():
        tools = HostTools(given["tool"] or [])
        commission = Commission(_order(given), settings, tools, [terminal], _say)
        try:
            report = blocking(commission.write())
        except (CodeactError, KeyboardInterrupt):
            terminal.settle()
            if commission.name:
                _say("To go on, give the same command with " + _resuming(commission.name))
            raise
        finally:
            name = commission.name
            blocking(commission.close())
        failures = commission.deliver(report)
    _show(report, given["json"])
    terminal.footer(report._answer)
    terminal.handed_over(report.files, [])
    if report.url:
        _say(f"Uploaded to {report.url}")
    for failure in failures:
        _say(f"Error: {failure}")
    if name and failures:
        _say("To try that again, give the same command with " + _resuming(name))
    elif name and not (report.files or report.url):
        _say(f"For its charts and code: codeact export {shlex.quote(name)} report.html")
    if failures:
        return BAD_INPUT if isinstance(failures[0], InputError) else UNAVAILABLE
    return ANSWERED if report.status == "answered" else UNTRUSTED


def _order(given: Given) -> Order:
    topic, files = given["topic"], given["files"] or []
    if given["resume"] and topic and Path(topic[:200]).exists():  # the files, with no topic
        topic, files = None, [topic, *files]
    return Order(
        topic,
        files,
        out=given["out"] or [],
        max_revisions=given["max_revisions"],
        plain=given["plain"],
        prompts=_prompts(given["prompt"] or []),
        search=given["search"],
        resume=given["resume"],
        save=given["save"],
        google_doc=given["google_doc"],
        force=given["force"],
    )


def _prompts(given: Sequence[str]) -> dict[str, str]:
    prompts = {}
    for role, _, text in (one.partition("=") for one in given):
        if text.startswith("@"):
            try:
                text = Path(text[1:]).expanduser().read_text("utf-8-sig")
            except (OSError, UnicodeError, RuntimeError) as error:
                cause = getattr(error, "strerror", None) or "it is not UTF-8 text"
                raise InputError(f"Cannot read the prompt {text[1:]} ({cause}).") from None
        prompts[role.strip()] = text
    return prompts


def _show(report: Report, as_json: bool) -> None:
    with to_stdout():
        print(
            json.dumps(report.to_dict()) if as_json else wrapped(printable(report.text), sys.stdout)
        )


def _resuming(name: str) -> str:
    return f"--resume {shlex.quote(name)}"


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
