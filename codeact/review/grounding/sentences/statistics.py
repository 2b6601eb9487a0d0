"""Checks what a sentence makes of a statistic: a test's verdict, and a correlation's sign."""

import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import Clause
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.sentence import Ruling, Sentence
from codeact.review.grounding.sentences.words import any_of, concepts

USUAL_LEVEL = 0.05
VERDICT = any_of(
    r"(?:in|non-?)?significant(?:ly)?(?!\s(?:digit|figure)) reject(?:s|ed)?(?=\s(?:the\s)?null)"
    r" (?<=reach\s)(?:statistical\s)?significance (?<=reaches\s)(?:statistical\s)?significance"
)
CORRELATED = any_of(
    r"(?:positive|negative|inverse)(?:ly)?(?=\s(?:\w+\s)?(?:correl|relat|associat))"
    r" (?<=is\s)(?:positive|negative) strong(?:ly)?(?=\s(?:\w+\s)?(?:correl|relat|associat))"
)
_DENIAL = any_of(
    r"not no \w+n['’]t cannot neither nor never none without fail\w* short lack\w* miss\w+"
)
_UNSURE = any_of(
    r"if whether would could marginal\w* borderline nearly almost practical\w* correct\w+"
)
_P = re.compile(r"(?i)\bp(?:[- ]?value)?(?: (?:of|is|was))? ?(?P<sign>[=≈<>≤≥:]|below|above)? ?$")
_LEVEL = re.compile(
    r"(?i)(?:alpha|α) ?(?:=|of)? ?(0?\.\d+)|\b(0?\.\d+|\d\d? ?%) (?:\w+ )?(?:level|threshold|confidence)"
    r"|significant at (?:the )?(0?\.\d+|\d\d? ?%)"
)


def _level(text: str) -> float:
    if not (found := _LEVEL.search(text)):
        return USUAL_LEVEL
    written = next(filter(None, found.groups()))
    level = float(written.rstrip("% ")) / (100 if "%" in written else 1)
    return min(level, 1 - level)


def _facts_named(sentence: Sentence, word: str, clause: Clause) -> list[Fact]:
    """Return the p-values, or the correlations, that fit a clause best."""
    scored = [
        (
            sum(any(m.key == key for m in clause.named(d)) for d, key in fact.keys.items())
            + len(clause.words & measure.topic - {word}),
            fact,
        )
        for output in sentence.outputs
        for measure in output.measures
        if word in measure.topic and (word == "p" or "p" not in measure.words)
        for fact in measure.facts
        if abs(fact.value) <= 1
    ]
    best = max((score for score, _ in scored), default=0)
    return [fact for score, fact in scored if score == best]


def verdicts(clause: Clause) -> Iterator[Ruling]:
    sentence, cue = clause.sentence, clause.cue
    if not VERDICT.fullmatch(cue[0]) or _UNSURE.search(clause.plain):
        return
    is_denied = _DENIAL.search(sentence.text, clause.start, cue.start()) or re.match(
        "(?i)in|non", cue[0]
    )
    level = _level(
        clause.text
        if _LEVEL.search(clause.text)
        else f"{sentence.text} {sentence.vocabulary.notes[-300:]}"
    )
    is_alone = len(VERDICT.findall(sentence.text)) == 1
    stated = [
        amount
        for amount in clause.amounts or (sentence.amounts if is_alone else [])
        if (said := _P.search(amount.before)) and said["sign"] in (None, "=", "≈", ":")
    ]
    if len({(amount.value < level) for amount in stated}) == 1 and stated[0].value != level:
        shown = f"p = {stated[0].figure.text}, against a level of {level:g}"
        yield Ruling((stated[0].value < level) != bool(is_denied), *cue.span(), shown)
    elif not stated:
        facts = _facts_named(sentence, "p", clause)
        yield from clause.rule(((f.value < level) != bool(is_denied), [f]) for f in facts)


def bounds_on_p(sentence: Sentence) -> Iterator[Ruling]:
    """Rule on "p < 0.05"."""
    facts = [f for o in sentence.outputs for m in o.measures if "p" in m.words for f in m.facts]
    for amount in sentence.amounts if facts and not _DENIAL.search(sentence.text) else ():
        said = _P.search(amount.before)
        if (
            said
            and said["sign"] in ("<", "≤", "below")
            and all(f.value > amount.value for f in facts)
        ):
            yield Ruling(False, amount.start, amount.end, str(facts[0]))


def correlations(clause: Clause) -> Iterator[Ruling]:
    word = clause.cue[0].lower()
    if not re.match("positive|negative|inverse|strong(ly)?$", word) or clause.is_unsure:
        return
    (name,) = concepts("correlation")
    if not clause.words & concepts("correlation relationship related association associated"):
        return
    quoted = [
        f
        for a in clause.amounts
        for f in a.facts
        if abs(f.value) < 1 and "p" not in f.measure.words
    ]
    facts = quoted or [f for f in _facts_named(clause.sentence, name, clause) if f.value != 1]
    if not facts:
        facts = _unnamed_correlations(clause)
    if word.startswith("strong"):
        yield from (r for r in clause.rule((abs(f.value) > 0.3, [f]) for f in facts) if not r.holds)
    else:
        yield from clause.rule(((f.value > 0) == word.startswith("pos"), [f]) for f in facts)


def _unnamed_correlations(clause: Clause) -> list[Fact]:
    """Return the numbers of a cell that correlates, whose names the clause has in full."""
    return [
        fact
        for output in clause.sentence.outputs
        if re.search(r"corr|pearsonr|spearmanr", output.code)
        for measure in output.measures
        if measure.words - {"statistic"} <= clause.words and "p" not in measure.words
        for fact in measure.facts
        if abs(fact.value) < 1
    ]
