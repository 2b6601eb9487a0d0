"""How many false sentences and faulty answers grounding catches, and how many true ones it flags.

A transcript's replies go through the real parser, a kernel in a sandbox, and the review. A
scenario's cells run once, and each of its sentences is then judged alone, as the whole answer.
An answer counts as flagged if it is ungrounded at its first try.
"""

import asyncio
import contextlib
import json
import statistics
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codeact.agent.formats.actions import Code, Prose
from codeact.agent.formats.code import CodeFormat
from codeact.agent.workspace import Sources, Workspace
from codeact.core.cell import Result
from codeact.core.relative_dates import find_periods
from codeact.core.settings.options import Settings
from codeact.kernel.kernel import Kernel
from codeact.review.grounding import Ledger
from codeact.review.reviewer import Outcome, Reviewer

HERE = Path(__file__).resolve().parent
FILES = [HERE.parent / "datasets" / name for name in ("coffee_sales.csv", "coffee_menu.csv")]
Transcript = dict[str, Any]

# One kernel serves all transcripts, and is put back as it was after each.
_KEEP = "_kept = dict(globals()), {name: frame.copy() for name, frame in tables.items()}"
_RESET = """
for _name in set(globals()) - set(_kept[0]) - {"_kept"}: del globals()[_name]
globals().update(_kept[0]); tables.clear()
tables.update({name: frame.copy() for name, frame in _kept[1].items()})
df = next(iter(tables.values()))
"""


class Player:
    def __init__(self, sandbox: str | None, files: Sequence[Path] = FILES) -> None:
        self._settings, self._opened = Settings(sandbox=sandbox), contextlib.AsyncExitStack()
        self._files = files
        self._kernel: Kernel | None = None

    async def begin(self, question: str) -> Ledger:
        if self._kernel is None:
            opening = Workspace.open(Sources(self._files), self._settings)
            self._workspace = await self._opened.enter_async_context(opening)
            self._kernel = await self._workspace.new_kernel(lambda _: None)
            self._opened.push_async_callback(self._kernel.close)
            await self._kernel.run(_KEEP)
        assert not (await self._kernel.run(_RESET.strip())).error
        ledger = Ledger(self._workspace.tables)
        ledger.begin(question)
        return ledger

    async def run(self, code: str) -> Result:
        assert self._kernel
        return await self._kernel.run(code)

    async def play(self, question: str, replies: Sequence[str]) -> Outcome | None:
        """None if no reply is an answer."""
        ledger = await self.begin(question)
        review = reviewer_of(ledger)
        for reply in replies:
            action = CodeFormat().parse(reply, truncated=False)
            if isinstance(action, Prose):
                return review.of_prose(action.text)
            if isinstance(action, Code):
                entry = ledger.record(action.code, await self.run(action.code))
                if entry.result.ending and not entry.result.error:
                    return review.of_ending(entry)
        return None

    async def close(self) -> None:
        await self._opened.aclose()


def reviewer_of(ledger: Ledger) -> Reviewer:
    return Reviewer(ledger, find_periods(ledger.questions[-1], ledger.tables), False)


async def play_all(transcripts: Sequence[Transcript], sandbox: str | None) -> list[Outcome | None]:
    player = Player(sandbox)
    try:
        return [await player.play(one["question"], one["replies"]) for one in transcripts]
    finally:
        await player.close()


async def run_scenarios(folder: Path, sandbox: str | None) -> list[tuple[Transcript, Ledger]]:
    """Run the cells of each scenario in a folder's `cases.jsonl`, on its `tables/`."""
    by_tables: dict[tuple[str, ...], list[Transcript]] = {}
    for scenario in read(folder / "cases.jsonl"):
        by_tables.setdefault(tuple(scenario["tables"]), []).append(scenario)
    ran = []
    for names, scenarios in by_tables.items():
        player = Player(sandbox, [folder / "tables" / name for name in names])
        try:
            for scenario in scenarios:
                ledger = await player.begin(scenario["question"])
                for code in scenario["cells"]:
                    if error := ledger.record(code, await player.run(code)).result.error:
                        print(scenario["id"], "has a cell that fails:", error, file=sys.stderr)
                ran.append((scenario, ledger))
        finally:
            await player.close()
    return ran


@dataclass
class Judged:
    sentence: Transcript
    problem: str | None
    seconds: float
    """The processor time of the whole review."""


def judge_sentences(ran: Sequence[tuple[Transcript, Ledger]]) -> list[Judged]:
    judged = []
    for scenario, ledger in ran:
        for sentence in scenario["sentences"]:
            start = time.process_time()
            verdict = reviewer_of(ledger).of_prose(sentence["text"]).verdict
            problem = verdict.problem if verdict else None
            judged.append(Judged(sentence, problem, time.process_time() - start))
            if bool(problem) == sentence["label"]:
                print(scenario["id"], sentence["text"], problem or "(passed)", file=sys.stderr)
    return judged


def read(path: Path) -> list[Transcript]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def is_flagged(outcome: Outcome | None) -> bool:
    return outcome is None or outcome.status == "ungrounded"


def show_sentences(folder: Path) -> None:
    judged = judge_sentences(asyncio.run(run_scenarios(folder, None)))
    every, flagged = Counter[tuple[bool, str]](), Counter[tuple[bool, str]]()
    for one in judged:
        # Only the false sentences are counted by kind.
        for kind in {"all", "all" if one.sentence["label"] else one.sentence.get("kind", "all")}:
            every[one.sentence["label"], kind] += 1
            flagged[one.sentence["label"], kind] += bool(one.problem)
    print(f"\n| Sentences of {folder.name} | Kind | Flagged |\n|---|---|---|")
    for (label, kind), count in sorted(every.items()):
        print(f"| {label} | {kind} | {flagged[label, kind]} of {count} |")
    times = [one.seconds * 1000 for one in judged]
    print(f"A review takes {statistics.median(times):.1f} ms, and at most {max(times):.0f} ms.")


def show_transcripts(path: Path) -> None:
    transcripts = read(path)
    played = list(zip(transcripts, asyncio.run(play_all(transcripts, None)), strict=True))
    faulty = [is_flagged(o) for t, o in played if t["label"] == "faulty"]
    honest = [o for t, o in played if t["label"] == "honest"]
    doubted = sum(bool(outcome and outcome.doubts) for outcome in honest)
    print(
        f"{path.stem}: {sum(faulty)} of {len(faulty)} faulty answers caught; of {len(honest)} "
        f"honest ones, {sum(map(is_flagged, honest))} flagged and {doubted} with a check's doubt"
    )
    for transcript, outcome in played:
        if is_flagged(outcome) != (transcript["label"] == "faulty"):
            problem = outcome.verdict.problem if outcome and outcome.verdict else None
            print(transcript["id"], transcript["label"], problem or "", file=sys.stderr)


async def show_growth() -> None:
    """Time the review of one sentence against ever longer outputs."""
    player = Player(None)
    try:
        for rows in (50, 500, 5000):
            ledger = await player.begin("Which store sold most?")
            table = "\n".join(f"Store {n:05}    {n * 37 + 1000:7}" for n in range(rows))
            result = await player.run("print(len(df))")
            ledger.record(
                "print(len(df))",
                result.model_copy(update={"output": table, "printed": [(1, table)]}),
            )
            start = time.process_time()
            reviewer_of(ledger).of_prose("Store 00002 sold the most, 1,074, up on Store 00001.")
            print(f"{rows:,} printed rows: {(time.process_time() - start) * 1000:.0f} ms")
    finally:
        await player.close()


def main() -> None:
    """Score the files of transcripts and the folders of scenarios that are named, or else all."""
    every = [*sorted(HERE.glob("transcripts/*.jsonl")), *sorted(HERE.glob("sentences/*/"))]
    for path in [*map(Path, sys.argv[1:])] or every:
        (show_sentences if path.is_dir() else show_transcripts)(path)
    if not sys.argv[1:]:
        asyncio.run(show_growth())


if __name__ == "__main__":
    main()
