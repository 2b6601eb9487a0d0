"""Against the public data sets, where they lie beside the checkout."""

import json
import warnings

import pandas as pd
import pytest

import codeact

pytestmark = pytest.mark.filterwarnings("ignore::codeact.ReadingWarning")


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["cases", "more-cases"])
def test_the_untidy_cases(shared, name):
    folder = shared.parent / name
    for case in lines(folder / "cases.jsonl"):
        tables = codeact.load_all(folder / case["file"])
        df = next(iter(tables.values()))
        said = "".join(df.attrs["warnings"])
        if "warns" in case:
            assert case["warns"] in said, case
        elif case.get("or_says") == "encoding":  # A few letters cannot show their code page.
            assert "--encoding" in said, case
        else:
            assert eval(case["check"], {"df": df, "tables": tables}) == case["expect"], case


def test_every_table_loads(shared):
    files = [p for p in shared.rglob("*") if p.suffix.lower() in (".csv", ".xlsx", ".xls", ".ods")]
    assert len(files) > 200
    for path in files:
        assert codeact.load(path).shape[1], path


def test_clean_tables_agree_with_pandas(shared):
    for path in [*shared.glob("dabench/tables/*.csv"), *shared.glob("databench/tables/*.csv")]:
        with warnings.catch_warnings(action="ignore"):
            ours, theirs = codeact.load(path), pd.read_csv(path, float_precision="round_trip")
        titled = any("above the table" in note for note in ours.attrs["notes"])
        assert len(ours) == len(theirs) - titled, path
        for name in theirs.select_dtypes("number").columns.intersection(
            ours.select_dtypes("number").columns
        ):
            assert ours[name].astype(float).equals(theirs[name].astype(float)), (path, name)


def test_csv_spectrum(shared):
    folder, wrong = shared / "csv-spectrum", []
    for entry in lines(folder / "files.jsonl"):
        records = codeact.load(folder / entry["file"], raw=True).to_dict("records")
        if records != json.loads((folder / entry["expected"]).read_bytes()):
            wrong.append(entry["file"])
    assert wrong == ["csvs/location_coordinates.csv"]  # its expected rows are wrong at the source


def test_every_cortado_is_found(shared):
    (path,) = shared.glob("coffee/*.csv")
    df = codeact.load(path)
    assert (df["coffee_name"] == "Cortado").sum() == 292 and df.attrs["warnings"] == []


def test_the_workbook_questions_can_be_answered(shared):
    folder = shared / "workbooks"
    questions = lines(folder / "questions.jsonl")
    books = {q["files"][0]: codeact.load_all(folder / q["files"][0]) for q in questions}
    cash, vote, transit, crime, shots, purpose, census, cereals, people = books.values()

    def rows(df, **labels):
        for name, label in labels.items():
            df = df[df[name].str.startswith(label, na=False)]
        return df

    def top(df, column, label):
        return df.loc[pd.to_numeric(df[column], errors="coerce").idxmax(), label]

    flows, ridership = cash["Cash Flow 12 mo"], transit["1985-2017 ACTUALS"]
    states, divisions = vote["Table 1"], vote["Table 2"]
    crimes = crime["16tbl02"]
    new_england = rows(crimes, parent="New England", Year="2015")
    coverage = shots["SVV Coverage Trend Data"].iloc[:51].set_index("Names")
    mmr = coverage.filter(regex="MMR.*2015-16$").iloc[:, 0]
    males = rows(purpose["NZ.Stat export"].rename(columns=lambda name: name[:3]), Sex="Male")
    crops = census["DefraJuneCensus"].set_index("column_1")
    pigs = census["DefraJuneCensus totals"].set_index("column_1").loc["Total pigs"]
    yields = cereals["Regional wheat_2"].dropna(subset="Yields_3")
    answers = [
        rows(flows, section="Cash Inflows")["Jan"].sum(),
        top(rows(flows, section="Cash Outflows"), flows.columns[-2], "column_2"),
        top(states, "Response clear No no.", "column_1"),
        (divisions["Response clear No no."] > divisions["Response clear Yes no."]).sum(),
        rows(transit["1985-2017 ACTUALS totals"], **{"FARE MEDIA": "SYSTEM"})["2015 *"].iloc[0],
        rows(ridership, section="SENIOR", **{"FARE MEDIA": "CASH"})["2017"].item(),
        rows(crimes, Area="Massachusetts", Year="2016")["Motor vehicle theft"].item(),
        top(new_england, "Violent crime3 Rate per 100,000", "Area"),
        mmr.idxmin(),
        (mmr.drop("District of Columbia") >= 95).sum(),
        rows(males, Age="25")["7 -"].sum(),
        top(rows(males, Age="45"), "0 -", "Hig"),
        crops.loc[["Wheat", "Barley", "Oats"], "1900"].idxmax(),
        100 * (1 - pigs["2010"] / pigs["2000"]),
        top(cereals["UK cereal yields summary"], "Wheat", "Year (a)"),
        top(yields, "2000", "Yields_3"),
        top(people["Sheet1"], "Age", "Name"),
        people["Sheet1"]["Age"].mean(),
    ]
    assert answers == [pytest.approx(question["answer"], abs=0.01) for question in questions]


def test_the_structure_of_real_workbooks(shared):
    transit = codeact.load_all(shared / "workbooks/toronto_transit.xlsx")
    assert [df["2017"].sum() for name, df in transit.items() if "totals" not in name] == [
        533216
    ] * 3
    divisions = codeact.load(shared / "workbooks/ozmarriage.xlsx", table="Table 2")
    assert divisions["section"].str.startswith("New South Wales").sum() == 47
    assert len(divisions) == 150 and divisions["section"].notna().all()
