"""Finds the constants in a computation that are invented, or that may not fit newer data."""

import re

from codeact.core.text import listed, quoted
from codeact.review.grounding.figures import Figure, find_figures
from codeact.review.grounding.ledger import FACTORS, Entry, Ledger, as_figure
from codeact.review.grounding.lineage import MAX_CHOICE, Lineage
from codeact.review.grounding.matching import Text

MIN_AMOUNT = 100
_ASKS_FOR_CHANCE = re.compile(r"(?i)random|simulat|sampl|shuffl|split|bootstrap|permut|monte")


def find_invention(ledger: Ledger, lineage: Lineage, said: list[Text]) -> str | None:
    """Return the objection to a computation with made-up numbers, if there is one.

    `4210.5 / total` is no more computed than 4210.5, unless one of the `said` texts states it.
    """
    large = (as_figure(n) for n in sorted(lineage.amounts - FACTORS) if n > MIN_AMOUNT)
    invented = [
        figure.text
        for figure in filter(None, large)
        if not (figure.is_year or any(text.holds(figure, True) for text in (*said, ledger.asked)))
        and not ledger.holding(figure, True, None)
    ]
    if invented:
        return (
            f"The code computes with {listed(invented)}, which no output holds, "
            "and which the answer does not state as an assumption."
        )
    if column := _random_column(ledger, lineage):
        return f"The column {quoted(column)} is made up of random numbers."
    return None


def _random_column(ledger: Ledger, lineage: Lineage) -> str | None:
    """Return a random column that the result uses, unless the user asked for randomness."""
    if _ASKS_FOR_CHANCE.search(ledger.asked.text):
        return None
    code = ledger.code_at(lineage.places)
    for entry in ledger.entries:
        for line, name in entry.trace.random_columns.items():
            others = (text for place, text in code.items() if place != (entry.position, line))
            if (entry.position, line) in code and any(Text(text).names(name) for text in others):
                return name
    return None


def copied_constants(
    ledger: Ledger, lineage: Lineage, entry: Entry, profile: Text
) -> tuple[bool, list[str]]:
    """Return whether a computation surely uses a copied result, and its fragile constants.

    Those are dates, copied labels, and numbers that are too short to tell a copy from chance.
    """
    is_copied, fixed = False, []
    for constant in sorted(lineage.used, key=str):
        if isinstance(constant, str):
            if _may_go_stale(ledger, constant, entry):
                fixed.append(constant)
            continue
        figure = as_figure(constant)
        if not figure or constant in FACTORS or ledger.asked.holds(figure, True):
            continue
        found = ledger.holding(figure, True, entry)
        is_shown = bool(found and found.text.has(constant))
        if is_shown and constant in lineage.amounts and constant > MAX_CHOICE:
            is_copied = True
        elif len(re.sub(r"\D", "", figure.text).strip("0")) >= 3 and not figure.is_year:
            is_copied = is_copied or bool(found) or profile.holds(figure, True)
        elif found and is_shown and (constant > MAX_CHOICE or len(found.text.text) < 40):
            fixed.append(figure.text)
    return is_copied, fixed


def _may_go_stale(ledger: Ledger, text: str, entry: Entry) -> bool:
    figures = find_figures(text)
    if not text.strip() or any(map(ledger.asked.holds, figures)) or ledger.asked.names(text):
        return False
    if any(figure.kind == "date" for figure in figures):
        return True
    is_shown = ledger.holding(Figure("label", text, 0), True, entry)
    return bool(is_shown and ledger.labels.holding([text]))
