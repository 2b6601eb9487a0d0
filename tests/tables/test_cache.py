"""A table from the cache is the table that reading gives; in any doubt, the file is read."""

import os
import stat
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from files import workbook, write
from scripted import block

from codeact.agent.prompting.profile import Profile
from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions, checked_reading
from codeact.tables import Store, cache_folder, digests, read_tables, store

UNTIDY = (
    "Sales of May\n\nday;zip;paid;drink;seen\n"
    "01/05/2025;01234;1,50 €;Tea;2025-05-01T10:00+02:00\n"
    "02/05/2025;02345;N/A;Latte;2025-05-02T11:00+02:00\n"
    "03/05/2025;03456;2,50 €;Tea;2025-05-03T12:00+02:00\n"
    "Total;;4,00 €;;\n"
)


@pytest.fixture
def readings(monkeypatch):
    """The files that were really read."""
    seen, read_file = [], store.read_file
    monkeypatch.setattr(store, "SMALLEST_KEPT", 0)
    monkeypatch.setattr(digests, "SETTLED_SECONDS", 0)
    monkeypatch.setattr(store, "read_file", lambda f, *a: seen.append(f.name) or read_file(f, *a))
    return seen


def read(name, memory=2**30, cache=True, **options):
    return read_tables([name], {}, checked_reading(options), store=Store(memory, cache))


def entries():
    return [entry for entry in cache_folder.entries() if entry.is_dir()]


def values(name, **options):
    return read(name, **options)[0].data.column(0).to_pylist()


@pytest.mark.parametrize("kind", ["text", "workbook", "relation"])
def test_the_second_reading_is_the_first_in_every_way(readings, kind):
    name = {
        "text": lambda: write(UNTIDY),
        "workbook": lambda: workbook(a=[["n", "w"], [1, "x"]], b=[["ok"], [True], [None], [False]]),
        "relation": lambda: write(UNTIDY),
    }[kind]()
    first, second = (read(name, 3 if kind == "relation" else 2**30) for _ in range(2))
    assert len(entries()) == 1 and len(readings) == (kind != "relation")
    assert Profile(first, False).text == Profile(second, False).text
    for one, other in zip(first, second, strict=True):
        assert one.data.equals(other.data) and one.to_frame().equals(other.to_frame())
        assert replace(one.origin, file=None) == replace(other.origin, file=None)
        for field in ("name", "notes", "units", "rows", "engine", "totals_of"):
            assert getattr(one, field) == getattr(other, field)


def test_a_change_that_keeps_the_size_and_the_time_is_seen(readings):
    name = write("n\n1\n2\n")
    assert values(name) == values(name) == [1, 2]
    before = Path(name).stat()
    time.sleep(0.02)
    os.utime(write("n\n3\n4\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert values(name) == [3, 4] and len(readings) == 2


def test_a_copy_elsewhere_is_not_read_again_and_keeps_its_own_place(readings):
    Path("other").mkdir()
    read(write("n\n1\n2\n"))
    (table,) = read(write("n\n1\n2\n", "other/t.csv"))
    assert len(readings) == 1 and table.origin.file.content == Path("other/t.csv")


def test_options_are_part_of_the_key(readings):
    name = write("day,n\n01/02/2025,1\n03/04/2025,2\n")
    months = [values(name, date_order=order)[0].month for order in ("dmy", "mdy", "dmy")]
    assert months == [2, 1, 2] and len(readings) == 2


@pytest.mark.parametrize(("day", "count"), [("13/02/2025", 1), ("01/02/2025", 2)])
def test_a_replay_uses_it_unless_its_habits_matter(readings, day, count):
    read(name := write(f"day,n\n{day},1.5\n03/04/2025,2.5\n"))
    usual = ReadOptions(usual_date_order="dmy", usual_decimal=".")
    (table,) = read_tables([name], {}, usual, store=Store(2**30, cache=True))
    assert table.data["day"][1].as_py().month == 4 and len(readings) == count


@pytest.mark.parametrize("harm", ["cut", "overwritten", "removed", "index"])
def test_a_damaged_entry_is_replaced(readings, harm):
    read(name := write("n\n1\n2\n"))
    (part,) = entries()[0].glob("*.arrow")
    time.sleep(0.02)
    {
        "cut": lambda: os.truncate(part, 20),
        "overwritten": lambda: part.write_bytes(part.read_bytes().replace(b"\2\0\0", b"\7\0\0")),
        "removed": part.unlink,
        "index": lambda: part.with_name("tables.json").write_text('[{"name": 1'),
    }[harm]()
    assert values(name) == values(name) == [1, 2] and len(readings) == 2


def test_those_used_longest_ago_go_first(readings, monkeypatch):
    names = [write("n\n" + f"{n}\n" * 5000, f"{n}.csv") for n in range(1, 4)]
    read(names[0])
    size = cache_folder.size_of(entries()[0])
    monkeypatch.setenv("CODEACT_CACHE_SIZE", f"{size * 2.5 / 1024:.0f}k")
    for at in (1, 0, 2, 0, 1):
        time.sleep(0.02)
        read(names[at])
        assert sum(map(cache_folder.size_of, entries())) <= cache_folder.limit()
    assert readings == ["1.csv", "2.csv", "3.csv", "2.csv"]


def test_an_entry_goes_after_a_month_unused(readings):
    read(write("n\n1\n", "old.csv"))
    os.utime(old := entries()[0], (0, time.time() - 31 * 86_400))
    read(write("n\n2\n", "new.csv"))
    assert len(entries()) == 1 and not old.exists()


def test_it_can_be_turned_off(readings, monkeypatch):
    name = write("n\n1\n")
    read(name, cache=False)
    monkeypatch.setenv("CODEACT_CACHE_SIZE", "0")
    read(name)
    assert not cache_folder.entries()
    monkeypatch.setenv("CODEACT_CACHE_SIZE", "lots")
    with pytest.raises(InputError, match="CODEACT_CACHE_SIZE takes a size"):
        read(name)


def test_it_is_private_and_clearing_harms_no_table_in_use(readings, cli):
    read(name := write("n\n1\n2\n"))
    holder = Store(2**30, cache=True)
    (table,) = read_tables([name], {}, checked_reading({}), store=holder)
    assert stat.S_IMODE(cache_folder.folder().stat().st_mode) == 0o700
    assert "the tables of 1 file," in cli("cache").stdout
    assert "Removed the tables of 1 file," in cli("cache", "--clear").stdout
    assert not cache_folder.entries() and all(part.exists() for part in table.parts)
    assert table.data["n"].to_pylist() == [1, 2]


READER = """
import sys
from codeact.tables import cache_folder
from codeact.core.settings.read_options import ReadOptions
from codeact.tables import Store, read_tables
for turn in range(12):
    (table,) = read_tables(["t.csv"], {}, ReadOptions(), store=Store(2**30, cache=True))
    assert sum(table.data["n"].to_pylist()) == sum(range(200_000))
    for entry in cache_folder.entries() if turn % 3 == int(sys.argv[1]) else ():
        cache_folder.remove(entry)
"""


def test_processes_may_fill_read_and_clear_it_at_once():
    write("n\n" + "".join(f"{n}\n" for n in range(200_000)))
    readers = [subprocess.Popen([sys.executable, "-c", READER, str(n)]) for n in range(3)]
    assert [reader.wait() for reader in readers] == [0, 0, 0]


@pytest.mark.parametrize(
    ("options", "kept"), [({}, 1), ({"keep": False}, 0), ({"keep": False, "cache": True}, 1)]
)
def test_a_question_uses_it_if_its_run_is_kept(readings, ask, model, options, kept):
    model.says(block("df.loc[0, 'paid'] += 1\nfinal_answer(df['paid'].sum())"))
    assert [ask(**options).value for _ in range(2)] == [14.25, 14.25]
    assert len(entries()) == kept and len(readings) == 2 - kept
    assert model.requests[0] == model.requests[1]
