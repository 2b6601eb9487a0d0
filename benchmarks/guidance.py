"""How well an embedded model answers: right answers, warnings and time.

Each set goes through `codeact compare`, with at most three calls for a question. That takes 25
minutes on two cores, and goes on from where it was if it is started again with the same OUT.

Each source is split by whole tables, with seed 0, into a part for tuning and a part that is set
aside. A set is a seeded sample of one part.

Usage: python benchmarks/guidance.py DATA OUT [SET...] [--model NAME] [--no-guide]
DATA holds the folders databench, wtq and dabench. For another commit's figures, give its checkout
as --checkout.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from everyday import aside, tuning

Question = dict[str, Any]

MODEL = "embedded:HuggingFaceTB/SmolLM3-3B"
SIZES = {"databench": 30, "wtq": 29, "everyday": 60}
SPENT = {"databench-aside": 30, "wtq-aside": 40}
"""How many questions at the start of a draw have been read for their misses."""


def everyday(data: Path, folder: Path, is_aside: bool) -> list[Question]:
    source = aside if is_aside else tuning
    frames = source.tables(data)
    for name, frame in frames.items():
        if not (folder / f"{name}.csv").exists():
            frame.to_csv(folder / f"{name}.csv", index=False)
    return [
        {"id": f"everyday-{number}", "files": [f"{name}.csv"], "question": text, "answer": answer}
        for number, (name, text, answer) in enumerate(source.questions(frames), 1)
    ]


def public(source: Path, is_aside: bool) -> list[Question]:
    """Return one part of a public set. Half of its tables are set aside."""
    questions = [*map(json.loads, (source / "questions.jsonl").read_text().splitlines())]
    tables = sorted({question["files"][0] for question in questions})
    kept = random.Random(0).sample(tables, len(tables) // 2)
    return [
        {**question, "files": [str(source / question["files"][0])]}
        for question in questions
        if (question["files"][0] in kept) == is_aside
    ]


def write_set(name: str, data: Path, folder: Path, size: int | None) -> Path:
    """Write a sample of a part, such as `wtq-aside`, in the order of its tables."""
    folder.mkdir(parents=True, exist_ok=True)
    source, _, part = name.partition("-")
    if source == "everyday":
        questions = everyday(data, folder, part == "aside")
    else:
        questions = public(data / source, part == "aside")
    random.Random(0).shuffle(questions)
    drawn = questions[SPENT.get(name, 0) :][: size or SIZES[source]]
    sample = sorted(drawn, key=lambda question: question["files"])
    path = folder / "questions.jsonl"
    path.write_text("".join(f"{json.dumps(question)}\n" for question in sample))
    return path


def row(name: str, result: dict[str, Any]) -> str:
    figures, trials = result["results"][0], result["trials"]
    low, high = (round(100 * end) for end in figures["interval"])
    right = f"{figures['right']} of {len(trials)}, {figures['accuracy']:.0%} ({low}-{high})"
    alarms = sum(trial["right"] and trial["warned"] for trial in trials)
    seconds = statistics.median(trial["seconds"] for trial in trials)
    cells = name, right, figures["wrong_unwarned"], alarms, f"{figures['calls']:.1f}"
    return f"| {' | '.join(map(str, cells))} | {seconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("sets", nargs="*", default=[f"{source}-aside" for source in SIZES])
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--guide", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--size", type=int)
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parent.parent)
    given = parser.parse_args()
    print("| Set | Right | Wrong, unwarned | Right, warned | Calls | Median seconds |")
    for name in given.sets:
        folder = given.out.resolve() / name
        questions = write_set(name, given.data.resolve(), folder, given.size)
        command = [sys.executable, "-m", "codeact", "compare", str(questions), "--json"]
        command += ["--out", str(folder / "trials"), "--model", given.model, "--max-steps", "3"]
        command += ["--plan-format", "code", "--guide" if given.guide else "--no-guide"]
        result = json.loads(subprocess.check_output(command, cwd=given.checkout))
        print(row(name, result), flush=True)


if __name__ == "__main__":
    main()
