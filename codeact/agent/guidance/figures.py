"""Turns a question's comparisons with a number into filters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codeact.agent.guidance.columns import Column, literal
from codeact.agent.guidance.conditions import SMALL_WORD, Condition, Threshold
from codeact.agent.guidance.english import FILLERS, SCALES, YES_OR_NO
from codeact.agent.guidance.mentions import SYNONYM, Mention
from codeact.agent.guidance.sentence import Sentence

_MORE, _LESS = (
    "|".join(word for word, (_, is_more) in SCALES.items() if is_more is wanted)
    for wanted in (True, False)
)
_BEFORE_A_FIGURE = {
    ">=": f"at least|since|>=|(?:no|not) (?:{_LESS}) than|(?:{_MORE}) than or equal to|minimum of",
    "<=": f"at most|<=|up to|within|(?:no|not) (?:{_MORE}) than|(?:{_LESS}) than or equal to",
    ">": f"(?:{_MORE})(?: \\w+)? than|over|above|exceed\\w*|>|beyond|after|in excess of",
    "<": f"(?:{_LESS})(?: \\w+)? than|under|below|<|before",
    "!=": "!=|other than",
    "==": "exactly|equals?(?: to)?|=+",
}
_AFTER_A_FIGURE = {
    ">=": f"(?:\\S+ ){{0,2}}(?:or|and) (?:{_MORE}|over|above|up|later)(?! than)|plus",
    "<=": f"(?:\\S+ ){{0,2}}(?:or|and) (?:{_LESS}|under|below|earlier)(?! than)",
}
_OPPOSITES = {"==": "!=", "!=": "==", ">": "<=", "<": ">=", ">=": "<", "<=": ">"}
_LINKING_WORDS = (
    "(?: (?:is|was|are|were|of|a|an|the|at|be|been|has|that|value|values|score|level|s))*"
)
SUMMED = "average|mean|median|total|maximum|minimum|max|min|highest|lowest|sum of|avg"
_COUNTED = "times?|rows|records|entries|unique|distinct|different"
_UNIT = "(?:%|percent|[a-z]+) (?:of|in)|%|percent|of|in"


def number_filters(
    sentence: Sentence, mentions: Sequence[Mention], columns: Sequence[Column], is_of_groups: bool
) -> Iterator[Condition | Threshold]:
    """Yield each comparison with a number, as a threshold if it belongs to no column.

    With `is_of_groups`, "a total above 5" is a threshold for groups and no filter of rows.
    """
    numbers = [m for m in mentions if not m.values and m.column.kind == "number"]
    last: Mention | None = None
    for at in range(len(sentence.words)):
        if at in sentence.taken or not (read := _comparison(sentence, at, numbers)):
            continue
        test, span, needs, is_bare = read
        mention = _compared_column(sentence, span, numbers, is_bare)
        if not mention and last and sentence.before(span.start, "and|but|or") and not is_bare:
            mention = last
        if not mention and needs:
            mention = _guessed_column(sentence, span, float(needs[0]), columns, is_bare)
        if not mention and is_bare:
            continue
        is_summed = mention and sentence.before(mention.span.start, f"(?:{SUMMED})(?: \\w+){{0,3}}")
        if not mention or (is_summed and is_of_groups and mention.span.start < span.start):
            sentence.take(span)
            yield Threshold(test, sentence.phrase(span), span)
            continue
        last = mention
        # A column that cannot hold 2 holds fractions, and not percentages.
        if sentence.after(span.stop, "%|percent") and not mention.column.may_hold(2):
            span = range(span.start, span.stop + 1)
            needs = tuple(literal(float(need) / 100) for need in needs)
            test = re.sub(r"-?\d[\d.]*", lambda figure: literal(float(figure[0]) / 100), test)
        gap = max(span.start - mention.span.stop, mention.span.start - span.stop)
        if gap <= 3 and not is_summed:
            span = range(min(span.start, mention.span.start), max(span.stop, mention.span.stop))
        negation = sentence.before(span.start, f"not{SMALL_WORD}{{0,3}}|without|except|excluding")
        span = range(span.start - negation, span.stop)
        sentence.take(span)
        if negation and test[0] == " ":
            _, sign, value = test.split(" ", 2)
            test, negation = f" {_OPPOSITES[sign]} {value}", 0
        if re.fullmatch(r" == \d{3}0", test) and sentence.after(span.stop, "s"):  # as in 1990s
            test = f".between({needs[0]}, {needs[0][:-1]}9)"
        subject = "" if test.startswith(" == ") else None
        is_far = not all(mention.column.may_hold(float(need)) for need in needs)
        doubt = bool(mention.rivals) or (is_far and not YES_OR_NO.search(sentence.text))
        found = Condition(mention.column, test, sentence.phrase(span), span, needs, bool(negation))
        yield replace(found, subject=subject, is_guess=doubt)


def _is_own_average(sentence: Sentence, at: int, numbers: Sequence[Mention]) -> bool:
    """Return whether "above the average" is followed by no other column's name."""
    following = [m.column for m in numbers if m.span.start == at]
    earlier = [m.column for m in numbers if m.span.stop < at]
    return not following or not earlier or following[0] is earlier[-1]


def _guessed_column(
    sentence: Sentence, span: range, figure: float, columns: Sequence[Column], is_bare: bool
) -> Mention | None:
    """Return a column of years, or else of money, for a figure with no column's name beside it."""
    fitting = [column for column in columns if not column.is_key and column.may_hold(figure)]
    years = [column for column in fitting if "year" in column.name.casefold() and figure > 1000]
    counts = sentence.after(span.stop, "[a-z%]+") and sentence.words[span.stop].text not in FILLERS
    is_often = sentence.after(span[-1], "once|twice")
    is_priced = not (is_bare or counts or is_often) or re.search("[$€£]", sentence.phrase(span))
    found = years or [column for column in fitting if column.is_money and is_priced]
    return Mention(span, found[0], SYNONYM, (), False, (*found[1:],)) if found else None


def _comparison(
    sentence: Sentence, at: int, numbers: Sequence[Mention]
) -> tuple[str, range, tuple[str, ...], bool] | None:
    """Return the test at `at`, its span, its figures, and whether it is a figure with no sign."""
    if length := sentence.after(at, "negative|positive"):
        sign = "<" if sentence.words[at].text == "negative" else ">"
        return f" {sign} 0", range(at, at + length), (), False
    is_typical = sentence.after(at, "(?:the )?(?:overall )?(?:average|mean|median)")
    figure = sentence.figure(at)
    if not figure and not (is_typical and _is_own_average(sentence, at + is_typical, numbers)):
        return None
    span = figure[1] if figure else range(at, at + is_typical)
    how = "median" if sentence.words[span[-1]].text == "median" else "mean"
    value = literal(figure[0]) if figure else f"\0.{how}()"
    needs = (value,) if figure else ()
    opening = sentence.before(at, "between|from")
    joint = sentence.after(span.stop, f"(?:% )?(?:to|through{'|and' if opening else ''})")
    if figure and joint and (end := sentence.figure(span.stop + joint)):
        span = range(at - opening, end[1].stop)
        return f".between({value}, {literal(end[0])})", span, (value, literal(end[0])), False
    for sign, pattern in _BEFORE_A_FIGURE.items():
        if length := sentence.before(at, f"(?:{pattern})(?: an?)?"):
            if sentence.words[at - length].text in ("worse", "better") and sentence.names_harm:
                sign = sign.translate(str.maketrans("<>", "><"))
            return f" {sign} {value}", range(at - length, span.stop), needs, False
    for sign, pattern in _AFTER_A_FIGURE.items() if figure else ():
        if length := sentence.after(span.stop, pattern):
            return f" {sign} {value}", range(at, span.stop + length), needs, False
    return (f" == {value}", span, needs, True) if figure else None


def _compared_column(
    sentence: Sentence, span: range, numbers: Sequence[Mention], is_bare: bool
) -> Mention | None:
    """Return the mention of the column that the figure at `span` is compared with."""
    inside = [m for m in numbers if m.span.start in span]
    behind = [m for m in numbers if m.span.start - span.stop == sentence.after(span.stop, _UNIT)]
    behind = behind or [m for m in numbers if m.span.start == span.stop]
    ahead = [m for m in reversed(numbers) if m.span.stop <= span.start]
    joined = sentence.before(span.start, f"(?:is|was|are|were|of|at|in|a|an|=){_LINKING_WORDS}")
    beside = [m for m in ahead if m.span.stop in (span.start, span.start - joined)]
    if not is_bare:
        ahead = [m for m in ahead if m.score > SYNONYM or m in beside or m.column.is_money]
        is_often = sentence.after(span[-1], "once|twice")
        if is_often or sentence.after(span.stop, _COUNTED):
            return None
        keys = [m for m in beside if m.is_whole and len(m.span) > 1]
        named = [m for m in (*beside, *behind, *inside, *ahead) if not m.column.is_key or m in keys]
        longer = [m for m in named if m in behind and len(m.span) > 1]
        sure = [m for m in (*longer, *named[:3]) if m.score > SYNONYM]
        return next(iter(sure or named), None)
    word = sentence.words[span[-1]]
    is_a_count = sentence.before(span.start, f"{_MORE}|{_LESS}|first|last|the|which|what")
    if word.text == "one" or (is_a_count and not (word.is_ordinal and behind)):
        return None
    found = (m for m in (*beside, *behind) if sentence.is_free(m.span))
    return next((m for m in found if not word.number or m.column.may_hold(word.number)), None)
