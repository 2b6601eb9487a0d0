"""A fixed sample of the public questions in ../shared/data, with model-written code for each."""

import json
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[2] / "shared" / "data"
EVERY = {"coffee": 4, "dabench": 7, "databench": 7, "workbooks": 3, "wtq": 7}
"""The step between a set's sampled questions."""


class Solved(NamedTuple):
    question: dict[str, Any]
    """The question's line in its set's questions.jsonl."""
    files: list[Path]
    code: str


def solved(is_second: bool = False) -> list[Solved]:
    """Return the sample that starts at each set's first question, or the one halfway between."""
    solutions = tomllib.loads((HERE / "solutions.toml").read_text(encoding="utf-8"))
    sample = []
    for name, step in EVERY.items():
        lines = (DATA / name / "questions.jsonl").read_text(encoding="utf-8").splitlines()
        for question in map(json.loads, lines[step // 2 if is_second else 0 :: step]):
            files = [DATA / name / file for file in question["files"]]
            sample.append(Solved(question, files, solutions[question["id"]].strip()))
    return sample
