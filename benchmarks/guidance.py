"""What guidance gains the embedded model: right answers, warnings and time.

Each set goes through `codeact compare` without guidance and with it. That takes hours on two cores,
and goes on from where it was if it is started again with the same OUT.

Guidance was tuned on the coffee set and on three of DataBench's six tables; seed 0 picks the three
that are held out. On the tuned sets, the likest example alone answers 176 of 228 questions.

Usage: python benchmarks/guidance.py DATA OUT [SET...] [--loop plain|guided] [--limit N]
DATA holds the folders coffee, databench and dabench.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from everyday import aside, tuning

MODEL = "embedded:HuggingFaceTB/SmolLM2-1.7B-Instruct"
LOOPS = {"plain": "--no-guide", "guided": "--guide"}
SETS = ("coffee", "everyday-aside", "databench-aside", "everyday-tuning", "databench-tuning")


def written(path: Path, questions: Iterable[dict[str, Any]]) -> Path:
    path.write_text("".join(f"{json.dumps(question)}\n" for question in questions))
    return path


def everyday(data: Path, folder: Path, part: str) -> Path:
    source = aside if part == "aside" else tuning
    frames = source.tables(data)
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    questions = (
        {"id": f"{part}-{number}", "files": [f"{name}.csv"], "question": text, "answer": answer}
        for number, (name, text, answer) in enumerate(source.questions(frames), 1)
    )
    return written(folder / "questions.jsonl", questions)


def databench(data: Path, folder: Path, part: str) -> Path:
    """Write one part of DataBench. Whole tables are held out, so tuning saw none of theirs."""
    lines = (data / "databench" / "questions.jsonl").read_text().splitlines()
    questions = [*map(json.loads, lines)]
    kept = random.Random(0).sample(sorted({q["files"][0] for q in questions}), 3)
    chosen = (q for q in questions if (q["files"][0] in kept) == (part == "aside"))
    placed = ({**q, "files": [str(data / "databench" / q["files"][0])]} for q in chosen)
    return written(folder / "questions.jsonl", placed)


def questions_of(name: str, data: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    kind, _, part = name.partition("-")
    if kind == "coffee":
        return data / "coffee" / "questions.jsonl"
    return (everyday if kind == "everyday" else databench)(data, folder, part)


def compared(questions: Path, out: Path, options: Iterable[str]) -> dict[str, Any]:
    command = [sys.executable, "-m", "codeact", "compare", str(questions), "--out", str(out)]
    command += ["--model", MODEL, "--plan-format", "code", "--max-steps", "3", "--json", *options]
    result: dict[str, Any] = json.loads(subprocess.check_output(command))
    return result


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS[:3])
    parser.add_argument("--loop", choices=LOOPS)
    parser.add_argument("--limit")
    given = parser.parse_args()
    print("| Set | Loop | Right | Wrong, unwarned | Right, warned | Calls | Median time / plain |")
    for name in given.sets:
        questions = questions_of(name, given.data.resolve(), given.out / name)
        medians = {}
        for loop in [given.loop] if given.loop else LOOPS:
            limit = ("--limit", given.limit) if given.limit else ()
            result = compared(questions, given.out / name / loop, (LOOPS[loop], *limit))
            figures, trials = result["results"][0], result["trials"]
            medians[loop] = statistics.median(trial["seconds"] for trial in trials)
            ratio = f"{medians[loop] / medians['plain']:.2f}" if "plain" in medians else ""
            low, high = (round(100 * end) for end in figures["interval"])
            right = f"{figures['right']} of {len(trials)}, {figures['accuracy']:.0%} ({low}-{high})"
            alarms = sum(trial["right"] and trial["warned"] for trial in trials)
            print(
                f"| {name} | {loop} | {right} | {figures['wrong_unwarned']} | {alarms} "
                f"| {figures['calls']:.1f} | {ratio} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
