"""Model-labelled everyday questions, kept aside from tuning.
The public tables come from InfiAgent-DABench."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

PUBLIC = ("Credit", "titanic_test", "YAHOO-BTC_USD_D")


def _pick(rng: np.random.Generator, n: int, values: str) -> Any:
    """Draw from the comma-separated values, the earlier ones more often."""
    names = values.split(", ")
    weights = np.linspace(3, 1, len(names))
    return rng.choice(names, n, p=weights / weights.sum())


def _dates(rng: np.random.Generator, n: int, start: str, end: str) -> Any:
    return np.sort(rng.choice(pd.bdate_range(start, end).strftime("%Y-%m-%d").to_numpy(), n))


def _gaps(rng: np.random.Generator, values: Any) -> Any:
    return pd.Series(values).mask(rng.random(len(values)) < 0.03)


def _clinic(rng: np.random.Generator, n: int = 1800) -> pd.DataFrame:
    d = pd.DataFrame({"appointment_id": [f"A{10001 + i}" for i in range(n)]})
    d["appointment_date"] = _dates(rng, n, "2023-01-01", "2024-12-31")
    d["patient_age"] = rng.integers(2, 91, n)
    d["doctor"] = _pick(rng, n, "Dr. Okafor, Dr. Lindqvist, Dr. Patel, Dr. Moreau, Dr. Chen")
    d["department"] = _pick(rng, n, "General Practice, Physiotherapy, Dermatology, Cardiology")
    d["visit_type"] = _pick(rng, n, "Consultation, Follow-up, Screening, Vaccination")
    d["status"] = rng.choice(["Completed", "Cancelled", "No-show"], n, p=[0.8, 0.12, 0.08])
    d["insured"] = _pick(rng, n, "yes, no")
    seen = d["status"] == "Completed"
    d["wait_minutes"] = _gaps(rng, rng.gamma(2, 9, n).round()).where(seen)
    d["fee"] = np.where(seen, rng.uniform(25, 220, n).round(2), 0.0)
    return d


def _haulier(rng: np.random.Generator, n: int = 2400) -> pd.DataFrame:
    d = pd.DataFrame({"Shipment Ref": [f"SH-{50001 + i}" for i in range(n)]})
    d["Dispatch Date"] = _dates(rng, n, "2022-01-01", "2024-12-31")
    d["Customer"] = _pick(
        rng, n, "Alder Foods, Brandt Steel, Corvo Retail, Delta Paper, Elm Timber, Fenwick Labs"
    )
    d["Origin Depot"] = _pick(rng, n, "Rotterdam, Antwerp, Duisburg")
    d["Destination City"] = _pick(rng, n, "Paris, Hamburg, Lyon, Munich, Milan, Prague, Vienna")
    d["Cargo Type"] = _pick(rng, n, "Palletised, Refrigerated, Bulk, Hazardous")
    d["Driver"] = _gaps(rng, _pick(rng, n, "Kowalski, Jansen, Silva, Novak, Haddad, Berger"))
    d["Weight (kg)"] = rng.integers(300, 24000, n)
    d["Distance (km)"] = rng.integers(300, 1250, n)
    charge = d["Distance (km)"] * rng.uniform(0.9, 1.5, n) + d["Weight (kg)"] * 0.02
    d["Freight Charge (EUR)"] = charge.round(2)
    d["Fuel Used (L)"] = _gaps(rng, (d["Distance (km)"] * rng.uniform(0.26, 0.38, n)).round(1))
    d["On Time"] = rng.choice(["Yes", "No"], n, p=[0.85, 0.15])
    return d


def _library(rng: np.random.Generator, n: int = 950) -> pd.DataFrame:
    d = pd.DataFrame({"LoanID": np.arange(7001, 7001 + n)})
    d["CheckoutDate"] = _dates(rng, n, "2024-01-01", "2025-06-30")
    d["MemberNo"] = [f"M{i:03d}" for i in rng.integers(1, 181, n)]
    d["MemberType"] = _pick(rng, n, "Adult, Child, Student, Senior")
    d["Branch"] = _pick(rng, n, "Central, Riverside, Northgate, Old Town")
    d["Genre"] = _gaps(rng, _pick(rng, n, "Mystery, Fantasy, Biography, Romance, History, Travel"))
    d["ItemFormat"] = _pick(rng, n, "Paperback, Hardback, Audiobook, DVD")
    d["PubYr"] = rng.integers(1975, 2024, n)
    d["Renewed"] = _pick(rng, n, "N, Y")
    d["DaysOverdue"] = np.where(rng.random(n) < 0.3, rng.integers(1, 41, n), 0)
    d["FineAmt"] = (d["DaysOverdue"] * np.where(d["ItemFormat"] == "DVD", 0.5, 0.2)).round(2)
    return d


def tables(shared: Path) -> dict[str, pd.DataFrame]:
    """Return each table under its file stem."""
    rng = np.random.default_rng(4817)
    frames = {"appointments": _clinic(rng), "shipments": _haulier(rng), "loans": _library(rng)}
    for stem in PUBLIC:
        d = pd.read_csv(shared / "dabench" / "tables" / f"{stem}.csv")
        frames[stem] = d.drop(columns="Unnamed: 0", errors="ignore")
    return frames


def _top(scores: Any, n: int = 1) -> Any:
    """Return the label of the highest score, or a list of the n highest; refuse a tie."""
    ranked = scores.dropna().sort_values(ascending=False)
    if ranked.iloc[n - 1] == ranked.iloc[n]:
        raise ValueError(f"tie at rank {n}")
    labels = ranked.index[:n].tolist()
    return labels[0] if n == 1 else labels


def _ask_clinic(d: Any) -> dict[str, object]:
    when = pd.to_datetime(d.appointment_date).dt
    done = d[d.status == "Completed"]
    return {
        "How many appointments were cancelled in 2024?": (
            (d.status == "Cancelled") & (when.year == 2024)
        ).sum(),
        "total fees for dermatology": d.fee[d.department == "Dermatology"].sum(),
        "On average, how many minutes did Dr. Patel's patients wait?": (
            d.wait_minutes[d.doctor == "Dr. Patel"].mean()
        ),
        "Which physician had the most no-shows?": _top(
            d.doctor[d.status == "No-show"].value_counts()
        ),
        "What percentage of appointments were for uninsured patients?": (
            (d.insured == "no").mean() * 100
        ),
        "Which month of 2023 had the most appointments? Give the month's name.": _top(
            when.month_name()[when.year == 2023].value_counts()
        ),
        "What is the median fee for completed follow-ups?": (
            done.fee[done.visit_type == "Follow-up"].median()
        ),
        "number of cardiology appointments with a patient older than 65": (
            (d.department == "Cardiology") & (d.patient_age > 65)
        ).sum(),
        "Which department has the shortest average wait?": _top(
            -d.groupby("department").wait_minutes.mean()
        ),
        "How many screenings were scheduled on a Monday, whatever their status?": (
            (d.visit_type == "Screening") & (when.day_name() == "Monday")
        ).sum(),
    }


def _ask_haulier(d: Any) -> dict[str, object]:
    when = pd.to_datetime(d["Dispatch Date"]).dt
    charge, weight, km = d["Freight Charge (EUR)"], d["Weight (kg)"], d["Distance (km)"]
    cargo, city, depot = d["Cargo Type"], d["Destination City"], d["Origin Depot"]
    return {
        "How many shipments went from Antwerp to Milan?": (
            (depot == "Antwerp") & (city == "Milan")
        ).sum(),
        "How much did we charge Brandt Steel in total in 2023?": (
            charge[(d.Customer == "Brandt Steel") & (when.year == 2023)].sum()
        ),
        "avg weight of refrigerated shipments": weight[cargo == "Refrigerated"].mean(),
        "Who are our top 3 customers by total freight charge?": _top(
            charge.groupby(d.Customer).sum(), 3
        ),
        "Which driver had the most late deliveries?": _top(
            d.Driver[d["On Time"] == "No"].value_counts()
        ),
        "What percentage of the shipments out of Rotterdam were on time?": (
            (d["On Time"][depot == "Rotterdam"] == "Yes").mean() * 100
        ),
        "How many kg was the heaviest hazardous load?": weight[cargo == "Hazardous"].max(),
        "In which year was the total distance highest?": _top(km.groupby(when.year).sum()),
        "Total fuel used for shipments dispatched in March 2024": (
            d["Fuel Used (L)"][(when.year == 2024) & (when.month == 3)].sum()
        ),
        "Which destination city received the fewest shipments over 15,000 kg?": _top(
            -city[weight > 15000].value_counts()
        ),
    }


def _ask_library(d: Any) -> dict[str, object]:
    when = pd.to_datetime(d.CheckoutDate).dt
    return {
        "How many loans at the Riverside branch were renewed?": (
            (d.Branch == "Riverside") & (d.Renewed == "Y")
        ).sum(),
        "What do the fines on DVDs add up to?": d.FineAmt[d.ItemFormat == "DVD"].sum(),
        "mean days overdue across all student loans": (
            d.DaysOverdue[d.MemberType == "Student"].mean()
        ),
        "Which genre do children borrow most often?": _top(
            d.Genre[d.MemberType == "Child"].value_counts()
        ),
        "How many different members checked something out in 2025?": (
            d.MemberNo[when.year == 2025].nunique()
        ),
        "Which day of the week has the most checkouts?": _top(when.day_name().value_counts()),
        "How many hardback loans were for titles published before 2000?": (
            (d.ItemFormat == "Hardback") & (d.PubYr < 2000)
        ).sum(),
        "which branch has the lowest total fine amount": _top(-d.groupby("Branch").FineAmt.sum()),
        "How many loans have no genre recorded?": d.Genre.isna().sum(),
        "Count the loans checked out on or after 2024-10-01 that were at least 14 days overdue.": (
            (d.CheckoutDate >= "2024-10-01") & (d.DaysOverdue >= 14)
        ).sum(),
    }


def _ask_credit(d: Any) -> dict[str, object]:
    student, married = d.Student == "Yes", d.Married == "Yes"
    return {
        "How many married women are there?": (married & (d.Gender == "Female")).sum(),
        "What's the average balance of students?": d.Balance[student].mean(),
        "Which ethnicity has the highest average credit limit?": _top(
            d.groupby("Ethnicity").Limit.mean()
        ),
        "median income, age 60 and over": d.Income[d.Age >= 60].median(),
        "What percentage of customers have a zero balance?": (d.Balance == 0).mean() * 100,
        "Total balance of people with more than 4 cards": d.Balance[d.Cards > 4].sum(),
        "How old is the oldest student?": d.Age[student].max(),
        "What is the lowest rating among unmarried customers?": d.Rating[~married].min(),
        "how many have a limit above 5000 and a rating below 400": (
            (d.Limit > 5000) & (d.Rating < 400)
        ).sum(),
        "What is the most common number of cards among Asian customers?": _top(
            d.Cards[d.Ethnicity == "Asian"].value_counts()
        ),
    }


def _ask_titanic(d: Any) -> dict[str, object]:
    male = d.Sex == "male"
    return {
        "How many males travelled in third class?": (male & (d.Pclass == 3)).sum(),
        "average fare for female passengers": d.Fare[~male].mean(),
        "What is the name of the oldest passenger?": _top(d.set_index("Name").Age),
        "What is the median age in first class?": d.Age[d.Pclass == 1].median(),
        "How many passengers are under 18?": (d.Age < 18).sum(),
        "Which Pclass has the fewest passengers who embarked at S?": _top(
            -d.Pclass[d.Embarked == "S"].value_counts()
        ),
        "What percentage of passengers have a missing cabin?": d.Cabin.isna().mean() * 100,
        "Sum of the fares paid by passengers who boarded at Q": d.Fare[d.Embarked == "Q"].sum(),
        "highest ticket price in 2nd class": d.Fare[d.Pclass == 2].max(),
        "How many female passengers over 30 paid a fare of more than 50?": (
            ~male & (d.Age > 30) & (d.Fare > 50)
        ).sum(),
    }


def _ask_bitcoin(d: Any) -> dict[str, object]:
    when = pd.to_datetime(d.Date).dt
    year, month = when.year, when.month
    return {
        "What was the average closing price in 2017?": d.Close[year == 2017].mean(),
        "On what date was the volume highest? (YYYY-MM-DD)": _top(d.set_index("Date").Volume),
        "On how many days in 2019 did bitcoin close above 10,000?": (
            (year == 2019) & (d.Close > 10000)
        ).sum(),
        "lowest low in 2018": d.Low[year == 2018].min(),
        "Total volume traded in February 2015": d.Volume[(year == 2015) & (month == 2)].sum(),
        "Name the month of 2016 with the highest average close.": _top(
            d.Close[year == 2016].groupby(when.month_name()).mean()
        ),
        "Which 3 years had the largest total volume?": _top(d.Volume.groupby(year).sum(), 3),
        "What was the opening price on 2020-03-12?": d.Open[d.Date == "2020-03-12"].item(),
        "median high on sundays in 2019": (
            d.High[(year == 2019) & (when.day_name() == "Sunday")].median()
        ),
        "How many days had a close higher than the open?": (d.Close > d.Open).sum(),
    }


def questions(frames: dict[str, pd.DataFrame]) -> list[tuple[str, str, object]]:
    """Return (file stem, question, answer as a plain JSON value) for each question."""
    stems = ("appointments", "shipments", "loans", *PUBLIC)
    askers = (_ask_clinic, _ask_haulier, _ask_library, _ask_credit, _ask_titanic, _ask_bitcoin)
    return [
        (stem, question, answer.item() if isinstance(answer, np.generic) else answer)
        for stem, ask in zip(stems, askers, strict=True)
        for question, answer in ask(frames[stem]).items()
    ]
