"""Works out a figure whose operands the sentence does not quote, as in "the top two are 39 apart".

An output gives many sums and differences, and some of them fit any short number. So a result counts
only if the figure is precise enough that it would hardly have fitted by chance.
"""

import itertools
import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.arithmetic import TIMES, Operand, Result
from codeact.review.grounding.sentences.facts import Fact, Measure
from codeact.review.grounding.sentences.names import TIME
from codeact.review.grounding.sentences.quantities import units_in
from codeact.review.grounding.sentences.sentence import Amount, Sentence
from codeact.review.grounding.sentences.series import grouped, total
from codeact.review.grounding.sentences.units import scale_in
from codeact.review.grounding.sentences.words import DOWN, RATES, UP, any_of, concepts

MAX_CHANCE = 0.3
MAX_FACTS = 150
MAX_LINE = 24
"""Of a longer run of rows, only the whole and its ends are worked with."""
_REST = any_of(r"remain\w+ rest other non not un\w+ed \w+n['’]t")
_AVERAGE = any_of("average\\w* mean per an? typical\\w*")
_DIFFERENCE = any_of(
    r"um by than gap differ\w+ ahead behind lead\w* los\w+ shed change\w* swing margin add(?:s|ed)"
    r" separat\w+ apart more less fewer (?<=\d\s)(?:\w+\s)?\w{3,}er"
    r" clear extra additional short\w* above below over under"
    r" within spread range span\w* premium sav\w+ cut improv\w+ lift uplift exceed\w* up down"
)
_PHRASE_END = re.compile(r"[,;] |\b(?:but|while|whereas|despite)\b")
_HEDGES = concepts("about around roughly nearly almost just only some")
_STATISTIC = re.compile(r"(?i)\b(?:[prtzf]|p-value|correlation)(?: ?[=≈]| of) ?[-−]?$")
"""A test's result does not follow from other figures by a sum."""
_RESULT_BEFORE = re.compile(r"(?i)\b(?:together|combined|(?:gap|difference) of)\b[^,;\d]*$")
_RESULT_AFTER = re.compile(
    r"(?i)(?: \w+){0,2} (?:more|less|fewer|\w+er than|apart|ahead|behind|combined|together)\b"
    r"| ?(?:times|x|×)(?!\w)| (?:percentage )?points"
)
_PER_SOME = re.compile(
    r"(?i)\b(?:per|every|each|an?|another)(?: extra| additional)?"
    r" \W?(10|100|1,?000)\b(?![,.]\d| ?%)"
)
Rows = list[Fact]
"""The facts that are added up to one operand."""


def derived(sentence: Sentence, amount: Amount) -> list[Operand]:
    """Return the facts that give a figure, or nothing."""
    measures = sentence.measures
    # A bare number does not say how it came about, and would stay the same on a replay.
    is_bare = not re.search(r"[^\W\d]", amount.before + amount.after)
    if (
        is_bare
        or _STATISTIC.search(amount.before)
        or sum(len(measure.facts) for measure in measures) > MAX_FACTS
    ):
        return []
    # A figure that an output holds is a quotation, unless it is short and is told as a result.
    is_loose = amount.digits < 3 and all(abs(f.value) != abs(amount.value) for f in amount.facts)
    is_loose = is_loose and bool(amount.figure.hedge)
    if amount.matches and not is_loose and (amount.digits > 3 or not _is_told_as_a_result(amount)):
        return []
    results = [*_across_columns(sentence, amount)]
    for measure in measures:
        scales = f"{measure.description} {sentence.vocabulary.titles}"
        size = scale_in(scales) if amount.figure.scale > 1 else 1
        results += ((r * size, used) for r, used in _down_a_column(sentence, amount, measure))
    return (
        _fitting(sentence, amount, [r for r in results if _is_named(sentence, r[1])])
        or _fitting(sentence, amount, results)
        or next((used for r, used in _of_one_fact(sentence, amount) if _fits(amount, r)), [])
    )


def _is_named(sentence: Sentence, operands: list[Operand]) -> bool:
    """Whether the sentence names or quotes the row of each operand, which leaves few results."""
    facts = [operand.fact for operand in operands if operand.fact]
    quoted = [fact for amount in sentence.amounts for fact in amount.facts]
    named = {(mention.dimension, mention.key) for mention in sentence.mentions}
    is_beside = len(facts) == 2 and any(fact in quoted for fact in facts)
    return is_beside or all(fact.keys and {*fact.keys.items()} <= named for fact in facts)


def _fitting(sentence: Sentence, amount: Amount, results: list[Result]) -> list[Operand]:
    """Return the operands of a result that fits a figure, if that would hardly be by chance."""
    for low, high, scale in amount.ranges():
        if scale != amount.figure.scale or not low:
            continue
        if re.search(r"within \W?$", amount.before):
            return next((used for r, used in results if high / 3 < abs(r) <= high), [])
        near = {round(abs(r), 9) for r, _ in results if high / 2 < abs(r) < high * 1.5}
        fitting = (used for r, used in results if low <= abs(r) <= high)
        is_sure = len(near) * (high - low) / high <= MAX_CHANCE or (
            sentence.mentions and len(near) <= 2
        )
        if is_sure and (operands := next(fitting, None)):
            return operands
    return []


def _is_told_as_a_result(amount: Amount) -> bool:
    return bool(_RESULT_BEFORE.search(amount.before) or _RESULT_AFTER.match(amount.after))


def _is_of_a_difference(sentence: Sentence, amount: Amount) -> bool:
    phrase = _PHRASE_END.split(amount.before)[-1] + "0" + _PHRASE_END.split(amount.after)[0]
    is_worded = any(way.search(phrase) for way in (UP, DOWN, _DIFFERENCE))
    # In "rose to 371, or 39", the words stand before the phrase.
    if not concepts(phrase) - _HEDGES:
        is_worded = any(way.search(sentence.text) for way in (UP, DOWN, _DIFFERENCE))
    is_of_points = amount.is_points and not any("point" in m.words for m in sentence.measures)
    return is_worded or is_of_points or bool(amount.sign or TIMES.match(amount.after))


def is_a_base(amount: Amount) -> bool:
    """Whether a figure only says what a rate is counted by, as in "per 1,000 visitors"."""
    found = _PER_SOME.finditer(amount.before + amount.figure.text)
    return any(one.start(1) == amount.start for one in found)


def _fits(amount: Amount, result: float) -> bool:
    ranges = (one for one in amount.ranges() if one[2] == amount.figure.scale)
    return any(low <= abs(result) <= high for low, high, _ in ranges)


def _of_one_fact(sentence: Sentence, amount: Amount) -> Iterator[Result]:
    """Yield the rest of a share, the square of a correlation, and a rate on another base."""
    base = _PER_SOME.search(sentence.text)
    is_rest = _REST.search(sentence.text) or (amount.digits > 2 and sentence.mentions)
    for measure in sentence.measures:
        for fact in measure.facts:
            used, share = [Operand.of(fact)], _as_share(fact)
            if not _is_allowed(sentence, fact) and len(measure.facts) > 3:
                continue
            if base:
                yield fact.value * float(base[1].replace(",", "")), used
            if amount.is_percent and measure.is_correlation and "varia" in sentence.text:
                yield fact.value**2, used
            if amount.is_percent and share is not None and is_rest:
                yield 1 - share, used


def _as_share(fact: Fact) -> float | None:
    sizes = [one.value for one in fact.measure.facts]
    if fact.text.endswith("%") or re.search(r"(?i)%|pct|perc|rate|share", fact.measure.name):
        return fact.value / (100 if fact.text.endswith("%") or max(sizes) > 1 else 1)
    return fact.value if all(0 <= size <= 1 for size in sizes) else None


def _is_allowed(sentence: Sentence, fact: Fact, besides: tuple[str, ...] = ()) -> bool:
    """Whether a fact is of the rows that the sentence names, in each dimension that it names."""
    for dimension, key in fact.keys.items():
        is_named = any((m.dimension, m.key) == (dimension, key) for m in sentence.mentions)
        if dimension not in besides and sentence.named(dimension) and not is_named:
            return False
    return True


def _lines(sentence: Sentence, measure: Measure) -> Iterator[tuple[tuple[str, ...], list[Rows]]]:
    """Yield each run of rows along one dimension: for each other row, and for all together."""
    axes = [(d,) for d in measure.dimensions if d not in TIME]
    periods = tuple(part for part in TIME if part in measure.dimensions)
    for along in [*axes, periods, *([("year",)] if periods[1:] else [])]:
        facts = [fact for fact in measure.facts if _is_allowed(sentence, fact, along)]
        others = [d for d in measure.dimensions if d not in along]
        parts = [*grouped(facts, others).values()]
        for some in [facts, *(parts if len(parts) > 1 else [])]:
            if len(line := [*grouped(some, along).values()]) > 1:
                yield along, line


def _down_a_column(sentence: Sentence, amount: Amount, measure: Measure) -> Iterator[Result]:
    for along, line in _lines(sentence, measure):
        is_picking = any(sentence.named(dimension) for dimension in along)
        named = [rows for rows in line if is_picking and _is_allowed(sentence, rows[0])]
        by_size = sorted(line, key=total)
        pairs = [(line[0], line[-1]), (by_size[0], by_size[-1]), (by_size[-2], by_size[-1])]
        runs = [line, named, [rows for rows in line if rows not in named]]
        runs += ([rows for rows in line if total(rows) * sign > 0] for sign in (1, -1))
        if len(line) <= MAX_LINE:
            pairs += itertools.pairwise(line)
            pairs += ((rows, other) for rows in named for other in line if other is not rows)
            runs += (by_size[-count:] for count in range(1, min(len(line), 6)))
            runs += (by_size[:count] for count in (1, 2, 3))
            if along[0] in (*TIME, "weekday"):
                runs += _spans(line, named)
        if len(named) > 1:
            steps = [pair for pair in itertools.pairwise(line) if pair[1] in named]
            pairs = [*itertools.combinations(named[:4], 2), *(steps if along[0] in TIME else ())]
        for first, second in pairs if _is_of_a_difference(sentence, amount) else ():
            if not named or first in named or second in named:
                yield from _compared(amount, first, second, along[0] in TIME)
        for run in filter(None, runs):
            if not named or run is line or run is runs[2] or all(rows in run for rows in named):
                yield from _summed(sentence, amount, run, line)


def _spans(line: list[Rows], named: list[Rows]) -> Iterator[list[Rows]]:
    """Yield the named span of time, the quarters and halves, the weekend and the working week."""
    if len(named) == 2:
        yield line[line.index(named[0]) : line.index(named[1]) + 1]
    if "weekday" in line[0][0].keys:
        yield [rows for rows in line if rows[0].keys.get("weekday") in (5, 6)]
        yield [rows for rows in line if rows[0].keys.get("weekday") not in (5, 6)]
    elif len(line) % 2 == 0:
        yield from (line[: len(line) // 2], line[len(line) // 2 :])
    if "month" in line[0][0].keys and len(line) % 3 == 0:
        yield from (line[at : at + 3] for at in range(0, len(line), 3))


def _compared(amount: Amount, first: Rows, second: Rows, is_dated: bool) -> Iterator[Result]:
    if is_dated and first[0].period > second[0].period:
        first, second = second, first
    a, b, used = total(first), total(second), [*map(Operand.of, first + second)]
    if TIMES.match(amount.after):
        if a and b:
            yield max(a / b, b / a), used
    elif amount.is_points:
        is_fraction = max(abs(a), abs(b)) <= 1
        yield (a - b) * (100 if is_fraction else 1) * amount.figure.scale, used
    elif not amount.is_percent:
        yield a - b, used
    elif a > 0 and b > 0 and not amount.after.startswith(" of"):
        yield b / a - 1, used
        if not is_dated:
            yield a / b - 1, used


def _summed(
    sentence: Sentence, amount: Amount, run: list[Rows], line: list[Rows]
) -> Iterator[Result]:
    facts, whole = [*itertools.chain(*run)], [*itertools.chain(*line)]
    used = [*map(Operand.of, facts)]
    if amount.is_points or TIMES.match(amount.after):
        return
    shares = [share for fact in facts if (share := _as_share(fact)) is not None]
    if not amount.is_percent:
        if len(facts) > 1:
            yield total(facts), used
        if len(run) > 1 and _AVERAGE.search(sentence.text):
            yield total(facts) / len(run), used
    elif shares:
        if len(shares) > 1:
            yield sum(shares) / (len(shares) if "averag" in sentence.text else 1), used
    elif len(facts) < len(whole) and whole[0].measure.is_complete and total(whole):
        yield total(facts) / total(whole), [*map(Operand.of, whole)]


def _across_columns(sentence: Sentence, amount: Amount) -> Iterator[Result]:
    """Yield the differences and quotients of two measures, for one row or for all of them."""
    levels = [measure for measure in sentence.measures if not measure.is_change]
    for one, other in itertools.permutations(levels[:8], 2):
        if one.dimensions != other.dimensions:
            continue
        is_alike = _kind(one) == _kind(other)
        sides = [[f for f in m.facts if _is_allowed(sentence, f)] for m in (one, other)]
        pairs = [(sides[0], sides[1])]
        pairs += (([a], [b]) for a, b in zip(*sides, strict=False) if len(sides[0]) <= MAX_LINE)
        for first, second in pairs:
            a, b, used = total(first), total(second), [*map(Operand.of, first + second)]
            if not (a and b) or amount.is_points:
                continue
            if amount.is_percent:
                yield from ((result, used) for result in (a / b, a / b - 1))
            else:
                if amount.digits > 3 or (is_alike and _is_of_a_difference(sentence, amount)):
                    yield from ((result, used) for result in (a - b, a + b))
                if _AVERAGE.search(sentence.text) or (is_alike and TIMES.match(amount.after)):
                    yield a / b, used


def _kind(measure: Measure) -> tuple[object, ...]:
    """Return what two measures must have in common for their difference to mean something."""
    return units_in(measure.description), bool(measure.topic & RATES)
