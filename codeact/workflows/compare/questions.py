"""Questions with their right answers. Only the scorer is given the answers."""

import json
import os
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from codeact.core import paths
from codeact.core.errors import InputError, one_line
from codeact.core.text import listed, quoted
from codeact.core.values.sameness import TRUTHS, as_number, folded
from codeact.tables.databases.sources import is_link

Match = Literal["number", "text", "boolean", "list", "set", "named"]
MAX_BYTES = 32 * 2**20
_Words = Annotated[str, Field(pattern=r"\S")]


class EvalQuestion(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    id: _Words
    question: _Words
    files: list[_Words] = Field(min_length=1)
    answer: JsonValue
    """The right answer, which is None where the tables cannot tell."""
    match: Match
    accept: list[JsonValue] = []
    tags: list[str] = []
    is_scored: bool = Field(True, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        lists = {key: [given[key]] for key in ("files", "tags") if isinstance(given.get(key), str)}
        kinds = {bool: "boolean", int: "number", float: "number", list: "set", dict: "named"}
        present = {k: v for k, v in given.items() if v is not None or k == "answer"}
        return {"match": kinds.get(type(given.get("answer")), "text"), **present, **lists}

    @model_validator(mode="after")
    def _fits_its_match(self) -> Self:
        shapes = {"list": list, "set": list, "named": dict}
        shape = shapes.get(self.match, str | int | float)
        if self.answer is not None and not isinstance(self.answer, shape):
            raise ValueError(f"the answer is of another kind than the match {self.match}")
        if {} in (self.answer, *self.accept):  # Every reply would match an empty mapping.
            raise ValueError("the answer names nothing")
        if isinstance(self.answer, str):
            if not self.answer.strip():
                raise ValueError("the answer is empty; null says that the tables cannot tell")
            if self.match == "number" and as_number(self.answer) is None:
                raise ValueError("the answer is no number")
            if self.match == "boolean" and folded(self.answer) not in TRUTHS:
                raise ValueError("the answer is none of yes, no, true and false")
        json.dumps([self.answer, self.accept], ensure_ascii=False).encode()  # Refuses surrogates.
        return self

    def is_within(self, tool_set: str) -> bool | None:
        """Whether that tool set can answer the question, or None where the tags do not say."""
        tags, is_extended = set(self.tags), tool_set == "extended"
        if "code-only" in tags:
            return False
        if "basic" in tags or (self.answer is None and tags & {"tools", "beyond-tools"}):
            return True
        if "extended" in tags:
            return is_extended
        if "tools" in tags:  # The plan may need get_unique_entries, which gives no number.
            return is_extended or self.match == "number"
        return False if "beyond-tools" in tags and not is_extended else None


def sample_questions() -> Path:
    return paths.shipped("datasets") / "questions.jsonl"


def read_questions(path: Path) -> list[EvalQuestion]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "it is not UTF-8 text"
        raise InputError(
            f"Cannot read the questions in {path} ({cause}). "
            "Name a .jsonl file, or give one question and then its files."
        ) from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    questions: dict[str, EvalQuestion] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            where = f"Line {number} of {path}"
            question = _question(line, number, where)
            question.files = [_found(path.parent, name, where) for name in question.files]
            if questions.setdefault(question.id, question) is not question:
                raise InputError(f"{where} repeats the id {quoted(question.id)}.")
    if not questions:
        raise InputError(f"{path} holds no question.")
    return [*questions.values()]


def one_question(text: str, files: Sequence[str], answer: str | None) -> EvalQuestion:
    """Return a question from the command line. `answer` is JSON, or else plain text."""
    if "-" in files:
        raise InputError("compare reads each file more than once. Name a file, not -.")
    if not text.strip():
        raise InputError("The question is empty. Ask in plain words.")
    try:
        right = json.loads("null" if answer is None else answer, parse_constant=str)
    except ValueError:
        right = answer
    paths = [_found(Path(), name, "The question") for name in files]
    fields = {"id": "1", "question": text.encode(errors="replace").decode(), "files": paths}
    try:
        return EvalQuestion.model_validate(
            fields | {"answer": right, "is_scored": answer is not None}
        )
    except ValidationError as error:
        raise InputError(f"The question cannot be scored ({_problem(error)}).") from None


def chosen(
    questions: list[EvalQuestion], tags: Sequence[str], limit: int | None
) -> list[EvalQuestion]:
    """Return a fixed sample of the questions with any of the tags. A larger limit adds to it."""
    known = sorted({tag for question in questions for tag in question.tags})
    if unknown := [tag for tag in tags if tag not in known]:
        offer = f"The tags are {listed(known, 30)}." if known else "They have no tags."
        raise InputError(f"No question has the tag {quoted(unknown[0])}. {offer}")
    tagged = [question for question in questions if not tags or {*tags} & {*question.tags}]
    drawn = {q.id for q in sorted(tagged, key=lambda q: random.Random(q.id).random())[:limit]}
    return [question for question in tagged if question.id in drawn]


def _question(line: str, number: int, where: str) -> EvalQuestion:
    try:
        fields = json.loads(line.encode(errors="replace"))
        if not isinstance(fields, dict):
            raise ValueError("it is no object")
        name = str(number) if fields.get("id") is None else fields["id"]
        return EvalQuestion.model_validate(fields | {"id": name, "is_scored": True})
    except ValidationError as error:
        problem = _problem(error)
    except (ValueError, RecursionError) as error:
        problem = f"not JSON: {getattr(error, 'msg', error)}"
    raise InputError(
        f"{where} is no question ({one_line(problem)}). "
        'Each line is an object with "files", "question" and "answer".'
    )


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    problem = f"{first['loc'][0]}: " if first["loc"] else ""
    problem += first["msg"].removeprefix("Value error, ").lower()
    return problem.replace(r"string should match pattern '\s'", "it is empty")


def _found(folder: Path, name: str, where: str) -> str:
    path = folder / name
    if is_link(name) and not os.path.lexists(path):
        return name
    try:
        path = folder / Path(name).expanduser()
        path.stat()
    except (FileNotFoundError, RuntimeError, ValueError):  # Also an unknown ~user, or a NUL.
        raise InputError(f"{where} names the file {path}, which is not there.") from None
    except OSError as error:
        raise InputError(f"{where} names the file {path} ({error.strerror}).") from None
    return str(path.absolute())
