"""A question's filters, each as the code that would apply it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codeact.agent.guidance.columns import Column, literal
from codeact.agent.guidance.mentions import SHORTENED, SYNONYM, Mention
from codeact.agent.guidance.sentence import Sentence

LITTLE = (
    "(?: (?:a|an|the|in|on|by|of|for|from|to|at|as|with|be|been|have|has|is|any|yet|\\w+ed|paid))"
)
NEGATION = (
    f"(?:not|non|never|(?<!there )no|without|except|excluding|exclude|outside|besides|other than"
    f"|apart from|leaving out|ignoring|neither|(?:everything|anything|all) but){LITTLE}{{0,3}}"
)
_LACKING = "no(?: values? (?:for|in))?|without(?: an?)?|lack(?:ing)?(?: an?)?|not have(?: an?)?"


@dataclass(frozen=True)
class Condition:
    column: Column
    test: str
    """What follows the column in the code."""
    said: str
    span: range
    needs: tuple[str, ...] = ()
    """Code that applies it holds these."""
    is_negated: bool = False
    """Whether the test as a whole is turned round."""
    subject: str | None = None
    """What it tests for one value. Two with the same subject are alternatives."""
    is_outside: bool = False
    """Whether it lies outside the dates of the data."""
    is_a_guess: bool = False

    def code(self, frame: str) -> str:
        series = f"{frame}[{literal(self.column.name)}]"
        code = series + self.test.replace("\0", series)
        return f"~({code})" if self.is_negated else code


@dataclass(frozen=True)
class Threshold:
    """A comparison that belongs to no column, such as "more than twice"."""

    test: str
    said: str
    span: range


def pair_in(conditions: Sequence[Condition]) -> tuple[Condition, Condition] | None:
    """Two filters that exclude each other, as the two sides of a comparison do."""
    pairs = itertools.combinations(conditions, 2)
    return next(((a, b) for a, b in pairs if are_rivals(a, b)), None)


def are_rivals(a: Condition, b: Condition) -> bool:
    is_weekly = "day_of_week" in a.test and "day_of_week" in b.test
    is_alike = is_weekly or (a.subject is not None and a.subject == b.subject)
    return a.column is b.column and is_alike


def of_values(sentence: Sentence, mentions: Sequence[Mention]) -> Iterator[Condition]:
    """Each takes the name of its column with it, where that stands beside it."""
    is_negated, end = False, -1
    for mention in (mention for mention in mentions if mention.values):
        span = _with_column(sentence, mention.span, mention.column, mentions)
        goes_on = span.start - sentence.before(span.start, "and|or|nor") == end
        negation = sentence.before(span.start, NEGATION)
        negation = negation or sentence.before(mention.span.start, NEGATION)
        is_negated, end = bool(negation) or (is_negated and goes_on), span.stop
        span = range(span.start - sentence.before(span.start, NEGATION), span.stop)
        sentence.take(span)
        values, said = [*map(literal, mention.values)], sentence.said(span)
        one = len(values) == 1
        test = f" {'!=' if is_negated else '=='} {values[0]}" if one else among(values)
        doubt = bool(mention.rivals) or mention.score < SHORTENED
        subject = None if is_negated or not one else ""
        yield Condition(
            mention.column,
            test,
            said,
            span,
            (*values,),
            is_negated and not one,
            subject,
            is_a_guess=doubt,
        )


def among(values: Sequence[str]) -> str:
    return f".isin([{', '.join(values)}])"


def _with_column(
    sentence: Sentence, span: range, column: Column, mentions: Sequence[Mention]
) -> range:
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


def of_flags(sentence: Sentence, mentions: Sequence[Mention]) -> Iterator[Condition]:
    """Columns of yes and no, and columns that are asked to be empty."""
    for mention in mentions:
        column, span = mention.column, mention.span
        if mention.values or not sentence.is_free(span):
            continue
        ahead = sentence.before(span.start, "(?:missing|blank|empty|unknown|null)(?: \\w+){0,3}")
        ahead = ahead or column.has_gaps * sentence.before(span.start, _LACKING)
        behind = sentence.after(span.stop, "(?:values? )?(?:is |are |was )?(?:missing|blank|empty)")
        behind *= column.has_gaps
        if (ahead or behind) and not (column.truths and not behind):
            span = range(span.start - ahead, span.stop + behind)
            yield Condition(column, ".isna()", sentence.said(span), span)
        elif (
            column.truths
            and mention.score > SYNONYM
            and not sentence.before(
                span.start, "each|per|which|(?:values|categories) (?:of|in)(?: the)?"
            )
        ):
            yes, no = column.truths
            negation = sentence.before(span.start, f"{NEGATION}(?: \\w+)?")
            stated = sentence.after(span.stop, "(?:\\S+ ){0,3}(?:yes|true|1|no|false|0)")
            is_no = stated and sentence.words[span.stop + stated - 1].text in ("no", "false", "0")
            span = range(span.start - negation, span.stop + stated)
            is_opposite = sentence.said(mention.span).casefold().startswith(("un", "non"))
            is_opposite &= not column.name.casefold().startswith(("un", "non"))
            value = literal(no if bool(negation) ^ bool(is_no) ^ is_opposite else yes)
            yield Condition(column, f" == {value}", sentence.said(span), span, subject="")
        else:
            continue
        sentence.take(span)
