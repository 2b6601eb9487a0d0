"""Finds the periods and the known labels that a printed label, or a sentence, names."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from codeact.core.table.facts import is_counted
from codeact.core.table.record import Table
from codeact.review.grounding.figures import find_figures
from codeact.review.grounding.sentences.words import concept, concepts, phrase, words_in

Key = int | tuple[str, ...]
"""The number of a period, or the words of a label."""
Phrases = dict[tuple[str, ...], dict[str, Key]]
"""The ways to name a label, each with the key that it has in some dimensions."""

TIME = ("year", "quarter", "month", "day")
CYCLES = ("weekday", "hour")
COLUMNS = "columns"
"""The dimension of rows that each stand for a column of the data."""
YES, NO = ("yes",), ("no",)
MAX_WORDS = 10
MAX_SURVEYED = 200_000
"""Of a table with more cells, only the columns that its profile has counted give labels."""
_ORDINALS = ("first", "second", "third", "fourth")
_CARDINALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SCORING = phrase("score rated rating stars csat satisfaction")
"""These words all name a mark on a scale, whichever of them the column has."""
_IN_A_NUMBER = re.compile(r"(?<=\d)[.,]\d|(?<=\d[.,])\d")
_QUARTER = re.compile(
    r"(?i)(?:(?<!\d)(\d{4})[- ]?)?(?<![a-z])"
    r"(?:q([1-4])(?!\d)|(first|second|third|fourth)[- ]quarter)"
    r"(?:,? (?:of )?(\d{4})\b)?"
)
_YEAR = re.compile(r"(?<![\d.,$€£])(?:19|20)\d\d(?![\d%s]|[.,]\d)")
_MONTH_NAMES = (
    "januar janvier enero gennaio janeiro januari",
    "februar février febrero febbraio fevereiro februari",
    "märz mars marzo março maart",
    "avril abril aprile",
    "mai mayo maggio maio mei",
    "juni juin junio giugno junho",
    "juli juillet julio luglio julho",
    "août agosto augustus",
    "septembre septiembre settembre setembro",
    "oktober octobre octubre ottobre outubro",
    "novembre noviembre novembro",
    "dezember décembre diciembre dicembre dezembro",
)
"""The months in German, French, Spanish, Italian, Portuguese and Dutch, where English differs."""
_MONTH_NUMBERS = {name: n for n, some in enumerate(_MONTH_NAMES, 1) for name in some.split()}
_OTHER_MONTHS = re.compile(rf"(?i)\b(?:{'|'.join(_MONTH_NUMBERS)})\b|(?<!\d)(?P<digits>1?\d)[月월]")
_DENIED = re.compile(r"(?i)(?:\b(?:non|no|not|never|without)|n['’]t)[- ](?:\w+ ){0,2}$")
_ORDINARY = {
    (word,)
    for word in phrase(
        "yes no none true false total all other unknown the a an i in it is on of or to as at so"
        " not missing average mean both same high low up down us m f s t top first second third"
        " last new more less one two"
    )
}
_AS_A_SUBJECT = re.compile(r"(?:,| and| or) [A-Z]| \(|:| (?:is|was|has|had|leads|led|averag\w+)\b")


@dataclass(frozen=True)
class Mention:
    """A place where a text names a row: a label, or one part of a period."""

    dimension: str
    key: Key
    start: int
    end: int
    is_weak: bool = False
    """Whether it may just be a word, as "other" is. It then counts only in a sentence's favour."""


class Vocabulary:
    """What the user's tables call things."""

    def __init__(self, tables: Sequence[Table], notes: str = "") -> None:
        self.phrases: Phrases = {}
        for table in tables:
            is_small = table.data.num_rows * table.data.num_columns <= MAX_SURVEYED
            texts = (field.name for field in table.data.schema if is_counted(field.type))
            for name in (name for name in texts if is_small or name in table.known):
                for value in table.facts(name).commonest:
                    if isinstance(value, str) and re.search(r"[^\W\d]", value):
                        add_label(self.phrases, f"column {name}", value)
        self.tables = [frozenset(table.data.column_names) for table in tables]
        self.amounts = {
            field.name: concepts(field.name)
            for table in tables
            for field in table.data.schema
            if str(field.type).startswith(("int", "uint", "double", "float", "decimal"))
        }
        """The words of each numeric column's name."""
        self.words = frozenset[str]().union(*(w for w in self.amounts.values() if "id" not in w))
        named = [name for table in tables for name in (table.name, *table.data.column_names)]
        self.names = concepts(" ".join(named)) | {concept(w) for key in self.phrases for w in key}
        """The words of the tables' names, their columns and their labels."""
        self.units = {name: unit for table in tables for name, unit in table.units.items()}
        titles = (note.text for table in tables for note in table.notes if not note.columns)
        self.titles = " ".join(re.findall(r'"(.*?)"', "\n".join(titles)))
        """The words that stood around the tables, which may give their scale, as "(000's)" does."""
        self.notes = notes
        """The user's questions and descriptions."""
        self.asked = concepts(notes)


def add_label(phrases: Phrases, dimension: str, label: str) -> Key:
    key = phrase(label)
    if 0 < len(key) <= MAX_WORDS:
        phrases.setdefault(key, {})[dimension] = key
    if ends := re.fullmatch(r"[(\[]?(\d+)(?:\.0)?(?:, |[-–])(\d+)(?:\.0)?[)\]]?", label):
        low, high = int(ends[1]), int(ends[2])
        # People say 21 to 35 for the whole numbers of the bin (20, 35].
        for way in ((low, high), (low + 1, high), (low, high - 1)):
            for link in ((), ("to",)):
                phrases.setdefault((str(way[0]), *link, str(way[1])), {}).setdefault(dimension, key)
    return key


def add_numbered(phrases: Phrases, dimension: str, axis: str, number: int) -> Key:
    """Let "class 2", "2 rooms" and "second class" name the label 2 of such an axis."""
    digits, said = str(number), phrase(axis)
    names = [(digits,), *([phrase(_CARDINALS[number])] if number < len(_CARDINALS) else [])]
    ranks = [way for o in _ORDINALS[number - 1 : number] for way in ((o,), (digits, o[-2:]))]
    for word in said + (_SCORING if {*said} & {*_SCORING} else ()):
        ways = [(word, digits), (word, "a", digits), *((*way, word) for way in names + ranks)]
        if word in _SCORING:
            ways.append(("a", word, "of", digits))
        for way in ways:
            phrases.setdefault(way, {})[dimension] = (digits,)
    return (digits,)


def periods_in(text: str) -> Iterator[Mention]:
    """Yield each part of each period in a text. The parts of one date have the same span."""
    taken = set[int]()
    for found in _QUARTER.finditer(text):
        quarter = int(found[2]) if found[2] else _ORDINALS.index(found[3].lower()) + 1
        year = int(found[1] or found[4] or 0)
        taken.update(range(*found.span()))
        yield from _parts({"year": year, "quarter": quarter}, *found.span())
    for figure in find_figures(text):
        if figure.kind in ("date", "month"):
            taken.update(range(figure.start, figure.end))
            for day in figure.days:
                parts = dict(zip(("year", "month", "day"), day, strict=True))
                yield from _parts(parts, figure.start, figure.end)
        elif figure.kind == "weekday":
            yield Mention("weekday", int(figure.parts[0]), figure.start, figure.end)
        elif figure.kind == "time" and not figure.parts[1]:
            yield Mention("hour", int(figure.parts[0]), figure.start, figure.end)
    for found in _OTHER_MONTHS.finditer(text):
        if found.start() not in taken:
            number = (
                int(found["digits"]) if found["digits"] else _MONTH_NUMBERS.get(found[0].lower(), 0)
            )
            yield Mention("month", number, *found.span())
    for found in _YEAR.finditer(text):
        if found.start() not in taken:
            yield Mention("year", int(found[0]), *found.span())


def _parts(parts: Mapping[str, int | None], start: int, end: int) -> Iterator[Mention]:
    return (Mention(name, number, start, end) for name, number in parts.items() if number)


def labels_in(text: str, known: Iterable[Phrases]) -> Iterator[Mention]:
    """Yield the known labels in a text. The longest wins, so "Iced Latte" does not name "Latte"."""
    words, known = list(words_in(text)), list(known)
    stems = [word.stem for word in words]
    at = 0
    while at < len(words):
        length, keys = _longest(stems[at : at + MAX_WORDS], known)
        if not keys:
            at += 1
            continue
        said = tuple(stems[at : at + length])
        start, end = words[at].start, words[at + length - 1].end
        if any(_IN_A_NUMBER.match(text, edge) for edge in (start, end)):
            at += 1  # "A score of 7.3" does not name the score 7.
            continue
        is_denied = _DENIED.search(text, max(0, start - 30), start)
        is_capital = start > 0 and text[start].isupper() and text[start - 1] not in "'’"
        is_opening = not start and said[0] in ("high", "low", "new", "a", "m", "f")
        is_capital = is_capital or (is_opening and bool(_AS_A_SUBJECT.match(text, end)))
        for dimension, key in keys.items():
            if key == YES and said != YES:
                yield Mention(dimension, NO if is_denied else YES, start, end)
            else:
                # In "high priority", the column's name shows that "high" is its label.
                is_marked = is_capital or (
                    said[0] in ("high", "low", "new")
                    and {*stems[at + length : at + length + 1]} & {*phrase(dimension)}
                )
                is_weak = (said in _ORDINARY and not is_marked) or text[start:end].isdigit()
                is_weak = is_weak or text[:start].lower().endswith(("non-", "non "))
                yield Mention(dimension, key, start, end, is_weak)
        at += length


def _longest(stems: list[str], known: list[Phrases]) -> tuple[int, dict[str, Key]]:
    """Return how many of these words make the longest known label, and its keys."""
    for length in range(len(stems), 0, -1):
        said = tuple(stems[:length])
        for way in (said, (concept(said[0]),)) if length == 1 else (said,):
            if found := [phrases[way] for phrases in known if way in phrases]:
                return length, {dimension: key for keys in found for dimension, key in keys.items()}
    return 0, {}
