"""Links a question's words to the columns, values and dates of the tables."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codeact.agent.guidance import conditions, figures, times
from codeact.agent.guidance.columns import Column
from codeact.agent.guidance.conditions import Condition, Threshold
from codeact.agent.guidance.english import ROWS, SCALES, YES_OR_NO, is_common, stem
from codeact.agent.guidance.mentions import SHORTENED, SYNONYM, Mention, find_mentions
from codeact.agent.guidance.sentence import Sentence, Word, spelling
from codeact.core.relative_dates import Period

COMPARES = re.compile(
    r"(?i)\b(?:gr[eo]w\w*|increase\w*|decrease\w*|change[ds]?|r[io]se|f[ae]ll|drop(?:ped)?"
    r"|difference|compare[ds]?|versus|vs|ratio of|than(?! \W?\d))\b"
)
_MEASURING = rf"(?:{figures.SUMMED}|\w+est|by|most|least)(?: \w+)?"
_OF_GROUPS = re.compile(r"(?i)^\W*(?:which|list|name|how many)\b")


@dataclass(frozen=True)
class Links:
    """Everything that one question's words point to in the tables."""

    sentence: Sentence
    columns: Sequence[Column]
    """The columns of the tables that the question is about, with the main table's first."""
    mentions: Sequence[Mention]
    """The columns that the question names, other than in a filter."""
    conditions: Sequence[Condition]
    thresholds: Sequence[Threshold]
    keys: Sequence[Column]
    """For each further table, its column that joins it to the main one."""

    @property
    def unlinked(self) -> dict[int, Word]:
        """The words that belong to no filter and no mention, by their positions."""
        linked = {*self.sentence.taken, *(at for mention in self.mentions for at in mention.span)}
        return {at: word for at, word in enumerate(self.sentence.words) if at not in linked}

    @property
    def unknown(self) -> list[int]:
        """The positions of the words that are neither common nor the name of anything."""
        rows = ROWS | row_words(self.columns)
        uncommon = {at: w for at, w in self.unlinked.items() if not is_common(w.text)}
        return [
            at for at, word in uncommon.items() if word.stem not in rows and word.text.isalpha()
        ]


def with_mention(links: Links, span: range, column: Column) -> Links:
    """Return the links with one more mention, for a word that the model has linked."""
    mentions = [*links.mentions, Mention(span, column, SHORTENED, is_whole=False)]
    return replace(links, mentions=sorted(mentions, key=lambda mention: mention.span.start))


def with_later_filters(links: Links, start: int) -> Links:
    """Return the links, with the filters from character `start` on replacing earlier ones."""
    words = links.sentence.words
    later = [c for c in links.conditions if words[c.span.start].start >= start]
    replaced = [c.column for c in later if c.column.kind != "number" or c.subject is not None]
    kept = [c for c in links.conditions if c in later or c.column not in replaced]
    return replace(links, conditions=kept)


def link(question: str, every: Sequence[Column], periods: Sequence[Period]) -> Links:
    """Return a question's links. Each kind of filter takes its words before the next is sought."""
    columns, keys = _tables_for(question, every)
    sentence = Sentence(question)
    dates = [column for column in columns if column.kind == "date"]
    found = [*times.period_filters(sentence, periods, dates)]
    # A name such as "2023" or "March" may well be a column, or a value.
    claimed = {at for m in find_mentions(sentence, columns) for at in _not_times(m, sentence)}
    sentence.taken |= claimed
    named_times = times.find_times(sentence) if dates else []
    sentence.taken -= claimed
    mentions = _without_rows(sentence, find_mentions(sentence, columns), columns)
    found += conditions.value_filters(sentence, mentions)
    found += conditions.flag_filters(sentence, mentions)
    if dates:
        named = [m for m in mentions if m.column.kind == "date"]
        named.sort(key=lambda mention: not mention.is_whole)
        days = named[0].column if named else dates[0]
        hours = next((column for column in (days, *dates) if column.has_times), None)
        timed = [*times.time_filters(sentence, named_times, days, bool(COMPARES.search(question)))]
        timed += times.weekday_and_hour_filters(sentence, days, hours)
        is_open = not named and any(column.date_range != days.date_range for column in dates)
        found += (replace(c, is_guess=True, is_outside=False) if is_open else c for c in timed)
    is_of_groups = bool(YES_OR_NO.search(question) or _OF_GROUPS.search(question))
    compared = [*figures.number_filters(sentence, mentions, columns, is_of_groups)]
    found += (one for one in compared if isinstance(one, Condition))
    free = [m for m in mentions if not m.values and sentence.is_free(m.span)]
    fixed = [c.column for c in found if c.subject == "" and not conditions.pair_in(found)]
    free = [m for m in free if m.column not in fixed or sentence.before(m.span.start, "which|what")]
    # "The return rate" is a share of rows, though some column's name holds "rate".
    ends = {condition.span.stop for condition in found if condition.column.yes_no}
    free = [m for m in free if m.span.start not in ends or sentence.phrase(m.span) != "rate"]
    thresholds = [one for one in compared if isinstance(one, Threshold)]
    found.sort(key=lambda condition: condition.span.start)
    return Links(sentence, columns, free, found, thresholds, keys)


def row_words(columns: Sequence[Column]) -> set[str]:
    """Return the stems of what a row is called, in the table's name and in that of its key."""
    keys = (column for column in columns if column.is_row_key)
    names = (word for column in columns[:1] for word in Sentence(column.table.name).words)
    return {word.stem for word in (*names, *(word for key in keys for word in key.main_words))}


def _without_rows(
    sentence: Sentence, mentions: Sequence[Mention], columns: Sequence[Column]
) -> list[Mention]:
    """Drop the mentions that mean rows: "how many bills" does not name the column "Bill total"."""
    rows = row_words(columns)
    starts = {mention.span.start for mention in mentions if not mention.values}

    def is_meant(mention: Mention) -> bool:
        span, column = mention.span, mention.column
        if mention.values or mention.is_whole or column.kind == "label" or len(span) > 1:
            return True
        if mention.score <= SYNONYM and span.stop in starts:
            return sentence.words[span.start].text in SCALES  # which "payment types" is not
        is_amount = column.kind == "number" and not sentence.before(span.start, "recent|most")
        if is_amount and sentence.before(span.start, _MEASURING):
            return True
        return sentence.words[span.start].stem not in rows - {stem("sales")}

    return [*filter(is_meant, mentions)]


def _not_times(mention: Mention, sentence: Sentence) -> Sequence[int]:
    """Return the positions of a mention that must not be read as a time.

    A month's name as a value yields to a date. A column of years owns the year that follows it.
    """
    span = mention.span
    if not mention.values and mention.column.kind == "number":
        length = sentence.after(span.stop, r"(?:\w+ )?\d{4}")
        if length and mention.column.may_hold(float(sentence.words[span.stop + length - 1].text)):
            is_of_years = "year" in mention.column.name.casefold()
            return range(span.start, span.stop + length) if is_of_years else ()
    is_a_word = mention.values and sentence.phrase(span).isalpha()
    return span if mention.is_whole and not is_a_word else ()


def _tables_for(question: str, every: Sequence[Column]) -> tuple[list[Column], list[Column]]:
    """Return the columns of the question's main table and of those to join, and the joins' keys."""
    tables = [*{column.table.name: column.table for column in every}.values()]
    own = {t.name: [column for column in every if column.table is t] for t in tables}
    if len(tables) < 2:
        return [*every], []
    sentence = Sentence(question)
    stems = {word.stem for word in sentence.words}
    fits, spans = Counter[str](), dict[str, set[int]]()
    for name, columns in own.items():
        mentions = find_mentions(sentence, columns)
        fits[name] = round(100 * sum(mention.score for mention in mentions))
        fits[name] += 40 * len(stems & {word.stem for word in Sentence(name).words})
        spans[name] = {at for m in mentions if m.is_whole or m.score > 0.8 for at in m.span}
    main, _ = fits.most_common(1)[0]
    titles = {spelling(Sentence(name).words): name for name in own}
    if titled := [titles[word.stem] for word in sentence.words if word.stem in titles]:
        main = titled[0] if fits[titled[0]] or _join_key(own[titled[0]], own[main]) else main
    for other in own:  # A table of events comes before the lists that it refers to.
        is_events = _join_key(own[other], own[main]) and not _join_key(own[main], own[other])
        wanted = {m.span.start for m in find_mentions(sentence, own[other]) if not m.column.is_key}
        if is_events and (wanted - spans[main] or other in titled):
            main = other
    columns, keys = [*own[main]], []
    for other in (name for name in own if name != main and spans[name] - spans[main]):
        if key := _join_key(own[main], own[other]):
            keys.append(key)
            names = {column.name for column in columns}
            columns += [column for column in own[other] if column.name not in names]
    return columns, keys


def _join_key(rows: Sequence[Column], listed: Sequence[Column]) -> Column | None:
    """Return a column that both tables have, and that has each value once in `listed`."""
    shared = {(column.name, column.kind) for column in rows}
    return next((c for c in listed if (c.name, c.kind) in shared and c.is_unique), None)
