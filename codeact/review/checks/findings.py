"""Puts into words what the sandbox noticed in a cell, and picks what bears on an answer."""

import re
from collections.abc import Collection, Iterable, Iterator

from codeact.core.cell import Finding
from codeact.core.text import closest, counted, listed, quoted, words
from codeact.review.checks.doubts import LEFT_OUT, NOTHING, REPEATED, Doubt, hollow
from codeact.review.checks.swaps import substitutions
from codeact.review.checks.totals import totals_taken_too
from codeact.review.grounding import Entry, Ledger, Text, find_figures
from codeact.review.grounding.lineage import CodeLine

# Code that looks for gaps expects to find none, or deals with them.
_ABOUT_GAPS = re.compile(r"\b(isna|isnull|notna|notnull|duplicated|fillna)\(")
# Each group's average or extreme is whole without the rows of no group, and they add up to nothing.
_WITHIN_GROUPS = re.compile(r"\.groupby\(.*\.(mean|median|std|min|max)\(\)")
_ADDS_UP = re.compile(r"\b(sum|size|count|agg|len|nunique|value_counts)\(")
_ASKS_IF_ANY = re.compile(r"\bany\(|\.empty\b| in ")
# These patterns find code that takes one end of something sorted.
_TAKES = {
    "tie": "",
    "tie_first": r"(?<!shape)\[0[],]|\[0?:1\]|\bhead\((n=)?1\)|\.first\(|\bnext\("
    r"|first_rows\(.*count=1\)",
    "tie_last": r"\[-1[],:]|\btail\((n=)?1\)|\.last\(|last_rows\(.*count=1\)",
}


def in_cell(ledger: Ledger, entry: Entry) -> list[Doubt]:
    """Return the doubts that the model is told together with a cell's output."""
    if entry.result.error:  # The other doubts will come up again in the corrected cell.
        return [_unknown(ledger, entry, f) for f in entry.result.findings if f.kind == "unknown"]
    own = [(entry.position, line) for line in range(entry.code.count("\n") + 2)]
    return _distinct(_doubts(ledger, own, entry.result.output))


def standing(
    ledger: Ledger, places: Collection[CodeLine], answer: str, entry: Entry | None
) -> list[Doubt]:
    """Return the doubts about the lines that an answer rests on. `entry` is its cell, if any."""
    used = [(e, f) for e in ledger.entries for f in e.result.findings if _at(e, f) in places]
    doubts = [*_doubts(ledger, places, answer), *substitutions(ledger, used, answer)]
    doubts += totals_taken_too(ledger.tables, "\n".join(ledger.code_at(places).values()))
    doubts += hollow(entry.result.ending.value if entry and entry.result.ending else answer)
    return _distinct(doubts)


def _at(entry: Entry, finding: Finding) -> tuple[int, int]:
    return entry.position, finding.line


def _distinct(doubts: Iterable[Doubt]) -> list[Doubt]:
    return list({doubt.text: doubt for doubt in doubts}.values())


def _doubts(ledger: Ledger, places: Collection[CodeLine], answer: str) -> Iterator[Doubt]:
    code = ledger.code_at(places)
    yield from _absent_columns(ledger, "\n".join(code.values()))
    for entry in ledger.entries:
        found = [finding for finding in entry.result.findings if _at(entry, finding) in code]
        missed = [finding for finding in found if _is_a_miss(ledger, finding)]
        for finding in missed:
            if not _is_the_question(ledger, finding, code[_at(entry, finding)], answer):
                yield _unmatched(finding)
        for finding in found:
            line = code[_at(entry, finding)]
            if finding.kind.startswith("tie"):
                yield from _hidden_tie(finding, "\n".join(code.values()), answer)
            elif finding.kind == "empty" and not missed and not _ABOUT_GAPS.search(line):
                said = "A filter keeps no rows"
                yield Doubt(
                    f"{said}: {quoted(finding.value or line, 120)}.", f"{said}.", kind=NOTHING
                )
            elif finding.kind == "ungrouped" and _WITHIN_GROUPS.search(line):
                yield from _lost_rows(finding) if _ADDS_UP.search(line) else ()
            elif finding.kind not in ("unfilled", "unmapped") or not _ABOUT_GAPS.search(entry.code):
                yield from _lost_rows(finding)


def _absent_columns(ledger: Ledger, code: str) -> Iterator[Doubt]:
    """Doubt code such as `df["x"].sum() if "x" in df else 0`, which hides a missing column."""
    columns = [name for table in ledger.tables for name in table.data.column_names]
    for name in re.findall(r"""["']([^"'\n]+)["'] in df(?:\.columns)? else\b""", code):
        is_made = any(re.search(rf"{re.escape(name)}\W{{0,3}}=", e.code) for e in ledger.entries)
        if name not in columns and not is_made:
            near = [*filter(None, [closest(name, columns)])]
            said = f"There is no column {quoted(name)}.{_offer('name', near, [])}"
            yield Doubt(said, "The code looks for a column that is not there.")


def _is_a_miss(ledger: Ledger, finding: Finding) -> bool:
    """Whether a filter matched nothing for a value that the model typed, not took from data."""
    value = finding.value
    if finding.kind not in ("unmatched", "unused") or not value.strip():
        return False
    if not any(value in entry.code for entry in ledger.entries):
        return False
    if finding.kind == "unused":  # An exclusion, or one of several values, may be a precaution.
        return value not in finding.values and bool(finding.nearest or ledger.asked.names(value))
    return True


def _is_the_question(ledger: Ledger, finding: Finding, line: str, answer: str) -> bool:
    """Whether the user asked if a value is there at all, so that no match is the answer."""
    is_yes_or_no = bool(re.match(r"(?i)\W*(yes|no|true|false)\b", answer))
    is_near = bool(finding.nearest) or finding.value in finding.values
    is_asked = ledger.asked.names(finding.value) and bool(_ASKS_IF_ANY.search(line))
    return is_yes_or_no and is_asked and not is_near


def _unmatched(finding: Finding) -> Doubt:
    where = f" in {quoted(finding.column)}" if finding.column else ""
    said = f"The filter for {quoted(finding.value)} matches nothing"
    if finding.value in (*finding.nearest, *finding.values):
        offer = " The column holds that value, but with another type."
    elif len(finding.span) == 2:
        offer = f" Its values run from {quoted(finding.span[0])} to {quoted(finding.span[1])}."
    else:
        offer = _offer("value", finding.nearest, finding.values)
    # No words make a filter right that differs from the data's value in its case or type alone.
    is_slip = words(finding.value) in map(words, (*finding.nearest, *finding.values))
    return Doubt(
        f"{said}{where}.{offer}",
        "A filter matches nothing. Its case or spelling may differ.",
        (finding.value,),
        "" if is_slip else NOTHING,
    )


def _unknown(ledger: Ledger, entry: Entry, finding: Finding) -> Doubt:
    said = f"There is no {quoted(finding.value)}.{_offer('name', finding.nearest, finding.values)}"
    # A frame's names can be cell values, as after a pivot.
    columns = {name for table in ledger.tables for name in table.data.column_names}
    near = [name for name in finding.nearest if name in columns and finding.value in entry.code]
    return Doubt(said, f"A name is unknown.{_offer('name', near, [])}" if near else None)


def _offer(noun: str, nearest: list[str], every: list[str]) -> str:
    names = listed([quoted(name) for name in nearest or every], 12)
    verb = f"{noun} is" if len(nearest or every) == 1 else f"{noun}s are"
    return f" The {'nearest ' if nearest else ''}{verb} {names}." if names else ""


def _lost_rows(finding: Finding) -> Iterator[Doubt]:
    column = quoted(finding.column) if finding.column else "the key"
    share = f"{finding.rows:,} of {counted(finding.total, 'row')}"
    share = share if finding.total else "some rows"
    examples = listed([quoted(value) for value in finding.values])
    about = (finding.column, *finding.values)
    match finding.kind:
        case "coerced":
            converted = column if finding.column else "a column"
            yield Doubt(
                f"Converting {converted} blanks {share}, with values such as {examples}.",
                "A conversion blanks values that it cannot read.",
                about,
                LEFT_OUT,
            )
        case "unmapped":
            yield Doubt(
                f"Mapping {column} blanks {share}, as it lacks values such as {examples}.",
                "A mapping blanks values that it has no entry for.",
                about,
                LEFT_OUT,
            )
        case "ungrouped":
            yield Doubt(
                f"Grouping leaves out {share}, where {column} is missing.",
                "A grouping leaves out rows whose key is missing.",
                about,
                LEFT_OUT,
            )
        case "unjoined" | "unfilled":
            effect = "drops" if finding.kind == "unjoined" else "leaves gaps in"
            yield Doubt(
                f"The join on {column} {effect} {share}, which have no match, such as {examples}.",
                f"A join {effect} rows that have no match.",
                about,
                LEFT_OUT,
            )
        case "multiplied":
            yield Doubt(
                f"The join on {column} repeats rows, and makes {finding.rows:,} of "
                f"{finding.total:,}: the other table has more than one for {examples}.",
                "A join repeats rows, as the other table has more than one row for a key.",
                about,
                REPEATED,
            )


def _hidden_tie(finding: Finding, code: str, answer: str) -> Iterator[Doubt]:
    """Yield a doubt if the answer names only part of a tie. `code` is what it rests on."""
    if not re.search(_TAKES[finding.kind], code) or re.search(r"(?i)\b(tie[ds]?|joint)\b", answer):
        return
    said = Text(answer)
    named = {
        name: [value for value in values if _names(said, value)]
        for name, values in finding.fields.items()
    }
    partly = [name for name, some in named.items() if 0 < len(some) < len(finding.fields[name])]
    # With no tied label in the answer, the winner was computed with, unless only its score is told.
    is_score = bool(finding.value) and _names(said, finding.value)
    differ = [name for name, values in finding.fields.items() if len(values) > 1]
    if not partly and (is_score or any(named.values()) or "" not in differ):
        return
    name = min(partly or [""], key=lambda name: len(finding.fields[name]))
    tied = listed([quoted(value) for value in finding.fields[name]], 8)
    score = f", at {finding.value}" if re.fullmatch(r"[-\d.e+: ]+", finding.value) else ""
    yield Doubt(
        f"There is a tie for first place{score}, between {tied}; the code takes one of them.",
        "There is a tie for first place, and the code takes one of the tied.",
    )


def _names(answer: Text, value: str) -> bool:
    figures = find_figures(value)
    if len(figures) == 1 and figures[0].text == value.removeprefix("-"):
        return answer.holds(figures[0], exactly=True)
    return bool(value.strip()) and answer.names(value)
