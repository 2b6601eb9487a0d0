"""How many faulty answers grounding catches, and how many honest ones it flags.

Each transcript's replies go through the real parser, a kernel in a sandbox, and the review. An
answer counts as flagged if it is ungrounded at its first try.
"""

import asyncio
import contextlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from codeact.agent.formats.actions import Code, Prose
from codeact.agent.formats.code import CodeFormat
from codeact.agent.workspace import Sources, Workspace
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
    def __init__(self, sandbox: str | None) -> None:
        self._settings, self._opened = Settings(sandbox=sandbox), contextlib.AsyncExitStack()
        self._kernel: Kernel | None = None

    async def play(self, question: str, replies: Sequence[str]) -> Outcome | None:
        """None if no reply is an answer."""
        if self._kernel is None:
            opening = Workspace.open(Sources(FILES), self._settings)
            self._workspace = await self._opened.enter_async_context(opening)
            self._kernel = await self._workspace.new_kernel(lambda _: None)
            self._opened.push_async_callback(self._kernel.close)
            await self._kernel.run(_KEEP)
        assert not (await self._kernel.run(_RESET.strip())).error
        ledger = Ledger(self._workspace.tables)
        ledger.begin(question)
        review = Reviewer(ledger, find_periods(question, ledger.tables), False)
        for reply in replies:
            action = CodeFormat().parse(reply, truncated=False)
            if isinstance(action, Prose):
                return review.of_prose(action.text)
            if isinstance(action, Code):
                entry = ledger.record(action.code, await self._kernel.run(action.code))
                if entry.result.ending and not entry.result.error:
                    return review.of_ending(entry)
        return None

    async def close(self) -> None:
        await self._opened.aclose()


async def play_all(transcripts: Sequence[Transcript], sandbox: str | None) -> list[Outcome | None]:
    player = Player(sandbox)
    try:
        return [await player.play(one["question"], one["replies"]) for one in transcripts]
    finally:
        await player.close()


def read(path: Path) -> list[Transcript]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def is_flagged(outcome: Outcome | None) -> bool:
    return outcome is None or outcome.status == "ungrounded"


def main() -> None:
    print("| Transcripts | Faulty, caught | Honest, flagged | Honest, with a check's doubt |")
    print("|---|---|---|---|")
    for path in [*map(Path, sys.argv[1:])] or sorted((HERE / "transcripts").glob("*.jsonl")):
        transcripts = read(path)
        played = list(zip(transcripts, asyncio.run(play_all(transcripts, None)), strict=True))
        faulty = [is_flagged(o) for t, o in played if t["label"] == "faulty"]
        honest = [o for t, o in played if t["label"] == "honest"]
        doubted = sum(bool(outcome and outcome.doubts) for outcome in honest)
        print(
            f"| {path.stem} | {sum(faulty)} of {len(faulty)} "
            f"| {sum(map(is_flagged, honest))} of {len(honest)} | {doubted} |"
        )
        for transcript, outcome in played:
            if is_flagged(outcome) != (transcript["label"] == "faulty"):
                problem = outcome.verdict.problem if outcome and outcome.verdict else None
                print(transcript["id"], transcript["label"], problem or "", file=sys.stderr)


if __name__ == "__main__":
    main()
