"""Checks what a sentence makes of a statistic: a test's verdict, and a correlation."""

import re
from collections.abc import Iterator

from codeact.review.grounding.sentences.clauses import Clause
from codeact.review.grounding.sentences.facts import Fact
from codeact.review.grounding.sentences.sentence import Amount, Ruling, Sentence
from codeact.review.grounding.sentences.words import CORRELATION, any_of, concepts

USUAL_LEVEL = 0.05
STRONG, WEAK = 0.4, 0.6
"""Nobody calls a correlation below the first strong, or one above the second weak."""
VERDICT = any_of(
    r"(?:in|non-?)?significant(?:ly)?(?!\s(?:digit|figure))"
    r" reject(?:s|ed)?(?=\s(?:the\s)?(?:null|hypothesis))"
    r" signifikant\w* significati[fv]\w* (?<=statistically\s)indistinguishable"
    r" reach(?:es|ed)?\s(?:statistical\s)?significance (?:strong|clear)\sevidence"
    r" (?<=no\s)evidence(?=\s(?:of|for)\s(?:a|an|any)\s)"
    r" (?:real|reliable|genuine)(?=\s(?:\w+\s){0,2}(?:difference|effect|gap|advantage)\b)"
    r" (?<=is\s)real(?=\W*$|,|\s\()"
    r" (?:(?<=be\s)|(?<=just\s))(?:(?:due|down)\sto\s)?(?:chance|noise|a\sfluke)"
    r" (?:due|down)\sto\s(?:random\s)?chance"
    r" (?:confirms|proves)(?!.*\bnot?\b)(?=.*\bp\b)"
)
_LINKED = r"(?=,?\s(?:\w+\s){0,2}(?:correl|relationship|related|associat|link))"
_OF_IT = r"(?:(?<=is\s)|(?<=and\s)|(?<=ly\s)|(?<=very\s))"
POSITIVE, NEGATIVE, STRONGLY, WEAKLY = (
    any_of(rf"(?:{word})(?:ly)?{_LINKED} {_OF_IT}(?:{word})")
    for word in ("positive", "negative|inverse", "strong", "weak|negligible")
)
MODERATELY = any_of(rf"moderate(?:ly)?{_LINKED}")
UNRELATED = any_of(r"no\s(?:\w+\s)?(?:correlation|relationship) uncorrelated unrelated")
_LINKS = concepts(
    "correlation relationship related unrelated uncorrelated association associated link"
)
_DENIAL = any_of(
    r"not no \w+n['’]t cannot neither nor never none without fail\w* short lack\w* miss\w+ unlikely"
    r" nowhere far\sfrom hardly little nicht kein\w* pas aucune? non ning\w+"
)
_UNSURE = any_of(
    r"if whether would could marginal\w* borderline nearly almost practical\w* correct\w+"
    r" rul\w+\sout too probability likelihood appear\w* seem\w* look\w* needed required"
)
_P = re.compile(r"(?i)\bp(?:[- ]?value)?(?: (?:of|is|was))? ?(?P<sign>[=≈<>≤≥:(]|below|above)? ?$")
_TESTING = re.compile(r"(?i)stats|test|\bp\b|p_?val|\bsmf?\.|boot|permut|shuffle")
_AS_A_LEVEL = re.compile(r" (?:\w+ )?(?:level|threshold|one|mark|cut-?off)")
_LEVEL = re.compile(
    r"(?i)(?:alpha|α) ?(?:=|of)? ?(0?\.\d+)|significant at (?:the )?(0?\.\d+|\d\d? ?%)"
    r"|\b(0?\.\d+|\d\d? ?%) (?:\w+ )?(?:level|threshold|confidence)"
)


def _level(*texts: str) -> float:
    """Return the level of significance that the first of these texts to state one states."""
    found = next(filter(None, map(_LEVEL.search, texts)), None)
    if not found:
        return USUAL_LEVEL
    written = next(filter(None, found.groups()))
    level = float(written.rstrip("% ")) / (100 if "%" in written else 1)
    return min(level, 1 - level)


def _best_fitting(clause: Clause, facts: list[Fact]) -> list[Fact]:
    """Return those of some facts of which a clause names the most."""

    def fit(fact: Fact) -> int:
        keys = (any(m.key == key for m in clause.named(d)) for d, key in fact.keys.items())
        return sum(keys) + len(clause.words & fact.measure.topic - {"p", CORRELATION})

    best = max(map(fit, facts), default=0)
    return [fact for fact in facts if fit(fact) == best]


def _p_values(sentence: Sentence) -> list[Fact]:
    named = (measure for measure in sentence.measures if "p" in measure.words)
    return [fact for measure in named for fact in measure.facts if 0 <= fact.value <= 1]


def verdicts(clause: Clause) -> Iterator[Ruling]:
    sentence, cue = clause.sentence, clause.cue
    if cue.re is not VERDICT or _UNSURE.search(
        re.sub(r"could (?:easily|well) be", "", clause.plain)
    ):
        return
    denial = _DENIAL.search(sentence.text, clause.start, cue.start())
    is_denied = bool(denial) != bool(re.search(r"(?i)^(?:in|non)|chance|noise|fluke", cue[0]))
    level = _level(clause.text, sentence.text, sentence.vocabulary.notes[-300:])
    is_alone = len(VERDICT.findall(sentence.text)) == 1 and not _DENIAL.search(
        sentence.text, clause.end
    )
    stated = [
        amount
        for amount in (sentence.amounts if is_alone else clause.amounts)
        if (said := _P.search(amount.before)) and said["sign"] in (None, "=", "≈", ":", "(")
    ]
    if len({amount.value < level for amount in stated}) == 1 and stated[0].value != level:
        shown = f"p = {stated[0].figure.text}, against a level of {level:g}"
        yield Ruling((stated[0].value < level) != is_denied, *cue.span(), shown)
    elif not stated:
        facts = _best_fitting(clause, _p_values(sentence))
        yield from clause.rule(((fact.value < level) != is_denied, [fact]) for fact in facts)


def levels(sentence: Sentence) -> list[Amount]:
    """Return the figures that only name a level of significance, as in "p < 0.0001"."""
    if not _p_values(sentence) or not re.search(r"(?i)\bp\b|signific|threshold", sentence.text):
        return []
    return [
        amount
        for amount in sentence.amounts
        if re.fullmatch(r"0?[.,]0+[15]|(?:1|5|10) ?%", amount.figure.text)
        and (re.search("[<>] ?$", amount.before) or _AS_A_LEVEL.match(amount.after))
    ]


def bounds_on_p(sentence: Sentence) -> Iterator[Ruling]:
    """Rule on "p < 0.05" and "p > 0.05"."""
    facts = _p_values(sentence)
    is_tested = any(_TESTING.search(output.code + output.text) for output in sentence.outputs)
    for amount in sentence.amounts if sentence.outputs and not is_tested else ():
        if _P.search(amount.before) and amount.value < 1 and VERDICT.search(sentence.text):
            yield Ruling(False, amount.start, amount.end, "no test")
    for amount in sentence.amounts if facts and not _DENIAL.search(sentence.text) else ():
        if (said := _P.search(amount.before)) and said["sign"] in ("<", ">", "below", "above"):
            is_below = said["sign"] in ("<", "below")
            if all((fact.value > amount.value) == is_below for fact in facts):
                yield Ruling(False, amount.start, amount.end, str(facts[0]))


def correlations(clause: Clause) -> Iterator[Ruling]:
    tests = {
        POSITIVE: lambda r: r > 0,
        NEGATIVE: lambda r: r < 0,
        STRONGLY: lambda r: abs(r) > STRONG,
        WEAKLY: lambda r: abs(r) < WEAK,
        MODERATELY: lambda r: 0.15 < abs(r) < 0.85,
        UNRELATED: lambda r: abs(r) < STRONG,
    }
    test = tests.get(clause.cue.re)
    is_unsure = clause.is_unsure and clause.cue.re is not UNRELATED
    if not test or is_unsure or not clause.sentence.words & _LINKS:
        return
    every = [
        fact
        for measure in clause.sentence.measures
        if measure.is_correlation
        for fact in measure.facts
        if abs(fact.value) < 1
    ]
    quoted = [fact for amount in clause.amounts for fact in amount.facts if fact in every]
    facts = quoted or _best_fitting(clause, every)
    yield from clause.rule((test(fact.value), [fact]) for fact in facts)
