"""Tidies text, so that one label has one spelling. Ids and codes are left as they are."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.core.text import counted, quoted, words
from codeact.tables.columns.distinct import Distinct
from codeact.tables.grid import may_match, text_buffers, text_column

MAX_LABELS = 300
_MARKS_AND_SPACES = r"[\pM\x{1100}-\x{11ff}\x{212a}\x{212b}\x{2126}]|[^\PZ ]"
_ID_WORDS = {"id", "ids", "code", "key", "sku", "token", "hash", "password", "uuid", "ref"}


def is_id_name(name: str) -> bool:
    return not _ID_WORDS.isdisjoint(words(name)[-1:])


def tidy_labels(name: str, cells: Distinct, merges: bool) -> tuple[pa.ChunkedArray, list[Note]]:
    """Return the distinct texts tidied, or the very same object if there is nothing to do."""
    texts, notes = _trimmed(name, cells.texts)
    if merges and len(texts) <= 4 * MAX_LABELS:
        spellings = texts.to_pylist()
        if merged := merged_spellings(name, spellings, cells.counts.tolist(), notes):
            texts = text_column([merged.get(text, text) for text in spellings])
    if pc.any(spaces := pc.utf8_is_space(texts)).as_py():
        texts = pc.if_else(spaces, pa.scalar("", TEXT), texts)
    return texts, notes


def merged_spellings(
    name: str, spellings: Sequence[str], counts: Sequence[int], notes: list[Note]
) -> dict[str, str]:
    """Map each rarer spelling of a label to the commonest one."""
    if len(spellings) > 4 * MAX_LABELS or is_id_name(name):
        return {}
    if merged := _commonest(spellings, counts):
        count = sum(n for text, n in zip(spellings, counts, strict=True) if text in merged)
        old, new = next(iter(merged.items()))
        text = f"the commonest spelling replaces others, in {counted(count, 'cell')}: "
        notes.append(Note(f"{text}{quoted(old)} is {quoted(new)}."))
    return merged


def _trimmed(name: str, texts: pa.ChunkedArray) -> tuple[pa.ChunkedArray, list[Note]]:
    if all(map(_is_trim, filter(len, texts.chunks))) and not _may_change(texts):
        return texts, []
    # A Mac may write an accent apart from its letter.
    tidy = pc.utf8_normalize(pc.utf8_trim_whitespace(texts), "NFC")
    filled = pc.not_equal(tidy, "")
    first = pc.index(pc.and_(filled, pc.not_equal(tidy, texts)), True).as_py()
    if first < 0:
        return texts, []
    example = texts[first].as_py()
    if example == example.strip():
        return tidy, [Note("accents are joined to their letters (Unicode NFC).")]
    if is_id_name(name) or _has_digit_code(example):
        before, after = (pc.count_distinct(side.filter(filled)).as_py() for side in (texts, tidy))
        if after < before:
            text = f"some codes differ only in outer spaces, and stay apart: {quoted(example)}."
            return texts, [Note(text, doubt=True)]
    return tidy, [Note("outer spaces are removed.")]


def _may_change(texts: pa.ChunkedArray) -> bool:
    beyond_ascii = any(
        text_buffers(chunk)[0].max(initial=0) > 127 for chunk in texts.chunks if len(chunk)
    )
    return beyond_ascii and may_match(_MARKS_AND_SPACES, texts)


def _is_trim(chunk: pa.Array) -> bool:
    """Whether the bytes show that no text has an ASCII space at either end."""
    data, starts = text_buffers(chunk)
    if data.min(initial=255) > ord(" "):
        return True
    filled = starts[1:] > starts[:-1]
    return bool(min(data[starts[:-1][filled]].min(), data[starts[1:][filled] - 1].min()) > ord(" "))


def _commonest(spellings: Sequence[str], counts: Sequence[int]) -> dict[str, str]:
    keys = [
        unicodedata.normalize("NFKC", spelling).lower().replace("i\u0307", "i")
        for spelling in spellings
    ]
    if len(set(keys)) == len(set(spellings)):
        return {}
    groups: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for key, spelling, count in zip(keys, spellings, counts, strict=True):
        if spelling.strip():
            groups[key][spelling] += count
    filled = sum(sum(group.values()) for group in groups.values())
    if len(groups) > min(MAX_LABELS, filled * 0.8):
        return {}
    among_words = any(len(key) > 2 and key.isalpha() for key in groups)
    merged: dict[str, str] = {}
    for key, group in groups.items():
        best = max(group, key=lambda text: (group[text], text.istitle()))
        odd = sum(not _in_usual_case(text) for text in group)
        # Case tells m from M, GBp from GBP, xYzqr from XyZqr, and /About from /about.
        short = len(key) < (2 if among_words else 3) or (odd and len(key) < 5)
        token = " " not in key and (odd > 1 or key.startswith(("/", "http")))
        if not (short or token or _has_digit_code(best)):
            merged |= {text: best for text in group if text != best}
    return merged


def _in_usual_case(text: str) -> bool:
    return text in (text.lower(), text.upper(), text.title(), text.capitalize())


def _has_digit_code(text: str) -> bool:
    """Whether a text is a code such as "aB1", and not a label such as "Store 1"."""
    return any(map(str.isdigit, text)) and not re.search(r"(^|\s)[^\W\d_]{3,}($|\s)", text)
