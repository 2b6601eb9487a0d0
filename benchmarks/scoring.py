"""The two ends of `codeact compare`: a scripted model that plans every sample question rightly, and
one that always errs. It fails unless they score 100% within the tools, and 0%.

Usage: python benchmarks/scoring.py [OPTION OF COMPARE...]
"""

import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
plans, scripted = map(importlib.import_module, ("plans", "scripted"))

EXPERT = plans.expert(ROOT)
MISTAKE = [plans.step("count_rows", table="df"), plans.step("final_answer", value="$1")]


def reply(request: dict[str, Any]) -> Any:
    if request["model"] == "right":
        return EXPERT(request)
    return plans.written(plans.format_of(request), *MISTAKE)


def compare(options: list[str]) -> list[dict[str, Any]]:
    server = scripted.Scripted()
    server.says(reply)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "codeact", "compare", "--json", "--out", folder]
        models = ["--model", "right,wrong", "--base-url", server.url]
        done = subprocess.run([*command, *models, *options], stdout=subprocess.PIPE, check=True)
    server.close()
    results: list[dict[str, Any]] = json.loads(done.stdout)["results"]
    return results


def count(figures: dict[str, Any] | None) -> str:
    return f"{figures['right']}/{figures['scored']}" if figures else "–"


def is_as_expected(result: dict[str, Any]) -> bool:
    if result["model"] == "wrong":
        return bool(result["failures"]["wrong"] == result["scored"])
    reached = result if result["plan_format"] == "code" else result["within_tools"]
    return not reached or reached["accuracy"] == 1


def main() -> int:
    results = compare(sys.argv[1:])
    print("| Model | Format | Within tools | Beyond tools |\n|---|---|--:|--:|")
    for result in results:
        counts = map(count, (result["within_tools"], result["beyond_tools"]))
        print("|", " | ".join([result["model"], result["plan_format"], *counts]), "|")
    return 0 if all(map(is_as_expected, results)) else 1


if __name__ == "__main__":
    sys.exit(main())
