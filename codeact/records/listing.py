"""Lists and searches the kept runs, without reading the prompts and pictures that fill them."""

import contextlib
import json
import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from codeact.records import recent

_KINDS = ("Loaded", "Started", "Finished", "Commissioned", "Replayed")
_LINE_STARTS = {f'{{"event": "{kind}"'.encode(): kind for kind in _KINDS}


@dataclass(frozen=True)
class Asked:
    question: str
    status: str = "error"
    answer: str = ""


@dataclass(frozen=True)
class RunSummary:
    path: Path
    time: datetime
    """When the run was last added to."""
    kind: str
    """One of "question", "conversation", "report" and "replay"."""
    sources: tuple[str, ...]
    """The files, folders, databases and frames that the run read."""
    questions: tuple[Asked, ...]

    @property
    def id(self) -> str:
        """The short name that commands take in place of the path."""
        return recent.id_of(self.path)


def list_runs(words: Sequence[str] = (), left_out: Container[Path] = ()) -> Iterator[RunSummary]:
    """Yield the kept runs, newest first, whose questions, answers, files or date hold all words."""
    wanted = " ".join(words).casefold().split()
    for path in (path for path in recent.kept_runs() if path not in left_out):
        summary = None
        # A run that is damaged, or that another process has just pruned, hides no other.
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            summary, text = _summary(path)
        if summary and summary.questions and all(word in text for word in wanted):
            yield summary


def _summary(path: Path) -> tuple[RunSummary, str]:
    """Return a run's summary, and the text in which it is searched for."""
    seen: dict[str, dict[str, Any]] = {}
    questions: list[Asked] = []
    for kind, event in _events(path):
        seen[kind] = event
        if kind == "Started" and not event.get("is_code"):
            questions.append(Asked(event["question"]))
        elif kind == "Finished" and not seen["Started"].get("is_code"):
            questions[-1] = Asked(questions[-1].question, event["status"], event["text"])
    kind = "conversation" if len(questions) > 1 else "question"
    kind = "replay" if "Replayed" in seen else "report" if "Commissioned" in seen else kind
    time, loaded = datetime.fromtimestamp(path.stat().st_mtime).astimezone(), seen["Loaded"]
    summary = RunSummary(path, time, kind, _sources(loaded), tuple(questions))
    texts = [path.stem, f"{time:%Y-%m-%d}", kind, *summary.sources]
    texts += [file["path"] or "" for file in loaded["files"]]
    texts += [f"{one.question}\n{one.answer}" for one in questions]
    return summary, "\n".join(texts).casefold()


def _events(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    with path.open("rb") as file:
        for line in file:
            kind = _LINE_STARTS.get(line[:30].partition(b",")[0])
            if kind and line.endswith(b"\n"):
                yield kind, {} if kind == "Replayed" else json.loads(line)


def _sources(loaded: dict[str, Any]) -> tuple[str, ...]:
    files = (
        os.path.join(Path(file["path"]).parent, "")  # noqa: PTH118
        if file["in_folder"] and file["path"]
        else file["path"] or file["name"]
        for file in loaded["files"]
    )
    others = (
        table.get("source") or table["name"]
        for table in loaded["tables"]
        if not (table["file"] or table.get("members"))
    )
    return tuple(dict.fromkeys([*files, *others]))
