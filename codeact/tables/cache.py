"""Keeps tables as they were read, for the next question about the same file.

An entry is a folder that is renamed into place whole, and never changed. A reader links its
files first, so that another process may remove it at any time. A damaged entry is a miss. The
key includes the loader's code, so entries never need a migration.
"""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, datetime
from pathlib import Path
from typing import Any

import chardet
import pyarrow as pa

from codeact.core import paths
from codeact.core.scratch import Scratch
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import Facts
from codeact.core.table.lines import Lines
from codeact.core.table.notes import Choice, Note
from codeact.core.table.origin import Input, Origin
from codeact.core.table.record import FIRST_ROWS, Table
from codeact.tables import cache_folder
from codeact.tables.engines import ENGINES
from codeact.tables.parts import map_arrow, read_parquet_part

VERSION = 1
_INDEX = "tables.json"


class CacheEntry:
    def __init__(self, file: Input, size: int, options: ReadOptions, is_streamed: bool) -> None:
        self._file, self.folder = file, cache_folder.folder()
        # The reading of two-digit years depends on the current year.
        how = (VERSION, _loader_hash(), file.name, size, options, is_streamed, date.today().year)
        self._key = hashlib.sha256(ascii(how).encode()).hexdigest()[:32]

    @property
    def may_exist(self) -> bool:
        """Whether there is an entry for any content. If not, nobody need wait for the digest."""
        return any(self.folder.glob(f"{self._key}-*"))

    def get(self, digest: str, scratch: Scratch) -> list[Table] | None:
        place = self.folder / f"{self._key}-{digest}"
        try:
            records, own = json.loads((place / _INDEX).read_bytes()), scratch.folder()
            tables = [self._table(record, place, own) for record in records]
            os.utime(place)
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException):
            cache_folder.remove(place)
            return None
        return tables or None

    def put(self, digest: str, tables: Sequence[Table], scratch: Scratch) -> None:
        with contextlib.suppress(OSError):  # The disk is full, or another process was first.
            made, records = scratch.folder(), []
            for number, table in enumerate(tables):
                links = [made / f"{number}-{part.name}" for part in table.parts]
                for part, link in zip(table.parts, links, strict=True):
                    paths.link(part, link)
                records.append(
                    _to_json(table) | {"parts": {p.name: _size_and_time(p) for p in links}}
                )
            (made / _INDEX).write_text(json.dumps(records, default=str))
            if cache_folder.make_room(cache_folder.size_of(made)):
                made.rename(self.folder / f"{self._key}-{digest}")

    def _table(self, record: dict[str, Any], place: Path, own: Path) -> Table:
        parts = []
        for name, state in record.pop("parts").items():
            parts.append(part := own / Path(name).name)
            paths.link(place / part.name, part)
            if _size_and_time(part) != state:
                raise ValueError("a file was changed")
        if not (engine := ENGINES.get(record.pop("engine"))):
            data = map_arrow(parts).replace_schema_metadata()
        else:
            data = read_parquet_part(parts[0]).slice(0, FIRST_ROWS)
        known, lines = record.pop("known").items(), record.pop("lines")
        lines = lines and Lines(tuple(map(tuple, lines["runs"])), lines["word"])
        return Table(
            data=data,
            origin=Origin(**_with_tuples(record.pop("origin")), file=self._file, lines=lines),
            notes=tuple(map(_note, record.pop("notes"))),
            known={name: _facts(facts, data.schema.field(name).type) for name, facts in known},
            parts=tuple(parts),
            engine=engine,
            **record,
        )


def _to_json(table: Table) -> dict[str, Any]:
    plain = ("name", "units", "names_may_be_data", "totals_of", "length", "marks")
    facts = ((n, f) for n, f in table.known.items() if table.engine or _fits_json(f))
    return {
        **{name: getattr(table, name) for name in plain},
        "engine": table.engine and table.engine.name,
        "origin": {
            n: value for n, value in vars(table.origin).items() if n not in ("file", "lines")
        },
        "lines": vars(table.origin.lines) if table.origin.lines else None,
        "notes": [*map(asdict, table.notes)],
        "known": {name: asdict(one) for name, one in facts},
    }


def _fits_json(facts: Facts) -> bool:
    """Whether facts survive JSON. Those that do not are computed again."""
    kinds = {*map(type, facts.commonest), *(type(end) for end in facts.ends)}
    return kinds <= {str, bool, int, float} or (bool(facts.ends) and kinds <= {date, datetime})


def _facts(record: dict[str, Any], kind: pa.DataType) -> Facts:
    ends = record["ends"]
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        ends = map((date if pa.types.is_date(kind) else datetime).fromisoformat, ends)
    return Facts(**_with_tuples(record | {"ends": [*ends]}))


def _note(record: dict[str, Any]) -> Note:
    choices = [Choice(*choice) for choice in record["choices"]]
    return Note(**_with_tuples(record | {"choices": choices}))


def _with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(one) if isinstance(one, list) else one for key, one in record.items()}


def _size_and_time(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


@functools.cache
def _loader_hash() -> str:
    """Return a hash of the loader's code, so that a table read by other code is not used."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{pa.__version__} {chardet.__version__}".encode())
    for path in sorted([*package.glob("tables/**/*.py"), *package.glob("core/**/*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()
