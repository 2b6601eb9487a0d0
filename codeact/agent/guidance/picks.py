"""Asks the model which column a word means, when it resembles no column's name."""

import json
from collections.abc import Sequence
from typing import Any

from codeact.agent import prompts
from codeact.agent.guidance.columns import Column
from codeact.core.events import Message

MAX_OFFERED = 30
NONE = "none"
_EXAMPLES = (
    ("title (Dune, Emma); genre (Poetry, Crime); author (Kim, Ola)", "writer", "author"),
    ("length; width; mass", "colour", NONE),
    ("kind (oak, elm); plot (A1, B2)", "gardener", NONE),
    ("height; girth; kg", "weight", "kg"),
    ("kind (oak, elm); plot (A1, B2)", "tree", "kind"),
    ("depth; flow", "cost", NONE),
)


class Pick:
    """The question for one word. Only its last message varies, so the others stay cached."""

    def __init__(self, word: str, span: range, columns: Sequence[Column]) -> None:
        self.word, self.span, self.columns = word, span, columns
        self.system = prompts.macro("guidance", "pick")
        self.question = _asked("; ".join(map(_offered, columns)), word)
        self.examples: list[Message] = []
        for offered, wanted, name in _EXAMPLES:
            self.examples += (
                Message("user", _asked(offered, wanted)),
                Message("assistant", json.dumps(name)),
            )

    @property
    def schema(self) -> dict[str, Any]:
        return {"enum": [*(column.name for column in self.columns), NONE]}

    def read(self, reply: str) -> Column | None:
        """Return the column that the model's reply names, if any."""
        line = reply.strip().partition("\n")[0]
        for column in self.columns:
            name = column.name
            forms = (name, json.dumps(name), json.dumps(name, ensure_ascii=False))
            if line in forms or line.strip("\"'`*. ") in forms:
                return column
        return None


def _asked(columns: str, word: str) -> str:
    return prompts.macro("guidance", "which", columns=columns, word=word)


def _offered(column: Column) -> str:
    name, *values = (" ".join(text.split()) for text in (column.name, *column.values[:2]))
    return f"{name} ({', '.join(values)})" if values else name
