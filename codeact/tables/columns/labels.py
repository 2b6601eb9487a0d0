"""Text in which one thing is spelled one way. Ids and codes are left as they are."""

import re
import unicodedata
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from codeact.tables.grid import TEXT, Numbers, buffers, mask, text_column
from codeact.tables.names import words
from codeact.tables.notes import Note, counted, quoted

MAX_LABELS = 300
_ID_WORDS = {"id", "ids", "code", "key", "sku", "token", "hash", "password", "uuid", "ref"}


def names_ids(name: str) -> bool:
    return not _ID_WORDS.isdisjoint(words(name)[-1:])


def tidied(
    name: str, texts: pa.ChunkedArray, counts: Numbers | None
) -> tuple[pa.ChunkedArray, list[Note]]:
    """`counts` says how often each text occurs, where the texts are a column's distinct ones."""
    notes = []
    tidy = pc.utf8_trim_whitespace(texts)
    if any(buffers(chunk)[0].max(initial=0) > 127 for chunk in filter(len, tidy.chunks)):
        tidy = pc.utf8_normalize(tidy, "NFC")  # a Mac may write an accent apart from its letter
    filled = pc.greater(pc.binary_length(tidy), 0)
    changed = pc.and_(filled, pc.not_equal(tidy, texts))
    if pc.any(changed).as_py():
        example = texts[pc.index(changed, True).as_py()].as_py()
        before, after = (pc.count_distinct(side.filter(filled)).as_py() for side in (texts, tidy))
        if after < before and (names_ids(name) or _has_digit_code(example)):
            text = f"some codes differ only in outer spaces, and stay apart: {quoted(example)}."
            notes.append(Note(text, doubt=True))
            tidy = texts
        elif example != example.strip():
            notes.append(Note("outer spaces are removed."))
        else:
            notes.append(Note("accents are joined to their letters (Unicode NFC)."))
    if counts is not None and len(texts) <= 4 * MAX_LABELS and not names_ids(name):
        spellings = tidy.to_pylist()
        if merged := _commonest(spellings, counts):
            cells = sum(n for text, n in zip(spellings, counts, strict=True) if text in merged)
            old, new = next(iter(merged.items()))
            text = f"the commonest spelling replaces others, in {counted(cells, 'cell')}: "
            notes.append(Note(f"{text}{quoted(old)} is {quoted(new)}."))
            tidy = text_column([merged.get(text, text) for text in spellings])
    if not mask(filled).all():
        tidy = pc.if_else(filled, tidy, pa.scalar(None, TEXT))
    return tidy, notes


def _commonest(spellings: list[str], counts: Numbers) -> dict[str, str]:
    """Each rarer spelling of a label, and the commonest one."""
    groups: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for spelling, count in zip(spellings, counts, strict=True):
        if spelling.strip():
            groups[unicodedata.normalize("NFKC", spelling).casefold()][spelling] += int(count)
    cells = sum(sum(group.values()) for group in groups.values())
    if len(groups) > min(MAX_LABELS, cells * 0.8):
        return {}
    short = all(len(key) < 3 for key in groups)  # among words, "No" and "no" are words too
    merged: dict[str, str] = {}
    for key, group in groups.items():
        best = max(group, key=lambda text: (group[text], text.istitle()))
        if not (len(key) < 3 and (short or not _is_word(best))) and not _has_digit_code(best):
            odd = [text for text in group if not _in_usual_case(text)]
            if len(odd) < 2 or " " in key:  # aBc beside AbC are keys
                merged |= {text: best for text in group if text != best}
    return merged


def _is_word(text: str) -> bool:
    return text.lower() in ("no", "ok", "ja", "si", "uk", "us", "eu", "it", "hr", "tv")


def _in_usual_case(text: str) -> bool:
    return text in (text.lower(), text.upper(), text.title(), text.capitalize())


def _has_digit_code(text: str) -> bool:
    """ "aB1" is a code, and "Store 1" is a label."""
    return any(map(str.isdigit, text)) and not re.search(r"(^|\s)[^\W\d_]{3,}($|\s)", text)
