"""What planning ahead saves over acting a step at a time, with a scripted model of fixed latency.

Every strategy takes the same right steps, as JSON, so this shows mechanics and not accuracy.
Tokens are characters / 4, in and out.

Usage: python benchmarks/strategies.py
"""

import importlib
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import codeact

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
plans, scripted = map(importlib.import_module, ("plans", "scripted"))

MODEL_SECONDS = TOOL_SECONDS = 1.0
MIN_STEPS = 5
Steps = list[dict[str, Any]]


@dataclass(frozen=True)
class Case:
    question: str
    files: list[Path]
    steps: Steps


def one_by_one(steps: Steps) -> list[str]:
    return [plans.written("json", step, first=number) for number, step in enumerate(steps, 1)]


def at_once(steps: Steps) -> list[str]:
    return [plans.written("json", *steps)]


def planned(steps: Steps) -> list[str]:
    return [plans.written("json", *steps[:-1]), one_by_one(steps)[-1]]


STRATEGIES: dict[str, tuple[str, Callable[[Steps], list[str]]]] = {
    "`act`, a step in each call": ("act", one_by_one),
    "`act`, the whole plan in one call": ("act", at_once),
    "`rewoo`": ("rewoo", planned),
    "`compiler`": ("compiler", planned),
}


def look_up(item: str) -> float:
    """An item's stock, from a slow service."""
    time.sleep(TOOL_SECONDS)
    return len(item) + 0.5


def samples() -> list[Case]:
    return [
        Case(one["question"], [ROOT / "datasets" / name for name in one["files"]], one["plan"])
        for one in plans.samples(ROOT)
        if len(one["plan"] or ()) >= MIN_STEPS
    ]


def look_ups(count: int) -> list[Case]:
    steps = [plans.step("look_up", item="x" * n) for n in range(1, count + 1)]
    steps.append(plans.step("final_answer", value=[f"${n}" for n in range(1, count + 1)]))
    return [Case("What is each item's stock?", [ROOT / "datasets/coffee_menu.csv"], steps)]


def measure(case: Case, strategy: str, replies: list[str]) -> tuple[list[float], Any]:
    """Return the calls, tokens and seconds that a strategy takes, and its answer's value."""
    server, left = scripted.Scripted(), iter(replies)

    def reply(_: object) -> str:
        time.sleep(MODEL_SECONDS)
        return next(left, replies[-1])

    server.says(reply)
    tools = [look_up] if case.steps[0]["tool"] == "look_up" else []
    options = {"base_url": server.url, "plan_format": "json", "max_steps": 30, "tools": tools}
    answer = codeact.ask(
        case.question, *case.files, strategy=strategy, progress=False, keep=False, **options
    )
    server.close()
    if answer.status != "answered":
        raise SystemExit(f"{strategy} did not answer {case.question!r}: {answer.text}")
    characters = sum(map(scripted.size, server.requests)) + sum(map(len, replies))
    return [answer.usage.calls, characters / 4, answer.seconds], answer.to_dict()["value"]


def report(title: str, cases: Sequence[Case]) -> None:
    totals, values = {}, []
    for name, (strategy, script) in STRATEGIES.items():
        runs = [measure(case, strategy, script(case.steps)) for case in cases]
        totals[name] = [sum(figures[at] for figures, _ in runs) for at in range(3)]
        values.append([value for _, value in runs])
    if any(other != values[0] for other in values):
        raise SystemExit(f"The strategies' answers differ on: {title}")
    _, base_tokens, base_seconds = next(iter(totals.values()))
    for name, (calls, tokens, seconds) in totals.items():
        ratios = f"{base_tokens / tokens:.1f}× | {base_seconds / seconds:.1f}×"
        print(f"| {title} | {name} | {calls / len(cases):.1f} | {ratios} |", flush=True)
        title = ""


def main() -> None:
    cases = samples()
    measure(cases[0], "act", at_once(cases[0].steps))  # This warms imports and caches.
    print("| Questions | Strategy | Calls | Fewer tokens | Faster |\n|---|---|--:|--:|--:|")
    report(f"{len(cases)} samples of {MIN_STEPS} steps or more", cases)
    for count in (4, 8):
        report(f"{count} independent calls of a tool", look_ups(count))


if __name__ == "__main__":
    main()
