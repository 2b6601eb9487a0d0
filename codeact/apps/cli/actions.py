"""Hands each command to its work, which is imported late, so that `--help` is quick."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from codeact.apps.cli.given import choices_in, reading_in
from codeact.apps.cli.grammar import Given
from codeact.core.errors import InputError
from codeact.core.settings.layers import resolve_settings
from codeact.core.settings.options import Settings
from codeact.core.text import printable

if TYPE_CHECKING:
    from codeact.kernel.launchers.head_start import HeadStart

REPEATS, CONCURRENCY = 1, 4


def ask(given: Given) -> int:
    settings = resolve_settings(**choices_in(given))
    question, files, tools = given["question"], given["files"], given["tool"] or []
    options = given["search"], _path(given["save"]), given["confirm"], given["json"]

    with _head_start(settings) as ahead:
        with _loading():
            from codeact.apps.cli.ask import answer_question
            from codeact.apps.cli.late_pandas import defer

        if not (tools or given["search"] or settings.engine or ":" in settings.strategy):
            defer()
        return answer_question(question, files, settings, tools, *options, ahead)


def chat(given: Given) -> int:
    settings = resolve_settings(**choices_in(given))
    files, tools = given["files"] or [], given["tool"] or []
    options = given["search"], _path(given["save"]), given["confirm"], given["resume"]

    with _head_start(settings) as ahead:
        with _loading():
            from codeact.apps.cli.chat import converse

        return converse(files, settings, tools, *options, ahead)


def report(given: Given) -> int:
    with _loading():
        from codeact.apps.cli.report import write_report

    return write_report(given)


def inspect(given: Given) -> int:
    if given["json"] and given["csv"]:
        raise InputError("--json and --csv exclude each other. Choose one.")
    own = {name: given[name] for name in ("describe", "memory", "engine") if given[name]}
    settings = Settings(reading=reading_in(given), cache=False, **own)

    with _loading():
        from codeact.apps.cli.inspect import inspect_files

    form = "json" if given["json"] else "csv" if given["csv"] else "text"
    return inspect_files(given["files"], settings, given["table"], form)


def replay(given: Given) -> int:
    with _loading():
        from codeact.apps.cli.replay import replay_and_show

    files, tools = given["files"] or [], given["tool"] or []
    return replay_and_show(given["run"], files, choices_in(given), tools, given["json"])


def export(given: Given) -> int:
    with _loading():
        from codeact.render.export import export_run

    for warning in export_run(given["run"], Path(given["out"]), given["force"], work=given["work"]):
        print(printable(f"Warning: {warning}"), file=sys.stderr)
    print(printable(f"Wrote {given['out']}"), file=sys.stderr)
    return 0


def compare(given: Given) -> int:
    choices = choices_in(given) | {"keep": False, "verify": False}
    settings = resolve_settings(**choices | {"plan_format": None})

    with _loading():
        from codeact.apps.cli.compare import plan_from, prices_from, run_comparison

    plan = plan_from(given, settings, given["repeats"] or REPEATS)
    prices = prices_from(given["price"] or [], [*filter(None, plan.models)])
    concurrency = given["concurrency"] or CONCURRENCY
    return run_comparison(plan, concurrency, prices, _path(given["out"]), given["json"])


def strategies(given: Given) -> int:
    with _loading():
        from codeact.apps.cli.strategies import show_strategies

    return show_strategies(given["name"])


def doctor(given: Given) -> int:
    with _loading():
        from codeact.apps.cli.doctor import examine

    return examine(choices_in(given))


def cache(given: Given) -> int:
    from codeact.apps.cli.cache import show_cache

    return show_cache(given["clear"])


def completion(given: Given) -> int:
    from codeact.apps.cli.completion import script

    print(script(given["shell"]), end="")
    return 0


def _head_start(settings: Settings) -> "contextlib.closing[HeadStart]":
    with _loading():
        from codeact.kernel.launchers.head_start import HeadStart
        from codeact.kernel.launchers.launcher import QUIET_BLAS

        os.environ.update(QUIET_BLAS | os.environ)
        return contextlib.closing(HeadStart(settings))


def _path(given: str | None) -> Path | None:
    return None if given is None else Path(given)


@contextlib.contextmanager
def _loading() -> Iterator[None]:
    """Modules are never garbage, yet the collector would search them as they load and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
