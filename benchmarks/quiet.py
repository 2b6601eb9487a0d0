"""How often a right answer carries a warning, or is sent back, on public questions.

A scripted model gives each question's code, and gives it again if it is sent back. Everything else
is real. Each warning, and each answer that differs from the published one, is listed on stderr.

Usage: python benchmarks/quiet.py [--second] [START OF AN ID...]
"""

import importlib
import sys
from collections import Counter, defaultdict
from pathlib import Path

from public import Solved, solved

import codeact
from codeact.workflows.compare.questions import EvalQuestion
from codeact.workflows.compare.scoring import Scorer

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
scripted = importlib.import_module("scripted")

COLUMNS = ("Questions", "Warned", "Warnings", "Sent back")


def measure(sample: list[Solved]) -> dict[str, Counter[str]]:
    """Return the counts by set. Questions about the same files share a sandbox."""
    by_files: dict[tuple[Path, ...], list[Solved]] = defaultdict(list)
    for one in sample:
        by_files[tuple(one.files)].append(one)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    model = scripted.Scripted()
    for files, questions in by_files.items():
        with codeact.Analyst(*files, base_url=model.url, progress=False, keep=False) as analyst:
            for question, _, code in questions:
                model.says(scripted.block(code))
                answer = analyst.ask(question["question"])
                found = 1, bool(answer.warnings), len(answer.warnings), answer.usage.calls > 1
                for name in (question["id"].partition("-")[0], "All"):
                    counts[name].update(dict(zip(COLUMNS, map(int, found), strict=True)))
                for warning in answer.warnings:
                    print(question["id"], "warning:", warning, file=sys.stderr)
                if not Scorer([]).is_right(EvalQuestion(**question), answer._transcript.end):
                    said = f"gives {answer.text[:200]!r}, not {question['answer']!r:.200}"
                    print(question["id"], answer.status, said, file=sys.stderr)
    model.close()
    return counts


def main() -> None:
    wanted = tuple(word for word in sys.argv[1:] if word != "--second") or ""
    sample = solved(is_second="--second" in sys.argv)
    counts = measure([one for one in sample if one.question["id"].startswith(wanted)])
    print(f"| Set | {' | '.join(COLUMNS)} |\n|---|--:|--:|--:|--:|")
    for name in sorted(counts, key=lambda name: name == "All"):
        print(f"| {name} | {' | '.join(str(counts[name][column]) for column in COLUMNS)} |")


if __name__ == "__main__":
    main()
