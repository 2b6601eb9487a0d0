"""Which words of a question name a column, and which a value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codeact.agent.guidance.columns import FEW, MAX_VALUES, Column
from codeact.agent.guidance.english import (
    FILLERS,
    FLOWS,
    NATIONS,
    ROWS,
    TAGS,
    is_common,
    stem,
    synonyms,
)
from codeact.agent.guidance.sentence import Sentence, Word, spelling, words_in

MAX_VALUE_WORDS = 10
SAME, INFLECTED, SHORTENED, SYNONYM = 1, 0.9, 0.75, 0.6
_ASKS_FOR_A_COLUMN = "which|what|each|per|any|many|different|distinct|unique|total|average|mean"


@dataclass(frozen=True)
class Mention:
    span: range
    column: Column
    score: float
    values: tuple[str, ...] = ()
    """None where the column itself is named."""
    is_whole: bool = True
    """Whether all of the name is there, in its own words."""
    rivals: tuple[Column, ...] = ()
    """Those that the same words fit as well."""


def find_mentions(sentence: Sentence, columns: Sequence[Column]) -> list[Mention]:
    """The best for each stretch of words, in the question's order."""
    named = [mention for column in columns for mention in _of_column(sentence, column)]
    valued = [mention for column in columns for mention in _of_values(sentence, column, named)]
    offered = sorted([*named, *valued], key=lambda mention: -round(mention.score, 3))
    chosen, taken = [], {*sentence.taken}
    for mention in offered:
        if taken.isdisjoint(mention.span):
            taken.update(mention.span)
            rivals = (
                other.column
                for other in offered
                if other.span == mention.span and other.score > mention.score - 0.001
                if other.column.table is mention.column.table and other.column is not mention.column
            )
            chosen.append(replace(mention, rivals=tuple(rivals)))
    return sorted(chosen, key=lambda mention: mention.span.start)


def likeness(said: Word, written: str) -> float:
    """Of a word of the question and one of a name."""
    word = said.text
    if word.removesuffix("s") == written.removesuffix("s"):
        return SAME
    if said.stem == stem(written):
        return INFLECTED
    if is_common(word) or not word.isalpha():
        return 0
    if _is_shortened(word, written) or _is_shortened(written, word) or NATIONS.get(word) == written:
        return SHORTENED
    place = synonyms(word).get(stem(written))
    return 0 if place is None else SYNONYM - place / 100


def _is_shortened(long: str, short: str) -> bool:
    """As "temp", "qty" and "dept" are, or a word in a name that has no spaces."""
    if len(short) < 3 or short in FILLERS or short in ("count", "min", "max"):
        return False
    shared = sum(long.startswith(short[:end]) for end in range(1, len(short) + 1))
    if shared == len(short) or shared >= max(4, 0.7 * len(short)):
        return True
    is_skeleton = len(short) < 5 and not re.search("[aiou]", short[1:]) and long[-1] == short[-1]
    if is_skeleton and re.match(".*".join(map(re.escape, short)), long):
        return len(long) > len(short) + 2
    return len(short) > 3 and long.endswith(short) and not re.match("in|im|dis", long)


def _of_column(sentence: Sentence, column: Column) -> Iterator[Mention]:
    words, own = sentence.words, [word.text for word in column.words]
    needed = {word.text for word in column.needed}
    fits = [{name: fit for name in own if (fit := likeness(word, name))} for word in words]
    for start in range(len(words)):
        yield from _spelt_out(sentence, column, start)
        found: dict[str, float] = {}
        for at in range(start, len(words)):
            new = {name: fit for name, fit in fits[at].items() if name not in found}
            if not new:
                if found and words[at].text in ("of", "the", "in", "at", "for", "s", "per"):
                    continue
                break
            name = max(new, key=new.__getitem__)
            found[name], span = new[name], range(start, at + 1)
            share = len(needed & found.keys()) / len(needed)
            if (
                _may_name(sentence, span, column, share)
                and found.keys() - TAGS | needed & found.keys()
            ):
                score = sum(
                    fit * (0.1 if name in TAGS - needed else 1) for name, fit in found.items()
                )
                score *= 0.4 if column.kind == "date" and share < 1 else 1
                score = score * (0.6 + 0.4 * share) + len(found) / len(own) / 50
                is_whole = share == 1 and min(found.values()) >= SHORTENED
                if min(found.values()) > SYNONYM or _suits(words[at], column):
                    yield Mention(span, column, score, is_whole=is_whole)


def _may_name(sentence: Sentence, span: range, column: Column, share: float) -> bool:
    """Common words name a column only if they are all of its name."""
    words = [sentence.words[at] for at in span]
    if {words[0].text, words[-1].text} & FILLERS - {"id"} and len(span) < len(column.words):
        return False
    if column.is_key and len(span) < len(column.words) and column.is_unique:
        # "Order" is a word for the rows, unless it is asked which.
        return bool(sentence.before(span.start, r"(?:which|what|top|ids? of(?: the)?)(?: \w+)?"))
    if not all(is_common(word.text) or word.number is not None for word in words):
        return share == 1 or not all(word.stem in ROWS for word in words)
    if len(span) == 1 and (words[0].text in FILLERS or len(words[0].text) == 1):
        return sentence.said(span) == column.name and sentence.is_marked(span)
    is_period = words[0].stem in ("year", "month", "day", "hour", "week", "quarter")
    is_dated = bool(column.table.last_dates) and column.kind != "date"
    return share == 1 or len(span) > 1 or (is_period and not is_dated and column.kind != "date")


def _suits(word: Word, column: Column) -> bool:
    """A synonym is a guess, which the column's type must bear out."""
    measures = {"pric", "revenu", "salary", "quantity", "duration", "distanc", "weight", "rain"}
    return column.kind == "number" or not measures & synonyms(word.text).keys()


def _spelt_out(sentence: Sentence, column: Column, start: int) -> Iterator[Mention]:
    """A name that is the question's words run together, or their initials."""
    for length in (2, 3, 4):
        words = [word.text for word in sentence.words[start : start + length]]
        if len(words) < length or len(column.words) != 1:
            return
        name, span = column.words[0].text, range(start, start + length)
        if name.removesuffix("s") == "".join(words).removesuffix("s"):
            yield Mention(span, column, length)
        elif name == "".join(w[0] for w in words) and not any(map(is_common, words[:: length - 1])):
            yield Mention(span, column, SHORTENED + 0.1, is_whole=False)


def _of_values(sentence: Sentence, column: Column, named: Sequence[Mention]) -> Iterator[Mention]:
    if column.kind != "label":
        return
    own = [mention.span for mention in named if mention.column is column]
    for span, values, fit in _values_in(sentence, column):
        gaps = [max(span.start - o.stop, o.start - span.stop) for o in own]
        is_near = any(0 <= gap <= 2 for gap in gaps)
        words = [sentence.words[at] for at in span]
        is_weak = all(
            is_common(word.text) or word.number is not None or len(word.text) < 2 for word in words
        )
        if is_weak and not _is_meant(sentence, span, values, is_near):
            continue
        score = fit * len(span) + 0.05 + 0.03 * is_near + 0.01 * any(gap >= 0 for gap in gaps)
        score += 0.02 * _is_its_end(sentence, span, column)
        is_asked = sentence.before(span.start, "which|what") and sentence.after(
            span.stop, "ha[sd]|is|was"
        )
        if is_asked or (
            words[0].text.startswith("un") and not values[0].casefold().startswith("un")
        ):
            continue
        if _is_a_column(sentence, span, named):
            score -= 0.5
        yield Mention(span, column, score, tuple(values), fit >= INFLECTED)


def _is_meant(sentence: Sentence, span: range, values: Sequence[str], is_near: bool) -> bool:
    """Whether a value such as "A", "High" or "3" is meant as one."""
    is_exact, word = sentence.said(span) in values, sentence.words[span[0]]
    if word.text in FILLERS or word.number is not None:
        return is_exact and (
            sentence.is_marked(span) or len(span) > 1 or (is_near and word.text not in FILLERS)
        )
    return is_near or (is_exact and sentence.is_marked(span))


def _is_its_end(sentence: Sentence, span: range, column: Column) -> bool:
    """Of two columns with the same places, the one that "from" or "to" points to."""
    said = {word.text for word in column.words}
    if sentence.before(span.start, "from|out of|leave|left|leaving"):
        return bool(said & {"from", "origin", "source", "start"})
    is_end = bool(said & {"to", "destination", "dest", "end"})
    return is_end and bool(sentence.before(span.start, "to|into"))


def _is_a_column(sentence: Sentence, span: range, named: Sequence[Mention]) -> bool:
    """Of a word that is both: "which branch" asks for a column, and "in branch" for a value."""
    if not any(other.span == span and other.is_whole for other in named):
        return False
    is_plural = sentence.words[span[-1]].text.endswith("s")
    follows = range(span.stop, span.stop + 1)
    has_value = span.stop < len(sentence.words) and sentence.is_marked(follows)
    return is_plural or has_value or bool(sentence.before(span.start, _ASKS_FOR_A_COLUMN))


def _values_in(sentence: Sentence, column: Column) -> Iterator[tuple[range, list[str], float]]:
    words = sentence.words
    for start in range(len(words)):
        for stop in range(start + 1, min(len(words), start + MAX_VALUE_WORDS) + 1):
            span = range(start, stop)
            said = sentence.said(span)
            if values := column.spelt.get(spelling(words[start:stop])):
                same = [value for value in values if value.casefold() == said.casefold()]
                if same or column.distinct <= FEW or sentence.is_marked(span) or len(span) > 1:
                    yield span, same or values, SAME
            elif column.distinct > MAX_VALUES and sentence.is_marked(span) and column.holds(said):
                yield span, [said], SAME
    if column.distinct <= 5 * FEW:
        yield from _parts_in(sentence, column)


def _parts_in(sentence: Sentence, column: Column) -> Iterator[tuple[range, list[str], float]]:
    """A word of just one value, or a word like the whole of it."""
    parts = {
        value: [w.text for w in words_in(value) if w.text not in TAGS] for value in column.values
    }
    for at, word in enumerate(sentence.words):
        span = range(at, at + 1)
        if is_common(word.text) or len(word.text) < 2 or word.stem in ROWS:
            continue
        if word.text in FLOWS or (column.distinct > FEW and not sentence.is_marked(span)):
            continue
        fits = {}
        for value, own in parts.items():
            fits_of = (
                likeness(word, p)
                for p in own
                if min(len(p), len(word.text)) > 3 or stem(p) == word.stem
            )
            fit = max(fits_of, default=0)
            is_gender = "woman" in synonyms(word.text) or "man" in synonyms(word.text)
            if is_gender:  # "female" ends in "male"
                fit = SHORTENED * (len(own) == 1 and stem(own[0]) in synonyms(word.text))
            if own[1:] and word.text == "".join(part[0] for part in own):
                fits[value] = SHORTENED
            elif fit >= (SHORTENED if len(own) == 1 else INFLECTED) and (
                len(own) == 1 or len(word.text) > 3 or sentence.is_marked(span)
            ):
                fits[value] = fit * (1 if len(own) == 1 else 0.6)
        if len(fits) == 1:
            yield span, [*fits], max(fits.values())
