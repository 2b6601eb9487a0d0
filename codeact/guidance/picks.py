"""A word that is like no column's name may still mean one, and a model can mostly say which."""

from collections.abc import Sequence

from codeact import prompts
from codeact.events import Message
from codeact.guidance.columns import Column, literal
from codeact.guidance.sentence import words_in

MAX_OFFERED = 30
_SHOWN = (
    ("title (Dune, Emma); author (Kim, Ola)", "writer", "author"),
    ("length; width; mass", "colour", "none"),
    ("kind (oak, elm); plot (A1, B2)", "gardener", "none"),
    ("height; girth; kg", "weight", "kg"),
    ("kind (oak, elm); plot (A1, B2)", "tree", "kind"),
)


class Pick:
    def __init__(self, word: str, columns: Sequence[Column]) -> None:
        self.word, self._columns = word, columns[:MAX_OFFERED]
        self.is_of_all = len(columns) <= MAX_OFFERED

    @property
    def examples(self) -> list[Message]:
        pairs = ((_asked(columns, word), name) for columns, word, name in _SHOWN)
        return [
            m for asked, name in pairs for m in (Message("user", asked), Message("assistant", name))
        ]

    @property
    def question(self) -> str:
        return _asked("; ".join(map(_offered, self._columns)), self.word)

    def read(self, reply: str) -> Column | None:
        said = [word.text for word in words_in(reply.strip().partition("\n")[0])]
        named = [
            c for c in self._columns if (own := [w.text for w in c.words]) and _holds(said, own)
        ]
        is_denied = {"none", "no", "not"} & set(said[:3])
        return None if is_denied else max(named, key=lambda c: len(c.words), default=None)


def _holds(said: list[str], name: list[str]) -> bool:
    return any(said[at : at + len(name)] == name for at in range(len(said)))


def _asked(columns: str, word: str) -> str:
    return prompts.macro("guidance", "which", columns=columns, word=word)


def _offered(column: Column) -> str:
    texts = [column.name, *column.values[:2]]
    name, *values = (t if t.isprintable() and ";" not in t else literal(t) for t in texts)
    return f"{name} ({', '.join(values)})" if values else name
