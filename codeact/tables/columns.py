"""Gives a column of text its type, judged from all of its distinct values."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables.dates import read_dates, read_day_numbers
from codeact.tables.numbers import read_numbers
from codeact.tables.reading import Reading
from codeact.tables.table import Note, quoted

MAX_LABELS = 100
# Blank only among numbers, dates and truth values: among words, NA may be Namibia.
BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?"}
_TRUTHS = {"true": True, "false": False}


def typed(
    name: str, cells: pa.ChunkedArray, lines: pa.Array, delimiter: str, notes: list[Note]
) -> pa.ChunkedArray:
    counted = cells.value_counts()
    distinct = counted.field("values")
    spellings: list[str] = distinct.to_pylist()
    counts: list[int] = counted.field("counts").to_pylist()
    texts = [spelling.strip() for spelling in spellings]
    filled = [text for text in dict.fromkeys(texts) if text.lower() not in BLANKS]

    def note(text: str, doubt: bool = False) -> None:
        notes.append(Note(f"Column {quoted(name)} {text}", doubt))

    def column(values: list[Any], kind: pa.DataType) -> pa.ChunkedArray:
        return pa.array(values, kind).take(pc.index_in(cells, distinct))

    for reading in _readings(name, filled, delimiter):
        if not reading.values:
            continue
        if len(reading.values) == len(filled):
            for remark in reading.notes:
                note(remark.text, remark.doubt)
            if reading.kind is None:
                break
            if marks := sorted(set(texts) - set(filled) - {""}):
                note(f"has {', '.join(map(quoted, marks))}, read as missing.")
            values = [reading.values.get(text) for text in texts]
            gaps = reading.kind == pa.int64() and None in values  # pandas makes these floats
            return column(values, pa.float64() if gaps else reading.kind)
        fitting = sum(n for text, n in zip(texts, counts, strict=True) if text in reading.values)
        misfits = [
            row for row, text in enumerate(texts)
            if text not in reading.values and text.lower() not in BLANKS
        ]  # fmt: skip
        if reading.kind and fitting >= sum(counts[row] for row in misfits):
            line = lines[pc.index(cells, spellings[misfits[0]]).as_py()]
            note(
                f"holds mostly {reading.what}, but line {line} has {quoted(texts[misfits[0]])}, "
                "so it is kept as text.",
                doubt=True,
            )
            break

    merged = _merge_labels(spellings, counts)
    if changed := [old for old, new in merged.items() if old != new]:
        note(f"had labels in varying case or spacing, now merged ({quoted(merged[changed[0]])}).")
    words = [merged.get(spelling, spelling) if spelling.strip() else None for spelling in spellings]
    return column(words, pa.large_string())


def _readings(name: str, texts: list[str], delimiter: str) -> Iterator[Reading]:
    if all(text.lower() in _TRUTHS for text in texts):
        yield Reading("true or false", pa.bool_(), {text: _TRUTHS[text.lower()] for text in texts})
    numbers = read_numbers(texts, delimiter)
    yield read_day_numbers(name, numbers) or numbers
    yield read_dates(texts)


def _merge_labels(spellings: list[str], counts: list[int]) -> dict[str, str]:
    """Each spelling of a label, and the commonest one. In codes, case may mean something."""
    if len(spellings) > MAX_LABELS:
        return {}
    repeated = len(spellings) < sum(counts)
    groups: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for spelling, count in zip(spellings, counts, strict=True):
        key = spelling.strip()
        is_word = repeated and len(key) > 2 and not any(map(str.isdigit, key))
        if key:
            groups[key.casefold() if is_word else key].append((count, spelling))
    return {
        spelling: max(group, key=lambda entry: entry[0])[1].strip()
        for group in groups.values()
        for _, spelling in group
    }
