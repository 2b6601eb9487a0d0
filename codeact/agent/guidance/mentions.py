"""Finds the words of a question that name a column, or one of its values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codeact.agent.guidance import english
from codeact.agent.guidance.columns import FEW_VALUES, MAX_VALUES, Column
from codeact.agent.guidance.english import FILLERS, ROWS, TAGS, is_common, stem, synonyms
from codeact.agent.guidance.sentence import Sentence, Word, spelling, words_in

MAX_VALUE_WORDS = 10
SAME, INFLECTED, SHORTENED, SYNONYM = 1, 0.9, 0.75, 0.6
"""The scores of the ways in which a word can match a word of a name."""
_ASKS_FOR_A_COLUMN = "which|what|each|per|any|many|different|distinct|unique|total|average|mean"


@dataclass(frozen=True)
class Mention:
    """Words of a question that name a column, or some of its values."""

    span: range
    column: Column
    score: float
    values: tuple[str, ...] = ()
    """The values that are named. It is empty where the column itself is."""
    is_whole: bool = True
    """Whether the question has all of the name, and not by synonyms."""
    rivals: tuple[Column, ...] = ()
    """The other columns that the same words fit as well."""


def find_mentions(sentence: Sentence, columns: Sequence[Column]) -> list[Mention]:
    """Return the best mention for each stretch of words, in the question's order."""
    named = [mention for column in columns for mention in _column_mentions(sentence, column)]
    valued = [mention for column in columns for mention in _value_mentions(sentence, column, named)]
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


def similarity(asked: Word, written: str) -> float:
    """Return the score of a question's word as a word of a name, or 0 if they are unlike."""
    word = asked.text
    if word.removesuffix("s") == written.removesuffix("s"):
        return SAME
    if asked.stem == stem(written):
        return INFLECTED
    if is_common(word) or not word.isalpha():
        return 0
    is_nationality = english.NATIONS.get(word) == written
    if _is_shortened(word, written) or _is_shortened(written, word) or is_nationality:
        return SHORTENED
    rank = synonyms(word).get(stem(written))
    return 0 if rank is None else SYNONYM - rank / 100


def _is_shortened(long: str, short: str) -> bool:
    """Return whether `short` abbreviates `long`, as "temp" and "qty" do, or is its ending."""
    if len(short) < 3 or short in FILLERS or short in ("count", "min", "max"):
        return False
    shared = sum(long.startswith(short[:end]) for end in range(1, len(short) + 1))
    if shared == len(short) or shared >= max(4, 0.7 * len(short)):
        return True
    is_skeleton = len(short) < 5 and not re.search("[aiou]", short[1:]) and long[-1] == short[-1]
    if is_skeleton and re.match(".*".join(map(re.escape, short)), long):
        return len(long) > len(short) + 2
    return len(short) > 3 and long.endswith(short) and not re.match("in|im|dis", long)


def _column_mentions(sentence: Sentence, column: Column) -> Iterator[Mention]:
    words, own = sentence.words, [word.text for word in column.words]
    needed = {word.text for word in column.main_words}
    optional = TAGS - needed
    fits = [{name: fit for name in own if (fit := similarity(word, name))} for word in words]
    for start in range(len(words)):
        yield from _contracted_names(sentence, column, start)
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
            if found.keys() <= optional or not _may_name(sentence, span, column, share):
                continue
            score = sum(fit * (0.1 if name in optional else 1) for name, fit in found.items())
            score *= 0.4 if column.kind == "date" and share < 1 else 1
            score = score * (0.6 + 0.4 * share) + len(found) / len(own) / 50
            weakest = min(found.values())
            if weakest > SYNONYM or _type_suits(words[at], column):
                yield Mention(span, column, score, is_whole=share == 1 and weakest >= SHORTENED)


def _may_name(sentence: Sentence, span: range, column: Column, share: float) -> bool:
    """Return whether a span may name a column. Common words must be all of its name."""
    words = [sentence.words[at] for at in span]
    if {words[0].text, words[-1].text} & FILLERS - {"id"} and len(span) < len(column.words):
        return False
    if column.is_row_key and len(span) < len(column.words):
        # "Order" is a word for the rows, unless it is asked which.
        return bool(sentence.before(span.start, r"(?:which|what|top|ids? of(?: the)?)(?: \w+)?"))
    if not all(is_common(word.text) or word.number is not None for word in words):
        return share == 1 or not all(word.stem in ROWS for word in words)
    if len(span) == 1 and (words[0].text in FILLERS or len(words[0].text) == 1):
        return sentence.phrase(span) == column.name and sentence.is_name(span)
    is_period = words[0].stem in ("year", "month", "day", "hour", "week", "quarter")
    is_dated = bool(column.table.last_dates) and column.kind != "date"
    return share == 1 or len(span) > 1 or (is_period and not is_dated and column.kind != "date")


def _type_suits(word: Word, column: Column) -> bool:
    """Return whether a column's type bears out a synonym, which is only a guess."""
    measures = {"pric", "revenu", "salary", "quantity", "duration", "distanc", "weight", "rain"}
    return column.kind == "number" or not measures & synonyms(word.text).keys()


def _contracted_names(sentence: Sentence, column: Column, start: int) -> Iterator[Mention]:
    """Yield a mention if a name is the question's words run together, or their initials."""
    for length in (2, 3, 4):
        words = [word.text for word in sentence.words[start : start + length]]
        if len(words) < length or len(column.words) != 1:
            return
        name, span = column.words[0].text, range(start, start + length)
        if name.removesuffix("s") == "".join(words).removesuffix("s"):
            yield Mention(span, column, length)
        elif name == "".join(w[0] for w in words) and not any(map(is_common, words[:: length - 1])):
            yield Mention(span, column, SHORTENED + 0.1, is_whole=False)


def _value_mentions(
    sentence: Sentence, column: Column, named: Sequence[Mention]
) -> Iterator[Mention]:
    if column.kind != "label":
        return
    own = [mention.span for mention in named if mention.column is column]
    for span, values, fit in _values_in(sentence, column):
        gaps = [max(span.start - o.stop, o.start - span.stop) for o in own]
        is_near = any(0 <= gap <= 2 for gap in gaps)
        words = [sentence.words[at] for at in span]
        is_weak = all(is_common(w.text) or w.number is not None or len(w.text) < 2 for w in words)
        if is_weak and not _is_meant(sentence, span, values, is_near):
            continue
        if sentence.before(span.start, "which|what") and sentence.after(span.stop, "ha[sd]|is|was"):
            continue  # The word is what is asked for.
        if words[0].text.startswith("un") and not values[0].casefold().startswith("un"):
            continue  # The word is the value's opposite.
        score = fit * len(span) + 0.05 + (0.03 if is_near else 0)
        score += 0.01 if any(gap >= 0 for gap in gaps) else 0
        score += 0.02 if _suits_direction(sentence, span, column) else 0
        if _is_a_column(sentence, span, named):
            score -= 0.5
        yield Mention(span, column, score, tuple(values), fit >= INFLECTED)


def _is_meant(sentence: Sentence, span: range, values: Sequence[str], is_near: bool) -> bool:
    """Return whether a value that is also a common word, such as "A", "High" or "3", is meant."""
    is_exact, word = sentence.phrase(span) in values, sentence.words[span[0]]
    if word.text in FILLERS or word.number is not None:
        is_labelled = is_near and word.text not in FILLERS
        return is_exact and (sentence.is_name(span) or len(span) > 1 or is_labelled)
    return is_near or (is_exact and sentence.is_name(span))


def _suits_direction(sentence: Sentence, span: range, column: Column) -> bool:
    """Return whether a "from" or "to" before a place points to this column of places."""
    if sentence.before(span.start, "from|out of|leave|left|leaving"):
        return column.has_word("from", "origin", "source", "start")
    is_end = column.has_word("to", "destination", "dest", "end")
    return is_end and bool(sentence.before(span.start, "to|into"))


def _is_a_column(sentence: Sentence, span: range, named: Sequence[Mention]) -> bool:
    """Return whether a value is used as a column's name: "which branch", but not "in branch"."""
    if not any(other.span == span and other.is_whole for other in named):
        return False
    is_plural = sentence.words[span[-1]].text.endswith("s")
    follows = range(span.stop, span.stop + 1)
    has_value = span.stop < len(sentence.words) and sentence.is_name(follows)
    return is_plural or has_value or bool(sentence.before(span.start, _ASKS_FOR_A_COLUMN))


def _values_in(sentence: Sentence, column: Column) -> Iterator[tuple[range, list[str], float]]:
    """Yield the span, the values and the score of each of a column's values in the question."""
    words = sentence.words
    for start in range(len(words)):
        for stop in range(start + 1, min(len(words), start + MAX_VALUE_WORDS) + 1):
            span = range(start, stop)
            typed = sentence.phrase(span)
            if values := column.by_spelling.get(spelling(words[start:stop])):
                same = [value for value in values if value.casefold() == typed.casefold()]
                if same or column.distinct <= FEW_VALUES or sentence.is_name(span) or len(span) > 1:
                    yield span, same or values, SAME
            elif column.distinct > MAX_VALUES and sentence.is_name(span) and column.holds(typed):
                yield span, [typed], SAME
    if column.distinct <= 5 * FEW_VALUES:
        yield from _partial_values_in(sentence, column)


def _partial_values_in(
    sentence: Sentence, column: Column
) -> Iterator[tuple[range, list[str], float]]:
    """Yield each word that is part of just one value, or that resembles the whole of one."""
    parts = {
        value: [w.text for w in words_in(value) if w.text not in TAGS] for value in column.values
    }
    for at, word in enumerate(sentence.words):
        span = range(at, at + 1)
        if is_common(word.text) or len(word.text) < 2 or word.stem in ROWS:
            continue
        if word.text in english.FLOWS or (
            column.distinct > FEW_VALUES and not sentence.is_name(span)
        ):
            continue
        fits = {}
        for value, own in parts.items():
            close = (p for p in own if min(len(p), len(word.text)) > 3 or stem(p) == word.stem)
            fit = max((similarity(word, part) for part in close), default=0)
            if synonyms(word.text).keys() & {"woman", "man"}:  # "Female" ends in "male".
                fit = SHORTENED if len(own) == 1 and stem(own[0]) in synonyms(word.text) else 0
            if own[1:] and word.text == "".join(part[0] for part in own):
                fits[value] = SHORTENED
            elif len(own) == 1 and fit >= SHORTENED:
                fits[value] = fit
            elif fit >= INFLECTED and (len(word.text) > 3 or sentence.is_name(span)):
                fits[value] = fit * 0.6
        if len(fits) == 1:
            yield span, [*fits], max(fits.values())
