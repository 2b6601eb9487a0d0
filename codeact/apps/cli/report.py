"""`codeact report`: the text goes to stdout, and the roles' work to stderr."""

import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from codeact.apps.cli.options import Command, files_argument, json_option, offering, table_options
from codeact.apps.cli.output import (
    ANSWERED,
    BAD_INPUT,
    UNAVAILABLE,
    UNTRUSTED,
    say,
    stdout_kept_clear,
    to_stdout,
)
from codeact.core.errors import CodeactError, InputError
from codeact.core.settings.options import REPORT_REVISIONS, REPORT_STEPS, REPORT_TOKENS
from codeact.core.settings.strategies import REPORT_ROLES
from codeact.core.text import printable, wrapped

_OPTIONS = table_options(
    "report",
    resume={"help": "Go on with a saved report, or with `last`."},
    roles={"help": f"Another model for one of: {', '.join(REPORT_ROLES)}."},
    max_steps={"help": "The most model calls, over all roles.", "default": REPORT_STEPS},
    max_tokens={"help": "The most tokens, in and out.", "default": REPORT_TOKENS},
)


@click.command(cls=Command, params=_OPTIONS)
@click.argument("topic", required=False, help="What it is to answer, between quotes.")
@files_argument("CSV, Excel, Parquet or JSON files. With none, it needs --search.", required=False)
@click.option(
    "--out",
    metavar="PATH",
    multiple=True,
    help="A document to write, such as .md, .html or .docx. Repeatable.",
    shell_complete=offering(paths="files"),
)
@click.option("--force", is_flag=True, help="Replace those files, whatever they hold.")
@click.option("--clean", is_flag=True, help="Leave out the code and the marks of cells.")
@click.option("--google-doc", is_flag=True, help="Upload it to your Google Drive.")
@click.option(
    "--max-revisions",
    type=int,
    metavar="N",
    help=f"How often the editor may send it back. Default: {REPORT_REVISIONS}.",
)
@click.option(
    "--prompt",
    metavar="ROLE=TEXT",
    multiple=True,
    help="Other instructions for a role; or ROLE=@FILE. Repeatable.",
    shell_complete=offering([f"{role}=" for role in REPORT_ROLES]),
)
@click.option(
    "--plain/--no-plain",
    default=None,
    help="No model writes code or prose. Usual for the embedded one.",
)
@json_option
def report(
    topic: str | None,
    files: tuple[str, ...],
    prompt: tuple[str, ...],
    tool: list[str] | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Write a researched, reviewed report on some tables.

    \b
    # A page to send on
    codeact report "How did the year go, and what should we change?" \\
        sales.csv --out report.html
    # Set your figures beside the market's, in Word
    codeact report "Are our prices right?" sales.csv \\
        --search tavily --out prices.docx
    # Go on after an interruption
    codeact report --resume last --out report.html
    """
    from codeact.apps.api.report_result import Report
    from codeact.apps.api.terminal import Terminal
    from codeact.core.threads import blocking
    from codeact.kernel.tools import HostTools
    from codeact.workflows.report.job import ReportJob
    from codeact.workflows.report.request import ReportRequest, settings_for

    if options["resume"] and topic and Path(topic[:200]).exists():  # Only files were given.
        files = (topic, *files)
        topic = None
    own: tuple[str, ...] = (
        "out",
        "max_revisions",
        "plain",
        "search",
        "resume",
        "save",
        "google_doc",
        "force",
    )
    own += ("clean",)
    request = ReportRequest(
        topic, files, prompts=_prompts(prompt), **{n: options.pop(n) for n in own}
    )
    settings, terminal = settings_for(**options), Terminal()
    with stdout_kept_clear():
        job = ReportJob(request, settings, HostTools(tool or []), [terminal], say)
        try:
            written = Report(job.state, blocking(job.write()), request.clean)
        except (CodeactError, KeyboardInterrupt):
            terminal.settle()
            if job.name:
                say(f"To go on, give the same command with --resume {shlex.quote(job.name)}")
            raise
        name, failures = job.name, written._deliver(job)
    with to_stdout():
        if as_json:
            print(json.dumps(written.to_dict()))
        else:
            print(wrapped(printable(written.text), sys.stdout))
    terminal.footer(written._answer)
    terminal.handed_over(written.files, [])
    if written.url:
        say(f"Uploaded to {written.url}")
    for failure in failures:
        say(f"Error: {failure}")
    if name and failures:
        say(f"To try that again, give the same command with --resume {shlex.quote(name)}")
    elif name and not (written.files or written.url):
        say(f"For its charts and code: codeact export {shlex.quote(name)} report.html")
    if failures:
        return BAD_INPUT if isinstance(failures[0], InputError) else UNAVAILABLE
    return ANSWERED if written.status == "answered" else UNTRUSTED


def _prompts(given: Sequence[str]) -> dict[str, str]:
    """Return each role's instructions, from ROLE=TEXT or ROLE=@FILE."""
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
