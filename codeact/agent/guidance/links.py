"""All that a question's words point to in the tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codeact.agent.guidance import conditions, figures, times
from codeact.agent.guidance.columns import Column
from codeact.agent.guidance.conditions import Condition, Threshold
from codeact.agent.guidance.english import ROWS, SCALES, YES_OR_NO, is_common, stem
from codeact.agent.guidance.joins import tables_for
from codeact.agent.guidance.mentions import SHORTENED, SYNONYM, Mention, find_mentions
from codeact.agent.guidance.sentence import Sentence
from codeact.core.relative_dates import Period

COMPARES = re.compile(
    r"(?i)\b(?:gr[eo]w\w*|increase\w*|decrease\w*|change[ds]?|r[io]se|f[ae]ll|drop(?:ped)?"
    r"|difference|compare[ds]?|versus|vs|ratio of|than(?! \W?\d))\b"
)
_OF_GROUPS = re.compile(r"(?i)^\W*(?:which|list|name|how many)\b")


@dataclass(frozen=True)
class Links:
    sentence: Sentence
    columns: Sequence[Column]
    """Of the tables that the question is about, the main one's first."""
    mentions: Sequence[Mention]
    """The columns that it names, other than in a filter."""
    conditions: Sequence[Condition]
    thresholds: Sequence[Threshold]
    keys: Sequence[Column]
    """For each further table, its column that joins it to the main one."""

    @property
    def unknown(self) -> list[int]:
        """The places of the words that are neither common nor the name of anything."""
        known = {*self.sentence.taken, *(at for mention in self.mentions for at in mention.span)}
        rows = ROWS | row_words(self.columns)
        words = [(at, word) for at, word in enumerate(self.sentence.words) if at not in known]
        return [
            at
            for at, w in words
            if not is_common(w.text) and w.stem not in rows and w.text.isalpha()
        ]


def with_mention(links: Links, span: range, column: Column) -> Links:
    """For a word that the model has linked."""
    mentions = [*links.mentions, Mention(span, column, SHORTENED, is_whole=False)]
    return replace(links, mentions=sorted(mentions, key=lambda mention: mention.span.start))


def with_later_filters(links: Links, start: int) -> Links:
    """Those from the character `start` on take the place of earlier ones on the same column."""
    words = links.sentence.words
    later = [c for c in links.conditions if words[c.span.start].start >= start]
    replaced = [c.column for c in later if c.column.kind != "number" or c.subject is not None]
    kept = [c for c in links.conditions if c in later or c.column not in replaced]
    return replace(links, conditions=kept)


def link(question: str, every: Sequence[Column], periods: Sequence[Period]) -> Links:
    columns, keys = tables_for(question, every)
    sentence = Sentence(question)
    dates = [column for column in columns if column.kind == "date"]
    found = [*times.of_periods(sentence, periods, dates)]
    # A name such as "2023" or "March" may well be a column, or a value.
    claimed = {at for m in find_mentions(sentence, columns) for at in _claimed(m, sentence)}
    sentence.taken |= claimed
    named_times = times.find_times(sentence) if dates else []
    sentence.taken -= claimed
    mentions = _without_rows(sentence, find_mentions(sentence, columns), columns)
    found += conditions.of_values(sentence, mentions)
    found += conditions.of_flags(sentence, mentions)
    if dates:
        named = [m for m in mentions if m.column.kind == "date"]
        named.sort(key=lambda mention: not mention.is_whole)
        days = named[0].column if named else dates[0]
        hours = next((column for column in (days, *dates) if column.has_times), None)
        timed = [*times.of_times(sentence, named_times, days, bool(COMPARES.search(question)))]
        timed += times.of_weeks_and_hours(sentence, days, hours)
        is_open = not named and any(column.days != days.days for column in dates)
        found += (replace(c, is_a_guess=True, is_outside=False) if is_open else c for c in timed)
    is_of_groups = bool(YES_OR_NO.search(question) or _OF_GROUPS.search(question))
    compared = [*figures.of_figures(sentence, mentions, columns, is_of_groups)]
    found += (one for one in compared if isinstance(one, Condition))
    free = [m for m in mentions if not m.values and sentence.is_free(m.span)]
    fixed = [c.column for c in found if c.subject == "" and not conditions.pair_in(found)]
    free = [m for m in free if m.column not in fixed or sentence.before(m.span.start, "which|what")]
    # "The return rate" is a share of rows, though some column's name holds "rate".
    ends = {condition.span.stop for condition in found if condition.column.truths}
    free = [m for m in free if m.span.start not in ends or sentence.said(m.span) != "rate"]
    thresholds = [one for one in compared if isinstance(one, Threshold)]
    found.sort(key=lambda condition: condition.span.start)
    return Links(sentence, columns, free, found, thresholds, keys)


def row_words(columns: Sequence[Column]) -> set[str]:
    """The stems of what a row is called: in the table's name, and in that of its key."""
    keys = (column for column in columns if column.is_key and column.is_unique)
    names = (word for column in columns[:1] for word in Sentence(column.table.name).words)
    return {word.stem for word in (*names, *(word for key in keys for word in key.needed))}


def _without_rows(
    sentence: Sentence, mentions: Sequence[Mention], columns: Sequence[Column]
) -> list[Mention]:
    """Only "the average bill" means the column "Bill total"; "how many bills" means rows."""
    rows = row_words(columns)
    starts = {mention.span.start for mention in mentions if not mention.values}

    def is_meant(mention: Mention) -> bool:
        span, column = mention.span, mention.column
        if mention.values or mention.is_whole or column.kind == "label" or len(span) > 1:
            return True
        if mention.score <= SYNONYM and span.stop in starts:
            return sentence.words[span.start].text in SCALES  # and not as in "payment types"
        is_measured = sentence.before(
            span.start, rf"(?:{figures.SUMMED}|\w+est|by|most|least)(?: \w+)?"
        )
        is_measured *= column.kind == "number" and not sentence.before(span.start, "recent|most")
        return bool(is_measured) or sentence.words[span.start].stem not in rows - {stem("sales")}

    return [*filter(is_meant, mentions)]


def _claimed(mention: Mention, sentence: Sentence) -> list[int]:
    """A month's name as a value yields to a date. A column of years has the year that follows."""
    span = mention.span
    if not mention.values and mention.column.kind == "number":
        length = sentence.after(span.stop, r"(?:\w+ )?\d{4}")
        if length and mention.column.may_hold(float(sentence.words[span.stop + length - 1].text)):
            return [*range(span.start, span.stop + length)] * (
                "year" in mention.column.name.casefold()
            )
    return [*span] * (mention.is_whole and not (mention.values and sentence.said(span).isalpha()))
