"""A question's filters, each as the code that would apply it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codeact.agent.guidance.columns import Column, literal
from codeact.agent.guidance.mentions import SHORTENED, SYNONYM, Mention
from codeact.agent.guidance.sentence import Sentence

SMALL_WORD = (
    r"(?: (?:a|an|the|in|on|by|of|for|from|to|at|as|with|be|been|have|has|is|any|yet|\w+ed|paid))"
)
NEGATION = (
    f"(?:not|non|never|(?<!there )no|without|except|excluding|exclude|outside|besides|other than"
    f"|apart from|leaving out|ignoring|neither|(?:everything|anything|all) but){SMALL_WORD}{{0,3}}"
)
_LACKING = "no(?: values? (?:for|in))?|without(?: an?)?|lack(?:ing)?(?: an?)?|not have(?: an?)?"
_IS_MISSING = "(?:values? )?(?:is |are |was )?(?:missing|blank|empty)"
_ASKS_FOR_VALUES = "each|per|which|(?:values|categories) (?:of|in)(?: the)?"


@dataclass(frozen=True)
class Condition:
    """A filter on one column, with the words of the question that ask for it."""

    column: Column
    test: str
    """The code that follows the column, such as " > 5". A NUL stands for the column again."""
    phrase: str
    span: range
    needs: tuple[str, ...] = ()
    """The literals that code must hold to apply the filter."""
    is_negated: bool = False
    """Whether the test as a whole is inverted."""
    subject: str | None = None
    """What is tested for equality: "" for the column, or a part of it such as ".dt.year"."""
    is_outside: bool = False
    """Whether the filter's time lies outside the dates of the data."""
    is_guess: bool = False

    def code(self, frame: str) -> str:
        series = f"{frame}[{literal(self.column.name)}]"
        code = series + self.test.replace("\0", series)
        return f"~({code})" if self.is_negated else code


@dataclass(frozen=True)
class Threshold:
    """A comparison that belongs to no column, such as "more than twice"."""

    test: str
    phrase: str
    span: range


def pair_in(conditions: Sequence[Condition]) -> tuple[Condition, Condition] | None:
    """Return two filters that exclude each other, as the two sides of a comparison do."""
    pairs = itertools.combinations(conditions, 2)
    return next(((a, b) for a, b in pairs if are_exclusive(a, b)), None)


def are_exclusive(a: Condition, b: Condition) -> bool:
    """Return whether two filters test the same thing, so that no row can pass both."""
    is_weekly = "day_of_week" in a.test and "day_of_week" in b.test
    is_alike = is_weekly or (a.subject is not None and a.subject == b.subject)
    return a.column is b.column and is_alike


def value_filters(sentence: Sentence, mentions: Sequence[Mention]) -> Iterator[Condition]:
    """Yield a filter for each value that is named, and take its words."""
    is_negated, end = False, -1
    for mention in (mention for mention in mentions if mention.values):
        span = _with_column(sentence, mention.span, mention.column, mentions)
        goes_on = span.start - sentence.before(span.start, "and|or|nor") == end
        negation = sentence.before(span.start, NEGATION)
        negation = negation or sentence.before(mention.span.start, NEGATION)
        is_negated, end = bool(negation) or (is_negated and goes_on), span.stop
        span = range(span.start - sentence.before(span.start, NEGATION), span.stop)
        sentence.take(span)
        values = tuple(map(literal, mention.values))
        doubt = bool(mention.rivals) or mention.score < SHORTENED
        found = Condition(mention.column, "", sentence.phrase(span), span, values, is_guess=doubt)
        if len(values) > 1:
            yield replace(found, test=among(values), is_negated=is_negated)
        elif is_negated:
            yield replace(found, test=f" != {values[0]}")
        else:
            yield replace(found, test=f" == {values[0]}", subject="")


def among(values: Sequence[str]) -> str:
    return f".isin([{', '.join(values)}])"


def _with_column(
    sentence: Sentence, span: range, column: Column, mentions: Sequence[Mention]
) -> range:
    """Return a value's span, widened by its column's name where that stands beside it."""
    for other in mentions:
        if other.values or not sentence.is_free(other.span):
            continue
        is_own = other.column is column or column in other.rivals
        between = sentence.before(span.start, "(?:is|was|of|as|=+|equal to|not|the)(?: not| the)?")
        is_asked = sentence.before(other.span.start, "which|what|each|per")
        if is_own and not is_asked and other.span.stop in (span.start, span.start - between):
            return range(other.span.start, span.stop)
        if is_own and other.span.start == span.stop:
            return range(span.start, other.span.stop)
    return span


def flag_filters(sentence: Sentence, mentions: Sequence[Mention]) -> Iterator[Condition]:
    """Yield the filters on columns of yes and no, and on columns that are asked to be empty."""
    for mention in mentions:
        column, span = mention.column, mention.span
        if mention.values or not sentence.is_free(span):
            continue
        ahead = sentence.before(span.start, "(?:missing|blank|empty|unknown|null)(?: \\w+){0,3}")
        behind = 0
        if column.data.null_count:
            ahead = ahead or sentence.before(span.start, _LACKING)
            behind = sentence.after(span.stop, _IS_MISSING)
        is_grouped = sentence.before(span.start, _ASKS_FOR_VALUES)
        if behind or (ahead and not column.yes_no):
            span = range(span.start - ahead, span.stop + behind)
            yield Condition(column, ".isna()", sentence.phrase(span), span)
        elif column.yes_no and mention.score > SYNONYM and not is_grouped:
            yes, no = column.yes_no
            negation = sentence.before(span.start, f"{NEGATION}(?: \\w+)?")
            stated = sentence.after(span.stop, "(?:\\S+ ){0,3}(?:yes|true|1|no|false|0)")
            is_no = stated and sentence.words[span.stop + stated - 1].text in ("no", "false", "0")
            span = range(span.start - negation, span.stop + stated)
            is_opposite = sentence.phrase(mention.span).casefold().startswith(("un", "non"))
            is_opposite &= not column.name.casefold().startswith(("un", "non"))
            value = literal(no if bool(negation) ^ bool(is_no) ^ is_opposite else yes)
            yield Condition(column, f" == {value}", sentence.phrase(span), span, subject="")
        else:
            continue
        sentence.take(span)
