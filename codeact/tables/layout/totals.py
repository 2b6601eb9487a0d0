"""Decides which rows are totals, which every sum would count twice, and says so in notes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from codeact.core.table.notes import Choice, Note
from codeact.core.text import listed, quoted
from codeact.tables.grid import Array, Mask
from codeact.tables.layout import summaries
from codeact.tables.layout.breakdowns import find_breakdowns
from codeact.tables.layout.evidence import SURE, Evidence
from codeact.tables.layout.figures import Figures
from codeact.tables.layout.spans import Sum
from codeact.tables.layout.sums import find_sums

_KEEP = "If it is a record, pass --keep-totals."
_CHOICES = (
    Choice("It is a total", "keep_totals", "false"),
    Choice("It is a record", "keep_totals", "true"),
)
_LEAVE_OUT = "If it is a total, leave it out of sums."


@dataclass(frozen=True)
class Totals:
    is_total: Mask
    sums: list[Sum]
    breakdowns: Array
    """For each row, 0, or the number of the further breakdown of a total that it belongs to."""
    notes: list[Note]


def find_totals(figures: Figures) -> Totals:
    evidence = Evidence(figures)
    sums = find_sums(evidence)
    is_total = np.zeros(len(figures), bool)
    is_total[[one.row for one in sums.found]] = True
    odd = [one.row for one in sums.found if one.is_more or (one.is_odd and one.adding < 3)]
    alike = _alike(evidence, sums.found, is_total)
    # A row of zeros, or of rates of change, is not expected to add up.
    sizes = np.abs(evidence.cells).sum(axis=1)
    least = sizes[is_total].min(initial=np.inf)
    odd += [row for row in alike if sizes[row] * 10 > least]
    is_total[alike] = True
    found, breakdowns = find_breakdowns(figures, sums.found, is_total)
    is_total[summaries.balances(figures, is_total)] = True
    is_total[summaries.closing_statistics(figures, is_total)] = True
    is_total[summaries.closing_block(figures, is_total)] = True

    notes = [_report(figures, is_total, found, odd)] if is_total.any() else []
    stays = [one for one in sums.possible if not is_total[one.row]]
    return Totals(is_total, found, breakdowns, notes + _doubts(evidence, is_total, found, stays))


def _alike(evidence: Evidence, sums: list[Sum], is_total: Mask) -> list[int]:
    """Return the rows that do not add up, but share their label with totals that do. With some of
    them left in, no filter would be right."""
    codes, counts = evidence.codes, Counter[tuple[int, int]]()
    for one in sums:
        own, other = codes[one.row], codes[one.parts[0]]
        differing = np.flatnonzero((own != other) & (own != 0)).tolist()
        counts.update((at, int(own[at])) for at in differing)
    rows: set[int] = set()
    for (at, code), count in counts.items():
        if count > 1:
            same = (codes[:, at] == code) & evidence.figures.has_numbers
            if is_total[same].mean() > 0.6:
                rows.update(np.flatnonzero(same & ~is_total & (evidence.figures.sizes == 1)))
    return sorted(rows)


def _report(figures: Figures, is_total: Mask, sums: list[Sum], odd: list[int]) -> Note:
    rows = np.flatnonzero(is_total).tolist()
    labels = [quoted(label) for label in dict.fromkeys(map(figures.label, rows[:100])) if label]
    named = f" ({listed(labels, 3)})" if labels else ""
    text = f"Totals are set aside{named}: {figures.place(rows)}."
    if odd:
        return Note(f"{text} Some of their numbers do not add up: {figures.place(odd)}.", True)
    if len(sums) == 1 and sums[0].look <= 0 and sums[0].margin < SURE / 2 / sums[0].adding:
        return Note(
            f"{text} Only its small numbers show it to be a total.",
            True,
            advice=_KEEP,
            choices=_CHOICES,
        )
    return Note(text, sets_rows_aside=True)


def _doubts(evidence: Evidence, is_total: Mask, sums: list[Sum], possible: list[Sum]) -> list[Note]:
    """Warn of the rows that stay, though their label, their numbers or their place suggest a
    total."""
    figures = evidence.figures
    adding = [
        one.row
        for one in possible
        if one.count > 1 and one.margin > -3 and not one.is_more
        if (one.is_whole and one.count > 2) or (one.is_closed and one.look > 3)
    ]
    records = np.flatnonzero(figures.has_numbers & ~is_total & (figures.sizes == 1))
    is_part = np.zeros(len(figures), bool)
    for one in sums:  # A total of rows that are not shown is counted once, like any other part.
        is_part[one.parts] = True
    worded = np.flatnonzero((evidence.is_worded & ~is_part)[records])[:1000].tolist()
    stand_out = [int(records[at]) for at in worded if _stands_out(evidence, records, at)]
    # A product with that word in its name has large rows among many ordinary ones.
    every, large = (Counter(map(figures.label, rows)) for rows in (records[worded], stand_out))
    telling = {label for label, count in large.items() if count * 2 > every[label]}
    named = [row for row in stand_out if figures.label(row) in telling]
    # A row that is called a total and lacks a label is no product or firm of that name.
    is_odd = evidence.is_worded[records[1:]] & evidence.lacks_label(records[1:], records[:-1])
    named = sorted({*named, *records[1:][is_odd & ~is_part[records[:-1]]].tolist()})
    undated = summaries.undated_last_row(figures, is_total)
    reasons = (
        (adding, "adds up, but reads as a record"),
        (named, "is not the sum of other rows"),
        ([] if undated is None else [undated], "has no date, unlike the records"),
    )
    for rows, why in reasons:
        if rows:
            label = quoted(figures.label(rows[0])) if figures.label(rows[0]) else "A row"
            return [Note(f"{label} {why}, so it stays: {figures.place(rows)}. {_LEAVE_OUT}", True)]
    return []


def _stands_out(evidence: Evidence, records: Array, at: int) -> bool:
    """Whether a row that is called a total exceeds its neighbours, as a firm of that name need
    not, nor does an average."""
    row = records[at]
    for side in (records[max(0, at - 2) : at][::-1], records[at + 1 : at + 3]):
        if len(side) == 2:
            look = evidence.look(*(np.array([one]) for one in (row, *side)))[0]
            own, others = evidence.cells[row], evidence.cells[side]
            least = others.sum(axis=0) * (0.75 if look > 3 else 10)
            is_large = (own > others.max(axis=0)) & (own >= least)
            is_large |= (others < 0).any(axis=0) & (look > 3)
            if (is_large & (own != 0)).mean() >= 0.5:
                return True
    return False
