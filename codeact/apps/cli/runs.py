"""`codeact runs`: the kept runs, so that one can be found and replayed."""

import dataclasses
import itertools
import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from codeact.apps.cli.options import json_option
from codeact.apps.cli.output import say, to_stdout
from codeact.core.text import counted, listed, printable

if TYPE_CHECKING:
    from codeact.records.listing import RunSummary

SHOWN_RUNS = 20
SHOWN_QUESTIONS = 4
MAX_QUESTION_CHARS = 200


@click.command()
@click.argument("words", nargs=-1, help="Only runs whose questions, answers or files hold these.")
@click.option("--all", "shows_all", is_flag=True, help=f"Show more than the newest {SHOWN_RUNS}.")
@json_option
def runs(words: tuple[str, ...], shows_all: bool, as_json: bool) -> None:
    """List and search the kept runs.

    \b
    # See the newest, each with the id that replay, export and --resume take
    codeact runs
    # Find last month's
    codeact runs margin budget
    """
    from codeact.records.listing import list_runs

    found = list_runs(words)
    if as_json:
        with to_stdout():
            print(json.dumps({"runs": [*map(_as_record, found)], "error": None}))
        return
    shown = [*itertools.islice(found, None if shows_all else SHOWN_RUNS)]
    if not shown:
        say("No kept run holds all those words." if words else "No run is kept yet.")
        return
    with to_stdout():
        for run in shown:
            print(*map(printable, _lines(run, " ".join(words).casefold().split())), sep="\n")
    more = "There are older ones: add words, or --all. " if next(found, None) else ""
    say(f"\n{more}To run one again: codeact replay {shown[0].id} [FILE...]")


def _lines(run: "RunSummary", words: list[str]) -> list[str]:
    names = [Path(one).name + ("/" if one.endswith("/") else "") for one in run.sources]
    lines = [f"{run.id}  {run.time:%Y-%m-%d %H:%M}  {run.kind}  {listed(names, 3)}"]
    questions = sorted(
        run.questions, key=lambda q: not any(w in q.question.casefold() for w in words)
    )
    for asked in questions[:SHOWN_QUESTIONS]:
        text = " ".join(asked.question.split())
        text = text if len(text) <= MAX_QUESTION_CHARS else f"{text[:MAX_QUESTION_CHARS]}…"
        lines.append(f"  {text}" if asked.status == "answered" else f"  {text} ({asked.status})")
    if rest := questions[SHOWN_QUESTIONS:]:
        lines.append(f"  and {counted(len(rest), 'more question')}")
    return lines


def _as_record(run: "RunSummary") -> dict[str, object]:
    time = run.time.isoformat(timespec="seconds")
    return {"id": run.id, **dataclasses.asdict(run), "path": str(run.path), "time": time}
