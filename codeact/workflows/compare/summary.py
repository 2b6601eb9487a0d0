"""Works out a comparison's figures, as the object that `--json` prints and every report reads.

The unit of the statistics is the question: its repeats are not independent, and count as one.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple
from statistics import fmean
from typing import Any

from codeact.core.values import to_json
from codeact.workflows.compare.plan import TrialPlan
from codeact.workflows.compare.trials import CAUSES, Trial, Variant

FORMAT = "codeact-comparison"
VERSION = 1

JsonDict = dict[str, Any]
Prices = Mapping[str, tuple[float, float]]
"""The cost of a million tokens in and out, by model. The key "" is for all other models."""
Z = 1.959964
"""The normal quantile of a 95% interval."""


def summarise(
    plan: TrialPlan, variants: Sequence[Variant], trials: Sequence[Trial], prices: Prices
) -> JsonDict:
    settings, places = plan.settings, {q.id: at for at, q in enumerate(plan.questions)}
    own = {variant: [t for t in trials if t.variant == variant] for variant in variants}
    has_tools = any(name != "code" for name in plan.plan_formats)
    reach = {q.id: q.is_within(settings.tools) if has_tools else None for q in plan.questions}
    tags = sorted({tag for question in plan.questions for tag in question.tags})

    def part(some: Sequence[Trial], within: bool) -> list[Trial]:
        return [trial for trial in some if reach[trial.question.id] is within]

    def result(variant: Variant) -> JsonDict:
        some = own[variant]
        within, beyond = part(some, True), part(some, False)
        return {
            **asdict(variant),
            **_figures(some, prices),
            "within_tools": _figures(within, prices) if within else None,
            "beyond_tools": _figures(beyond, prices) if beyond else None,
            "by_tag": {
                tag: _figures([t for t in some if tag in t.question.tags], prices) for tag in tags
            },
        }

    differences = [
        {"first": asdict(first), "second": asdict(second), **whole}
        | {"within_tools": _difference(part(own[first], True), part(own[second], True))}
        for first, second in itertools.combinations(variants, 2)
        if sum(a != b for a, b in zip(astuple(first), astuple(second), strict=True)) == 1
        and (whole := _difference(own[first], own[second]))
    ]
    in_order = sorted(
        trials, key=lambda t: (places[t.question.id], variants.index(t.variant), t.repeat)
    )
    limits = ("tools", "max_steps", "max_tokens", "timeout", "memory", "private", "guide")
    return {
        "format": FORMAT,
        "version": VERSION,
        "questions": len(plan.questions),
        "repeats": plan.repeats,
        "settings": {name: getattr(settings, name) for name in limits},
        "results": [*map(result, variants)],
        "differences": differences,
        "trials": [_trial(trial, prices) for trial in in_order],
    }


def _shares(trials: Sequence[Trial]) -> dict[str, float]:
    """Return each scored question's share of right answers."""
    marks: dict[str, list[bool]] = {}
    for trial in trials:
        if trial.right is not None:
            marks.setdefault(trial.question.id, []).append(trial.right)
    return {question: fmean(some) for question, some in marks.items()}


def _figures(trials: Sequence[Trial], prices: Prices) -> JsonDict:
    shares, done = [*_shares(trials).values()], [trial for trial in trials if trial.is_done]
    costs = [_cost(trial, prices) for trial in done]

    def mean(values: Sequence[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return round(fmean(known), 8) if known else None

    return {
        "accuracy": mean(shares),
        "interval": interval(shares) if shares else None,
        "questions": len(shares),
        "right": sum(trial.right is True for trial in trials),
        "scored": sum(trial.right is not None for trial in trials),
        "wrong_unwarned": sum(trial.misleads for trial in trials),
        "from_other_version": sum(trial.is_from_other_version for trial in trials),
        "unavailable": len(trials) - len(done),
        "failures": {cause: sum(trial.cause == cause for trial in trials) for cause in CAUSES},
        **{
            name: mean([getattr(trial, name) for trial in done])
            for name in ("calls", "steps", "prompt_tokens", "completion_tokens")
        },
        "tokens_estimated": any(trial.is_estimated for trial in done),
        "cost": mean(costs),
        "seconds": mean([trial.end.seconds for trial in done]),
    }


def _difference(first: Sequence[Trial], second: Sequence[Trial]) -> JsonDict | None:
    ours, theirs = _shares(first), _shares(second)
    differences = [share - theirs[name] for name, share in ours.items() if name in theirs]
    if not differences:
        return None
    return {
        "difference": round(fmean(differences), 8),
        "interval": paired_interval(differences),
        "p": sign_test(differences),
        "questions": len(differences),
    }


def _trial(trial: Trial, prices: Prices) -> JsonDict:
    value = to_json(trial.end.value)
    return {
        "id": trial.question.id,
        **asdict(trial.variant),
        "repeat": trial.repeat,
        "right": trial.right,
        "cause": trial.cause,
        "warned": trial.is_warned,
        "status": trial.end.status,
        "question": trial.question.question,
        "expected": trial.question.answer,
        "answer": trial.end.text[:2000],
        "value": value if len(trial.end.text) <= 2000 else None,
        "calls": trial.calls,
        "steps": trial.steps,
        "prompt_tokens": trial.prompt_tokens,
        "completion_tokens": trial.completion_tokens,
        "cost": _cost(trial, prices),
        "seconds": trial.end.seconds,
        "run": trial.run,
    }


def _cost(trial: Trial, prices: Prices) -> float | None:
    if not (price := prices.get(trial.variant.model) or prices.get("")):
        return None
    return (trial.prompt_tokens * price[0] + trial.completion_tokens * price[1]) / 1e6


def interval(shares: Sequence[float]) -> tuple[float, float]:
    """Return Wilson's interval for the mean of the questions' shares of right answers."""
    count, mean = len(shares), sum(shares) / len(shares)
    middle = (mean + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * math.sqrt(mean * (1 - mean) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return round(max(0, middle - half), 4), round(min(1, middle + half), 4)


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """Return Agresti and Min's interval, which adds half a question to each of four outcomes."""
    count = len(differences) + 2
    mean = sum(differences) / count
    variance = (sum(difference**2 for difference in differences) + 1) / count - mean**2
    half = Z * math.sqrt(variance / count)
    return round(max(-1, mean - half), 4), round(min(1, mean + half), 4)


def sign_test(differences: Sequence[float]) -> float:
    """Return the exact, two-sided chance of so uneven a split between two equally good rivals."""
    ahead, behind = sum(d > 0 for d in differences), sum(d < 0 for d in differences)
    tail = sum(math.comb(ahead + behind, n) for n in range(min(ahead, behind) + 1))
    return min(1.0, 2 * tail / (1 << (ahead + behind)))
