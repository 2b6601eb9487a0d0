"""Holds the names of tables and columns to --private, under which no value may be sent.

Names come from the file, and so may be data: a record taken for a header, a pivot table's
customers, the keys of a map. A name goes out only if it is made of common words, if the table shows
it to be a name, or if the user vouches for it. Other tables are renamed; other columns are refused,
since a model that cannot tell the columns apart would guess.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import is_text
from codeact.core.table.notes import Note
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted, words
from codeact.tables.columns.texts import looks_like_value
from codeact.tables.common_words import GROUPINGS, match_words
from codeact.tables.names import distinct_names
from codeact.tables.sources import is_prose_page

_SAMPLE_ROWS = 20
_STAND_INS = re.compile(r"(?i)unknown|pending|tb[acd]|refused|absent|not [a-z]+|no data|yes|free")
"""Words that records have in place of a number, so that they are no evidence of a header."""


def keep_private(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """Return the tables under names that may be sent, or refuse a column name that may be data."""
    headers = {tuple(table.data.column_names) for table in tables if not table.totals_of}
    kept, pages, doubts = [], [], []
    for table in tables:
        is_page = table is not tables[0] and table.origin.file and is_prose_page(table)
        if is_page and not all(map(_is_generic, table.data.column_names)):
            pages.append(quoted(table.name))
            continue
        kept.append(table)
        own = options.per_file.get(table.origin.place or "")
        if own and own.header_lines:  # The user has named the header of this very table.
            continue
        if not table.totals_of and (names := _doubtful_names(table, options, len(headers) == 1)):
            doubts.append((table, names))
    if doubts:
        raise _refusal(doubts, options)
    if pages:
        note = Note(f"--private leaves out pages of prose: {listed(pages)}.", True)
        kept[0] = kept[0].with_notes(note)
    return _renamed(kept, options)


def _doubtful_names(table: Table, options: ReadOptions, is_only_header: bool) -> list[str]:
    """Return the column names that may be data, unless --header-row vouches for them."""
    names = [name for name in table.data.column_names if not _is_generic(name)]
    is_from_cells = bool(table.origin.header_lines)
    if options.header_lines and is_from_cells:
        # The option holds for every table, and may have been meant for another one.
        if is_only_header or not table.names_may_be_data:
            return []
    elif options.header_lines == (1,):
        return []
    elif table.names_may_be_data:
        return names
    if not names or (is_from_cells and not _has_evident_header(table)):
        return names
    suspects = set(filter(_looks_like_data, names))
    if table.origin.format == "json" and not is_from_cells:
        suspects.update(_map_keys(table))
    if table.origin.format != "frame" and not table.catalog:
        suspects.update(_pivoted_names(table))
    return [name for name in names if name in suspects]


def _has_evident_header(table: Table) -> bool:
    """Whether the cells show that the header is neither a record nor a line about the table."""
    columns = dict(zip(table.data.column_names, table.data.columns, strict=True))
    texts = {name: _sample(cells) for name, cells in columns.items() if not _holds_values(cells)}
    over_values = [
        name
        for name in columns
        if name not in texts or (_is_grouping(name) and all(c[0].isdigit() for c in texts[name]))
        if not (_STAND_INS.fullmatch(name) or looks_like_value(name) or name.startswith("column_"))
    ]
    if len(over_values) > 1:
        return True
    if any(map(_is_full_name, texts)):
        return False  # One word over numbers may be a stray value, or the label of a title.
    if over_values:
        return True
    next_row = [cells[0] for cells in texts.values() if cells]
    if len(next_row) < 2 or _mostly([_is_generic(cell) and len(cell) > 1 for cell in next_row]):
        return False  # One word proves nothing, and the next row may be the real header.
    return _mostly([_stands_out(name, texts.get(name, [])) for name in columns])


def _stands_out(name: str, cells: list[str]) -> bool:
    """Whether a name differs from all the cells below it, by its words or by its small letters."""
    if _is_generic(name):
        return name not in cells
    is_identifier = bool(re.fullmatch(r"[^\W\d]\w*", name)) and name[0].islower()
    if is_identifier and len(cells) > 1 and not any(cell[0].islower() for cell in cells):
        return True
    is_brief = len(match_words(name)) < 4
    return is_brief and _is_familiar(name) and not any(map(_is_familiar, cells))


def _pivoted_names(table: Table) -> list[str]:
    """Return the names of the last columns of numbers, if they read as people or places."""
    labels, *others = table.data.column_names
    numbers = itertools.takewhile(lambda name: _holds_values(table.data[name]), reversed(others))
    measures = [name for name in numbers if not _is_grouping(name)]
    parts = [
        name.rpartition(".")[2] if table.origin.format == "json" else name for name in measures
    ]
    if any(map(_is_familiar, parts)):
        return []
    # A form lists its fields down the first column, and has one record's values beside them.
    fields = _sample(table.data[labels])
    is_form = _mostly([_is_generic(cell) and not _is_grouping(cell) for cell in fields])
    is_crosstab = labels in ("column_1", "Row Labels") or "\\" in labels
    are_proper = all(part[:1].isupper() for part in parts)
    is_several = len(parts) > 1 or any(map(_is_full_name, parts))
    return measures if is_form or is_crosstab or (are_proper and is_several) else []


def _map_keys(table: Table) -> list[str]:
    """Return the JSON columns whose keys are a map's: they vary, or none reads as a field."""
    filled: dict[str, dict[str, int]] = {}
    for name in table.data.column_names:
        steps = name.split(".")
        for depth, key in enumerate(steps):
            keys = filled.setdefault(".".join(steps[:depth]), {})
            keys[key] = max(keys.get(key, 0), table.rows - table.facts(name).missing)
    prefixes = []
    for parent, keys in filled.items():
        unfamiliar = {key: count for key, count in keys.items() if not _is_familiar(key)}
        rare = [key for key, count in unfamiliar.items() if count * 2 <= max(2, table.rows)]
        # A map may also have the same keys in every record, such as the players in each game.
        if parent and len(unfamiliar) == len(keys) > 1:
            rare = [*keys]
        if len(rare) * 2 >= len(keys):
            prefixes += [f"{parent}.{key}.".lstrip(".") for key in rare]
    return [name for name in table.data.column_names if f"{name}.".startswith(tuple(prefixes))]


def _renamed(tables: list[Table], options: ReadOptions) -> list[Table]:
    """Give neutral names to tables whose sheet's name or JSON key may be data."""
    doubtful = []
    for table in tables:
        origin, name = table.origin, table.origin.sheet or table.name
        if origin.file and (origin.sheet or origin.format == "json") and not table.totals_of:
            is_users = name in (*options.sheets, origin.file.unpacked_name.stem)
            if not (is_users or _is_generic(name)):
                doubtful.append(table.name)
    others = [table.name for table in tables]
    neutral = distinct_names([*others, *(f"table_{others.index(name) + 1}" for name in doubtful)])
    new = dict(zip(doubtful, neutral[len(others) :], strict=True))
    if not new:
        return tables
    said = listed([f"{quoted(old)} is {name}" for old, name in new.items()], 12)
    advice = f"For the model, {said}. A sheet that you name with --sheet keeps its name."
    note = Note("--private withholds some names.", doubt=len(tables) > 1, advice=advice)
    tables[0] = tables[0].with_notes(note)
    return [
        replace(table, name=f"{new[table.totals_of]} totals", totals_of=new[table.totals_of])
        if table.totals_of in new
        else replace(table, name=new.get(table.name, table.name))
        for table in tables
    ]


def _refusal(doubts: Sequence[tuple[Table, list[str]]], options: ReadOptions) -> InputError:
    found = [f"{listed([*map(quoted, names)], 3)} in {t.origin.label}" for t, names in doubts]
    lines = doubts[0][0].origin.header_lines
    if not lines:
        advice = "If they are names, pass --header-row 1; else rename them or make them values."
    elif options.header_lines:
        advice = "--header-row holds for every table, so ask about one file or --sheet at a time."
    else:
        rows = f"{lines[0]}-{lines[-1]}" if len(lines) > 1 else lines[0]
        advice = (
            f"If they are names, pass --header-row {rows}; else pass the row that has the names, "
            "or --header-row none."
        )
    refusal = InputError(
        f"Some column names may be data, which --private must not send: {listed(found)}. {advice}"
    )
    alike = (t.origin for t, names in doubts if names == doubts[0][1])
    refusal.places = [one.place for one in alike if one.place and one.header_lines == lines]
    return refusal


def _is_generic(name: str) -> bool:
    """Whether a name has common words alone, such as "Order date", and is no value itself."""
    return all(match_words(name)) and not _looks_like_data(name)


def _is_grouping(name: str) -> bool:
    """Whether a name says how rows are numbered, dated or added up, such as "Year" or "Total"."""
    return all(match_words(name, GROUPINGS))


def _is_familiar(name: str) -> bool:
    """Whether a name has some common word, such as "Sepal length"."""
    return any(match_words(" ".join(w for w in words(name) if len(w) > 1 and w.isalpha())))


def _is_full_name(text: str) -> bool:
    """Whether a text reads like "Alice Smith" or "Smith, Alice"."""
    parts = text.replace(",", " ").split()
    return len(parts) > 1 and all(part[0].isupper() for part in parts) and not _is_familiar(text)


def _looks_like_data(name: str) -> bool:
    """Whether a name holds an address, a long number or a value other than a year or a count."""
    is_label = bool(re.fullmatch(r"\d{1,3}|(19|20)\d\d", name))
    has_address_or_id = re.search(r"\w@\w|://|(\d[-./ ]?){7}", name)
    return not is_label and bool(has_address_or_id or looks_like_value(name))


def _holds_values(cells: pa.ChunkedArray) -> bool:
    """Whether a column has numbers, dates or codes of digits from its first row on."""
    sample = _sample(cells)
    if not (is_text(cells.type) or pa.types.is_dictionary(cells.type)):
        return bool(cells.null_count < len(cells))
    return (
        bool(sample) and looks_like_value(sample[0]) and _mostly([*map(looks_like_value, sample)])
    )


def _sample(cells: pa.ChunkedArray) -> list[str]:
    return [cell for cell in cells[:_SAMPLE_ROWS].to_pylist() if isinstance(cell, str) and cell]


def _mostly(flags: Sequence[bool]) -> bool:
    return sum(flags) * 2 > len(flags)
