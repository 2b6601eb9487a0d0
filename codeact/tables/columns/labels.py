"""Tidies text, so that one label has one spelling. Ids and codes are left as they are."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Choice, Note
from codeact.core.text import counted, quoted
from codeact.tables.columns.distinct import Distinct
from codeact.tables.columns.names import is_id_name
from codeact.tables.columns.shapes import type_option
from codeact.tables.columns.texts import UNSEEN, looks_like_value
from codeact.tables.grid import may_match, text_buffers, text_column

MAX_LABELS = 300
_MARKS = r"[\pM\x{1100}-\x{11ff}\x{212a}\x{212b}\x{2126}]"
_MARKS_AND_SPACES = rf"{_MARKS}|[^\PZ ]|{UNSEEN}"
_FIXED_SPACES = "[\u00a0\u2007\u202f]"
_COMPARED_ROWS = 20_000
_MOST_COMPARED_COLUMNS = 50
_TURNED_DATE = r"^(\d{4}-\d\d-(0\d|1[0-5])|\d\d?-(Mar|Sep|Oct|Dec)|(Mar|Sep|Oct|Dec)-\d\d)$"


def tidy_labels(
    name: str, cells: Distinct, beside: Sequence[pa.ChunkedArray] | None
) -> tuple[pa.ChunkedArray, list[Note]]:
    """Return the distinct texts tidied, or the very same object if there is nothing to do.

    Spellings are merged only if the columns `beside` this one are given.
    """
    texts, notes = _trimmed(name, cells.texts)
    if beside is not None and len(texts) <= 4 * MAX_LABELS:
        spellings, said = texts.to_pylist(), list[Note]()
        merged = merged_spellings(name, spellings, cells.counts.tolist(), said)
        if merged and (apart := _told_apart(cells.by_row(texts), merged, beside)):
            pair = f"{quoted(apart[0])} and {quoted(merged[apart[0]])}"
            text = f"{pair} differ only in case, but another column tells them apart, so they stay."
            said = [Note(text, True, choices=(Choice("They are different", "types", "text"),))]
        elif merged:
            texts = text_column([merged.get(text, text) for text in spellings])
        notes += said
    if pc.any(spaces := pc.utf8_is_space(texts)).as_py():
        texts = pc.if_else(spaces, pa.scalar("", TEXT), texts)
    return texts, notes


def turned_dates(texts: pa.ChunkedArray, is_sheet: bool) -> list[Note]:
    """Warn of dates among short codes: a spreadsheet makes dates of SEPT2, MARCH1 and 1-5."""
    if not may_match(r"\d-\d\d-[01]" if is_sheet else "-(Mar|Sep|Oct|Dec)|[rptc]-\\d\\d", texts):
        return []
    dates = pc.match_substring_regex(texts, _TURNED_DATE)
    codes = pc.match_substring_regex(
        texts, r"^([A-Z][A-Z\d.-]{1,11}|[A-Z][a-z]{1,4}|[A-Za-z]+\d+\w?|\d+[-/]\d+)$"
    )
    found, others = pc.sum(dates).as_py(), pc.sum(codes).as_py()
    if not found or others < max(found, 2, 0.6 * (len(texts) - found - 1)):
        return []
    example = quoted(texts.filter(dates)[0].as_py())
    text = f"{example} stands among codes, so a spreadsheet may have turned a code into a date."
    return [Note(text, True, advice="Check it against the source.")]


def _told_apart(
    labels: pa.ChunkedArray, merged: dict[str, str], beside: Sequence[pa.ChunkedArray]
) -> list[str]:
    """Return the rarer spellings that another column of labels shows to mean something else.

    It shows that if each spelling always goes with one of its labels, and not with the same one:
    SHH with human, and Shh with mouse.
    """
    labels = labels[:_COMPARED_ROWS]
    spellings = pc.count_distinct(labels).as_py()
    if len(labels) - spellings < 2:
        return []
    for other in beside[:_MOST_COMPARED_COLUMNS]:
        if other.type != TEXT or looks_like_value(other[0].as_py() or ""):
            continue
        tidy = pc.utf8_lower(pc.utf8_trim_whitespace(other[:_COMPARED_ROWS]))
        pairs = set(zip(labels.to_pylist(), tidy.to_pylist(), strict=True))
        if len(pairs) == spellings:
            beside_each = dict(pairs)
            known = (
                rare for rare in merged if beside_each.get(rare) and beside_each.get(merged[rare])
            )
            if apart := [rare for rare in known if beside_each[rare] != beside_each[merged[rare]]]:
                return apart
    return []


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
        advice = f"If they are different things, pass {type_option(name, 'text')}."
        into = tuple(dict.fromkeys(merged.values()))
        notes.append(Note(f"{text}{quoted(old)} is {quoted(new)}.", advice=advice, merged=into))
    return merged


def _composed(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return texts in Unicode's NFC. Before its recent versions, Arrow's own left accents apart."""
    if not may_match(_MARKS, texts):
        return texts
    distinct = pc.unique(texts)
    joined = [text and unicodedata.normalize("NFC", text) for text in distinct.to_pylist()]
    return pc.take(pa.array(joined, texts.type), pc.index_in(texts, distinct))


def _trimmed(name: str, texts: pa.ChunkedArray) -> tuple[pa.ChunkedArray, list[Note]]:
    if all(map(_is_trim, filter(len, texts.chunks))) and not _may_change(texts):
        return texts, []
    # A Mac may write an accent apart from its letter.
    seen = texts
    for pattern, plain in ((UNSEEN, ""), (_FIXED_SPACES, " ")):
        if may_match(pattern, seen):
            seen = pc.replace_substring_regex(seen, pattern, plain)
    tidy = _composed(pc.utf8_trim_whitespace(seen))
    filled = pc.not_equal(tidy, "")
    first = pc.index(pc.and_(filled, pc.not_equal(tidy, texts)), True).as_py()
    if first < 0:
        return texts, []
    example = texts[first].as_py()
    if re.search(f"{UNSEEN}|{_FIXED_SPACES}", example.strip()):
        return tidy, [Note("invisible characters are removed, and all spaces are plain ones.")]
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
