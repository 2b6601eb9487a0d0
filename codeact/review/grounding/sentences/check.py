"""Applies every rule to a text. Answers, notes and reports all come through here."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from codeact.core.text import quoted
from codeact.review.grounding.figures import Figure, find_figures
from codeact.review.grounding.sentences import (
    bounds,
    columns,
    comparisons,
    directions,
    measures,
    owners,
    rankings,
    ranks,
    units,
)
from codeact.review.grounding.sentences import statistics as stats
from codeact.review.grounding.sentences.arithmetic import Operand, worked_out
from codeact.review.grounding.sentences.chance import is_by_chance, is_off_topic
from codeact.review.grounding.sentences.clauses import Clause
from codeact.review.grounding.sentences.derivations import derived, is_a_base
from codeact.review.grounding.sentences.facts import Fact, Output
from codeact.review.grounding.sentences.fractions import FRACTION, fractions
from codeact.review.grounding.sentences.names import Vocabulary
from codeact.review.grounding.sentences.sentence import (
    Amount,
    Match,
    Ruling,
    Sentence,
    Standing,
    sentence_ends,
)
from codeact.review.grounding.sentences.targets import advice_at, deadlines, is_target
from codeact.review.grounding.sentences.words import DOWN, UP

MAX_SENTENCE = 1000
"""A longer line is no prose. Its numbers are looked up, but it is not read."""
MAX_FIGURES = 48
ROW, SIGN, SCALE, UNIT = "another row", "another sign", "another scale", "another unit"
_CUES = [
    *(FRACTION, columns.OVER_PLAN, columns.UNDER_PLAN),
    *(bounds.RANGE, bounds.ABOVE, bounds.BELOW),
    *(rankings.HIGHEST, rankings.LOWEST, rankings.BEST, rankings.WORST),
    *(stats.VERDICT, stats.POSITIVE, stats.NEGATIVE, stats.STRONGLY, stats.WEAKLY, stats.UNRELATED),
    stats.MODERATELY,
    *(UP, DOWN, directions.IMPROVED, directions.WORSENED, directions.FLAT),
    *(comparisons.MORE, comparisons.LESS, comparisons.BETTER, comparisons.WORSE),
]
_RULES: tuple[Callable[[Clause], Iterator[Ruling]], ...] = (
    fractions,
    lambda clause: clause.rule(columns.between_measures(clause)),
    *(directions.directions, comparisons.comparisons, ranks.ranks),
    *(stats.verdicts, stats.correlations),
)
_ALSO_OF_LEVELS = ("added", "lost", "shed")
"""A team that "lost 9" may be quoting a column of losses, which holds no changes."""
_YES_OR_NO = re.compile(r"(?i)\W*(?:(yes|true)|no|false)\W*?(?:[.,:;!—–-]|$)")
_CLOSED = re.compile(r"(?i)\W*(?:is|are|was|were|do|does|did|has|have|had)\b(?!.*\b(?:or|any)\b)")


@dataclass(frozen=True)
class Fault:
    """Some words that the outputs contradict."""

    end: int
    problem: str


@dataclass
class Judgement:
    """What the rules found in a text. Each figure is known by where it starts."""

    faults: list[Fault] = field(default_factory=list)
    facts: dict[int, Fact] = field(default_factory=dict)
    """The one number in an output that a figure stands for."""
    worked: dict[int, list[Operand]] = field(default_factory=dict)
    """The figures that codeact worked out, or found to bound some rows."""
    free: set[int] = field(default_factory=set)
    """The figures that claim nothing: a target, its date, or a part of a row's name."""


def judge(
    text: str,
    figures: Sequence[tuple[Figure, Standing]],
    outputs: Sequence[Output],
    vocabulary: Vocabulary,
) -> Judgement:
    """Hold each sentence of a text against some outputs."""
    judgement = Judgement()
    ends = sorted({*sentence_ends(text), *(n.end() for n in re.finditer("\n", text)), len(text)})
    waiting = sorted(figures, key=lambda pair: -pair[0].start)
    for start, end in zip([0, *ends], ends, strict=False):
        own = []
        while waiting and waiting[-1][0].start < end:
            figure, standing = waiting.pop()
            own.append((replace(figure, start=figure.start - start), standing))
        said = text[start:end].rstrip()
        if said and len(said) <= MAX_SENTENCE and len(own) <= MAX_FIGURES:
            earlier = text[max(0, start - 300) : start]
            _judge(Sentence(said, own, outputs, vocabulary, earlier), start, judgement)
    return judgement


def judge_reply(
    text: str, question: str, outputs: Sequence[Output], vocabulary: Vocabulary
) -> list[Fault]:
    """Hold a typed yes or no against the outputs, by reading its question as a statement."""
    reply, question = _YES_OR_NO.match(text), question.strip()
    if (
        not reply
        or not _CLOSED.match(question)
        or "?" in question[:-1]
        or len(question) > MAX_SENTENCE
    ):
        return []
    figures: list[tuple[Figure, Standing]] = [(f, "given") for f in find_figures(question)]
    sentence = Sentence(question.rstrip("?"), figures, outputs, vocabulary)
    clauses = _clauses(sentence)
    rulings = [*_rulings(clauses), *(r for clause in clauses for r, _ in bounds.bounds(clause))]
    wrong = [ruling for ruling in rulings if not ruling.holds]
    is_settled = wrong or len(rulings) == len(clauses) == 1
    if not is_settled or bool(reply[1]) != bool(wrong):
        return []
    word = re.search(r"\w+", reply[0])
    assert word
    return [Fault(word.end(), _problem(word[0], (wrong or rulings)[0].shown))]


def _clauses(sentence: Sentence) -> list[Clause]:
    text = sentence.unnamed(0, len(sentence.text))
    found = (cue for pattern in _CUES for cue in pattern.finditer(sentence.text))
    cues: list[re.Match[str]] = []
    for cue in sorted(found, key=lambda cue: (cue.start(), -cue.end())):
        if text[cue.start()] != " " and not (cues and cue.start() < cues[-1].end()):
            cues.append(cue)
    return [Clause(sentence, cue, cues) for cue in cues]


def _rulings(clauses: Sequence[Clause]) -> Iterator[Ruling]:
    return (ruling for clause in clauses for rule in _RULES for ruling in rule(clause))


def _judge(sentence: Sentence, offset: int, judgement: Judgement) -> None:
    rulings: list[Ruling] = []
    for amount in sentence.amounts:
        if rescaled := [*units.rescaled(sentence, amount)]:
            amount.matches += rescaled
        elif amount.standing == "lacking":  # Whatever it matches was typed, and is no evidence.
            amount.matches = []
    future = deadlines(sentence)
    sentence.mentions = [
        m
        for m in sentence.mentions
        if m not in future
        or any(m.key in one.dimensions.get(m.dimension, ()) for one in sentence.measures)
    ]
    clauses = _clauses(sentence)
    targets = [amount for amount in sentence.amounts if is_target(sentence, amount)]
    targets += [*stats.levels(sentence), *filter(is_a_base, sentence.amounts)]
    judgement.free.update(
        offset + part.start for part in (*(t.figure for t in targets), *sentence.naming)
    )
    judgement.free.update(offset + m.start for m in future)
    settled = set(targets)
    for ruling, ends in (one for clause in clauses for one in bounds.bounds(clause)):
        if not settled.intersection(ends) or not (ruling.holds or ruling.facts):
            rulings.append(ruling)
            settled.update(ends if ruling.holds and not bounds.has_owners(sentence, ends) else ())
            for amount in ends:
                if ruling.holds and amount.standing == "lacking":
                    extremes = (pick(ruling.facts, key=lambda f: f.value) for pick in (min, max))
                    judgement.worked[offset + amount.start] = [
                        *map(Operand.of, dict.fromkeys(extremes))
                    ]
    settled.update(amount for amount in sentence.amounts if owners.is_a_label(sentence, amount))
    stated = [a for a in sentence.amounts if a not in settled and not a.figure.incidental]
    moves = (c for c in clauses if c.cue.re in (UP, DOWN) and c.cue[0] not in _ALSO_OF_LEVELS)
    changes = [*map(directions.size_of_change, moves)]
    misfits = {a: _misfits(sentence, a, a in changes) for a in stated}
    rulings += (
        r
        for amount in stated
        for r in units.of_a_label(sentence, amount)
        if not worked_out(sentence, amount, stated)
    )
    doubted = [
        a
        for a in stated
        if a.standing != "given" and all(misfits[a]) and (a.matches or a.standing == "lacking")
    ]
    supported = [a for a in stated if a not in doubted]
    supported += (a for a in sentence.amounts if a in settled and a.matches and a not in targets)
    for amount in doubted:
        # A figure with the very digits of a fact quotes it, however else it could be worked out.
        is_quoted = {*misfits[amount]} & ({SIGN, SCALE, UNIT} if amount.digits > 3 else {SIGN})
        operands = [] if is_quoted else _operands(sentence, amount, supported)
        if operands:
            judgement.worked[offset + amount.start] = operands
            supported.append(amount)
        elif amount.standing == "held":
            shown = f"{amount.facts[0]} ({misfits[amount][0]})"
            rulings.append(Ruling(False, amount.start, amount.end, shown))
    for amount in stated:
        amount.matches = [
            m for m, why in zip(amount.matches, misfits[amount], strict=True) if not why
        ]
        if amount.facts and amount.standing == "lacking":
            judgement.worked[offset + amount.start] = [Operand.of(amount.facts[-1])]
        elif len({fact.labels for fact in amount.facts}) == 1:
            judgement.facts[offset + amount.start] = amount.facts[-1]
    if not sentence.text.endswith("?"):
        claims = [
            clause
            for clause in clauses
            if not advice_at(sentence, clause.cue.start()) or "chance" in clause.cue[0]
        ]
        rulings += [*owners.orders(sentence), *stats.bounds_on_p(sentence), *_rulings(claims)]
    for ruling in rulings:
        if not ruling.holds:
            problem = _problem(sentence.text[ruling.start : ruling.end], ruling.shown)
            judgement.faults.append(Fault(offset + ruling.end, problem))


def _operands(sentence: Sentence, amount: Amount, supported: list[Amount]) -> list[Operand]:
    """Return what a figure that no output holds in its place can be worked out from."""
    if is_off_topic(sentence, amount):
        return []
    if operands := worked_out(sentence, amount, supported):
        return operands
    # Where a sentence quotes two figures of a kind, a short third one is to follow from them.
    kinds = Counter(m for other in supported for m in {fact.measure for fact in other.facts})
    has_operands = any(count > 1 for count in kinds.values())
    if amount.digits <= 3 and has_operands:
        return []
    return derived(sentence, amount)


def _misfits(sentence: Sentence, amount: Amount, is_change: bool) -> list[str]:
    """Return each match's misfit. A row of another table, named nowhere, excuses no wrong row."""
    found = [_misfit(sentence, amount, match, is_change) for match in amount.matches]
    if ROW not in found or sentence.amounts[1:]:
        return found
    named = {mention.dimension for mention in sentence.mentions}
    return [
        why or (ROW if fact.keys and not named & {*fact.keys} else "")
        for fact, why in zip(amount.facts, found, strict=True)
    ]


def _misfit(sentence: Sentence, amount: Amount, match: Match, is_change: bool) -> str:
    """Return why a figure cannot stand for a fact with its digits, or "" if it can."""
    fact = match.fact
    if owners.is_of_another_row(sentence, amount, fact):
        return ROW
    if owners.is_of_other_rows(sentence, amount, fact):
        return "other rows"
    if not match.is_converted and units.is_in_another_scale(sentence, amount, match):
        return SCALE
    if units.is_in_another_unit(amount, match):
        return UNIT
    if units.has_another_sign(sentence, amount, fact):
        return SIGN
    if measures.is_of_another_measure(sentence, amount, fact):
        return "another measure"
    if is_change and directions.is_a_level(fact.measure):
        return "not a change"
    if is_by_chance(sentence, amount, fact):
        return "something else"
    return ""


def _problem(said: str, shown: str) -> str:
    return f"{quoted(said)} does not fit the output, which has {shown[:400]}"
