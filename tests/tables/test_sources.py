import bz2
import gzip
import io
import json
import lzma
import os
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from files import cells, read, report, tables, write

from codeact.core.errors import InputError
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.tables import Store, bulk, inputs, limits, read_tables
from codeact.tables.open import Loader

CLEAN = {"shop": ["Quay", "Mill"], "cups": [10, 20]}
TEXT = "shop,cups\nQuay,10\nMill,20\n"
FRAME = pd.DataFrame(CLEAN)


@pytest.mark.parametrize(("pack", "suffix"), [(gzip, "gz"), (bz2, "bz2"), (lzma, "xz")])
def test_compressed_files(pack, suffix):
    table = read(pack.compress(TEXT.encode()), f"may.csv.{suffix}")
    assert (table.name, cells(table)) == ("may", CLEAN)
    with pytest.raises(InputError, match="cannot be unpacked"):
        read(pack.compress(TEXT.encode())[:-9])


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=form) for form in ("records", "columns", "split")),
        FRAME.to_json(orient="records", indent=2),
        FRAME.to_json(orient="records", lines=True) + "\n",
        FRAME.to_json(orient="table", index=False),
        "\n".join(json.dumps([record]) for record in FRAME.to_dict("records")),
        json.dumps(
            {"range": "A1:B3", "values": [["shop", "cups"], ["Quay", "10"], ["Mill", "20"]]}
        ),
        json.dumps({"lat": 52.5, "daily": CLEAN}),
        "\ufeff" + FRAME.to_json(orient="records"),
        json.dumps(CLEAN),
        json.dumps([["shop", "cups"], ["Quay", 10], ["Mill", 20]]),
        json.dumps({"page": 1, "result": {"rows": FRAME.to_dict("records")}}),
    ],
)
def test_json(text):
    table = read(text, "no_suffix")
    assert (cells(table), table.warnings) == (CLEAN, [])


def test_json_values():
    text = """[
        {"id": 9007199254740993, "zip": "00501", "day": "2025-03-04", "at": {"x": 1.234}, "t": [1]},
        {"id": null, "zip": "90210", "ok": true, "ok": false}]"""
    assert cells(read(text, "t.json")) == {
        "id": ["9007199254740993", None],
        "zip": ["00501", "90210"],
        "day": [datetime(2025, 3, 4), None],
        "at.x": [1.234, None],
        "t": ["[1]", None],
        "ok": [None, True],
        "ok_2": [None, False],
    }


def test_json_names_the_line():
    assert '"o" on line 4' in read('{"n": 1}\n\n{"n": 2}\n{"n": "o"}\n', "t.jsonl").warnings[0]
    with pytest.raises(InputError, match="line 2: not valid JSON"):
        read('{"n": 1}\n{"n": }\n', "t.jsonl")


def test_parquet_keeps_its_types():
    given = {
        "zip": ["90210", "10001", "10001"],
        "id": [9007199254740993, None, 1],
        "day": [date(2025, 3, 4)] * 3,
        "price": [Decimal("1.10")] * 3,
        "at": [{"x": 1}] * 3,
        "drink": pa.array(["Tea", "TEA", "Tea"]).dictionary_encode(),
    }
    pyarrow.parquet.write_table(pa.table(given), "t.parquet")
    frame = tables("t.parquet")[0].to_frame()
    assert frame.iloc[0].tolist() == [
        "90210",
        9007199254740993,
        datetime(2025, 3, 4),
        1.1,
        1,
        "Tea",
    ]
    assert list(frame["drink"].cat.categories) == ["Tea"]
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read(Path("t.parquet").read_bytes()[:-20])


def test_an_index_that_means_something_is_kept():
    pd.DataFrame({"n": [1, 5]}, index=pd.RangeIndex(2024, 2026, name="year")).to_parquet(
        "t.parquet"
    )
    assert cells(tables("t.parquet")[0]) == {"year": [2024, 2025], "n": [1, 5]}
    split = FRAME.set_index("shop").to_json(orient="split")
    assert cells(read(split)) == {"index": CLEAN["shop"], "cups": CLEAN["cups"]}


def test_awkward_frames():
    frame = pd.DataFrame(
        {
            "band": pd.cut([1, 5], [0, 2, 9]),
            "sparse": pd.arrays.SparseArray([0, 3]),
            "mixed": [1.125, "1,5"],
            "broken": pd.Series(["a\udcff", "b"], dtype=object),
        }
    )
    found = tables(frames={"f": frame})[0].to_frame()
    assert found.iloc[0].tolist() == ["(0, 2]", 0, 1.125, "a\\udcff"]


def test_a_frame_is_read_as_its_file_would_be():
    frame = pd.DataFrame(
        {
            "drink": ["Tea", " TEA", "Tea", "Total"],
            "day": ["2025-03-04", None, "2025-03-05", None],
            "paid": ["$1.50", "$2", "$3", "$6.50"],
            "zip": ["90210", "10001", "10002", None],
        }
    )
    before = frame.copy()
    assert cells(tables(frames={"f": frame})[0]) == {
        "drink": ["Tea"] * 3,
        "day": [datetime(2025, 3, 4), None, datetime(2025, 3, 5)],
        "paid": [1.5, 2, 3],
        "zip": ["90210", "10001", "10002"],
    }
    assert frame.equals(before) and len(tables(frames={"f": frame}, raw=True)[0].data) == 4


def test_tables_with_one_name_are_kept_apart(sales):
    found = tables(
        sales, sales, frames={"sales": pd.DataFrame({"mixed": [1, "a"], 2: [1.5, None]})}
    )
    assert [table.name for table in found] == ["sales_2", "sales_3", "sales"]
    assert cells(found[2]) == {"mixed": ["1", "a"], "2": [1.5, None]}
    assert '"mixed"' in found[2].warnings[0]


def test_an_open_file():
    assert (
        cells(tables(io.StringIO(TEXT))[0]) == cells(tables(io.BytesIO(TEXT.encode()))[0]) == CLEAN
    )


def test_a_folder():
    Path("in/old").mkdir(parents=True)
    for name in ("week10.csv", "week2.CSV", ".hidden.csv", "~$open.xlsx", "photo.png"):
        write(TEXT, f"in/{name}")
    write("", "in/week3.csv")
    found = tables("in")
    assert [table.name for table in found] == ["week2", "week10"]
    assert (
        '"old/" and "photo.png"' in report(found[0])
        and "week3.csv is empty" in found[0].warnings[0]
    )
    with pytest.raises(InputError, match="holds no table"):
        tables("in/old")


def test_a_file_past_the_limit_is_not_opened():
    with Path("huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 2 GB"):
        tables("huge.csv")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ",".join("c" * (limits.COLUMNS + 1)), "limit of 20,000 columns"),
        (lambda: "a,b\n1," + "x" * (limits.CELL_BYTES + 1), "limit of 16 MB"),
        (lambda: 'a,b\n1,"' + ("x" * 999 + "\n") * 17_000 + '"', "limit of 16 MB"),
        (lambda: json.dumps([{"a": "x" * (limits.CELL_BYTES + 1)}]), "limit of 16 MB"),
        (lambda: gzip.compress(bytes(2**24)) * 17, "expands past the limit of 256 MB"),
        (lambda: "\n".join(f'{{"k{n}": 1}}' for n in range(5000)), "nearly empty"),
        (lambda: "[" * 100_000, "limit of nesting"),
        (lambda: "a,b\n" + "1,2\n" * 30_000 + "," * 19_000 + "x\n", "limit of 250,000,000 cells"),
    ],
)
def test_limits(make, message):
    with pytest.raises(InputError, match=message):
        read(make())


def test_a_damaged_file_in_a_folder_is_refused_except_by_inspect():
    Path("in").mkdir()
    write(TEXT, "in/may.csv")
    write('He said,"so\nand, so on\n', "in/memo.txt")
    assert [table.name for table in tables("in")] == ["may"]
    write('shop,cups\n"Quay,10\n', "in/june.csv")
    with pytest.raises(InputError, match=r"june\.csv, line 2.*name the other files"):
        tables("in")
    (shown,) = Loader(Settings()).read(["in"], {}, ReadOptions(), for_model=False)
    assert "june.csv" in shown.warnings[0]


def test_data_that_a_folder_passes_over_is_a_warning():
    for folder in ("2025", "out", "may-data", "photos"):
        Path("in", folder).mkdir(parents=True)
    for name in ("may.csv", "2025/jan.csv", "out/a.csv", "may-data/a.pq", "dec.dbf", "a.png"):
        write(TEXT, f"in/{name}")
    (warning,) = tables("in")[0].warnings
    assert 'is not read: "2025/" and "dec.dbf".' in warning


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:hunter2@db/sales",
        "postgresql://ann:hunter2 a/b@c@db/sales",
        Path("mysql://ann:hunter2@db/sales"),
        "ftp://hunter2@files.example/a.csv",
        "s3://files.example/a.csv?sig=hunter2",
        "jdbc:sqlserver://db;password=hunter2",
        "host=db password=hunter2",
    ],
)
def test_a_refused_address_is_shown_without_its_secret(address):
    with pytest.raises(InputError) as refusal:
        tables(address)
    assert "hunter2" not in str(refusal.value)
    assert refusal.value.__cause__ is None


@pytest.fixture
def large(monkeypatch):
    """A small file takes the path of a large one."""
    monkeypatch.setattr(inputs, "LARGE_BYTES", 0)
    for name, size in (("SMALLEST_FILE", 0), ("START_BYTES", 2**10), ("SLICE_BYTES", 2**14)):
        monkeypatch.setattr(bulk, name, size)
    return "n,half\n" + "".join(f"{n},{n}.5\n" for n in range(20_000))


def test_a_file_that_is_emptied_once_it_is_in_memory_is_read_whole(large, monkeypatch):
    convert = bulk.convert_slice
    monkeypatch.setattr(bulk, "convert_slice", lambda *given: write("") and convert(*given))
    assert cells(read(large))["n"] == [*range(20_000)]


def test_memory_that_was_given_back_is_filled_again_for_a_late_stray(large):
    assert cells(read(large + "stray,1.5\n"))["n"] == [*map(str, range(20_000)), "stray"]


def test_a_file_that_changes_in_mid_read_is_refused(large, monkeypatch):
    convert = bulk.convert_slice
    monkeypatch.setattr(bulk, "convert_slice", lambda *given: write("n\n1\n") and convert(*given))
    with pytest.raises(InputError, match=r"t\.csv changed while it was being read"):
        read(large + "stray,1.5\n")


@pytest.mark.parametrize("memory", [2**30, 3])
@pytest.mark.parametrize("nested", [False, True])
def test_a_long_text_repeated_in_parquet_is_refused_before_it_expands(nested, memory, monkeypatch):
    monkeypatch.setattr("codeact.tables.store.SMALLEST_KEPT", 0)
    texts = pa.DictionaryArray.from_arrays([0] * 150_000, ["x" * 32_000])
    column = pa.ListArray.from_arrays([0] * 9000 + [*range(150_001)], texts) if nested else texts
    pyarrow.parquet.write_table(pa.table({"a": column}), "t.parquet", store_schema=False)
    for store in (None, Store(memory)):
        with pytest.raises(InputError, match="expands past the limit"):
            read_tables(["t.parquet"], {}, ReadOptions(), store=store)


@pytest.mark.parametrize("memory", [2**30, 3])
def test_a_name_in_latin_1_is_read_and_cached(memory, monkeypatch):
    monkeypatch.setattr("codeact.tables.store.SMALLEST_KEPT", 0)
    name = write(FRAME.to_parquet(), os.fsdecode(b"caf\xe9.parquet"))
    for _ in range(2):
        store = Store(memory, cache=True)
        assert cells(read_tables([name], {}, ReadOptions(), store=store)[0]) == CLEAN
