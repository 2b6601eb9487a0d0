"""Model-labelled everyday questions, kept aside from tuning.
The public tables come from InfiAgent-DABench."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

PUBLIC = ("arrest_expungibility", "e5_aapl")


def _pick(rng: np.random.Generator, n: int, values: str) -> Any:
    """Draw from the comma-separated values, the earlier ones more often."""
    names = values.split(", ")
    weights = np.linspace(3, 1, len(names))
    return rng.choice(names, n, p=weights / weights.sum())


def _dates(rng: np.random.Generator, n: int, start: str, end: str) -> Any:
    return np.sort(rng.choice(pd.bdate_range(start, end).strftime("%Y-%m-%d").to_numpy(), n))


def _gaps(rng: np.random.Generator, values: Any) -> Any:
    return pd.Series(values).mask(rng.random(len(values)) < 0.03)


def _insurer(rng: np.random.Generator, n: int = 1700) -> pd.DataFrame:
    d = pd.DataFrame({"claim_no": [f"CL{30001 + i}" for i in range(n)]})
    d["filed_date"] = _dates(rng, n, "2022-01-01", "2024-12-31")
    d["policy_type"] = _pick(rng, n, "Motor, Home, Travel, Pet")
    d["region"] = _pick(rng, n, "Midlands, Scotland, London, Wales, Yorkshire")
    d["adjuster"] = _pick(rng, n, "Whitlock, Nakamura, Osei, Ferreira, Dunne")
    d["claimant_age"] = rng.integers(18, 86, n)
    d["decision"] = rng.choice(["Approved", "Rejected", "Pending"], n, p=[0.7, 0.2, 0.1])
    d["amount_claimed"] = rng.lognormal(7.2, 0.9, n).round(2)
    d["days_to_decide"] = pd.Series(rng.gamma(3, 7, n).round()).where(d["decision"] != "Pending")
    return d


def _orchard(rng: np.random.Generator, n: int = 1300) -> pd.DataFrame:
    d = pd.DataFrame({"Batch Code": [f"H-{2001 + i}" for i in range(n)]})
    d["Harvest Date"] = _dates(rng, n, "2024-07-01", "2024-11-30")
    d["Farm"] = _pick(rng, n, "Larkhill, Stonebridge, Mill End, Foxcote, Ashby")
    d["Variety"] = _pick(rng, n, "Gala, Braeburn, Fuji, Cox, Jonagold, Bramley")
    d["Grade"] = _pick(rng, n, "Standard, Premium, Juice")
    d["Organic"] = _pick(rng, n, "No, Yes")
    d["Pickers"] = rng.integers(2, 15, n)
    d["Yield (kg)"] = (d["Pickers"] * rng.uniform(180, 420, n)).round(1)
    d["Sugar (Brix)"] = _gaps(rng, rng.normal(13, 1.3, n).round(1))
    return d


def _garage(rng: np.random.Generator, n: int = 2100) -> pd.DataFrame:
    d = pd.DataFrame({"JobNo": np.arange(60001, 60001 + n)})
    d["JobDate"] = _dates(rng, n, "2023-01-01", "2024-12-31")
    d["CarMake"] = _pick(rng, n, "Ford, Toyota, Skoda, Renault, Kia, Volvo")
    d["JobType"] = _pick(rng, n, "Tyres, Brakes, Exhaust, Battery, Clutch")
    d["Mechanic"] = _pick(rng, n, "Tomasz, Leila, Marcus, Yuki, Sean")
    d["Mileage"] = rng.integers(4000, 190000, n)
    d["LabourHrs"] = rng.integers(1, 15, n) / 2
    d["PartsCost"] = rng.gamma(2.5, 70, n).round(2)
    d["InvoiceAmt"] = (d["PartsCost"] + d["LabourHrs"] * 68).round(2)
    d["Warranty"] = rng.choice(["N", "Y"], n, p=[0.83, 0.17])
    return d


def _charity(rng: np.random.Generator, n: int = 2600) -> pd.DataFrame:
    d = pd.DataFrame({"DONATION_ID": np.arange(900001, 900001 + n)})
    d["RECEIVED_DT"] = _dates(rng, n, "2023-01-01", "2025-06-30")
    d["DONOR_ID"] = [f"D{i:04d}" for i in rng.integers(1, 701, n)]
    d["CAMPAIGN"] = _pick(rng, n, "Clean Water, School Meals, Flood Relief, Shelter, Wildlife")
    d["METHOD"] = _pick(rng, n, "Card, Direct Debit, Cheque, Cash")
    d["CITY"] = _gaps(rng, _pick(rng, n, "Leeds, Bristol, Glasgow, Cardiff, Norwich, Belfast"))
    d["AMOUNT"] = rng.lognormal(3.7, 1, n).round(2)
    d["RECURRING"] = _pick(rng, n, "no, yes")
    return d


def tables(shared: Path) -> dict[str, pd.DataFrame]:
    """Return each table under its file stem."""
    rng = np.random.default_rng(9353)
    frames = {"claims": _insurer(rng), "harvests": _orchard(rng)}
    frames |= {"repairs": _garage(rng), "donations": _charity(rng)}
    for stem in PUBLIC:
        frames[stem] = pd.read_csv(shared / "dabench" / "tables" / f"{stem}.csv")
    return frames


def _top(scores: Any, n: int = 1) -> Any:
    """Return the label of the highest score, or a list of the n highest; refuse a tie."""
    ranked = scores.dropna().sort_values(ascending=False)
    if ranked.iloc[n - 1] == ranked.iloc[n]:
        raise ValueError(f"tie at rank {n}")
    labels = ranked.index[:n].tolist()
    return labels[0] if n == 1 else labels


def _ask_insurer(d: Any) -> dict[str, object]:
    when, amount, kind = pd.to_datetime(d.filed_date).dt, d.amount_claimed, d.policy_type
    rejected = d.decision == "Rejected"
    return {
        "How many motor claims were rejected?": ((kind == "Motor") & rejected).sum(),
        "total amount claimed in wales": amount[d.region == "Wales"].sum(),
        "How many days does Osei take to decide a claim, on average?": (
            d.days_to_decide[d.adjuster == "Osei"].mean()
        ),
        "Which adjuster has the most claims still pending?": _top(
            d.adjuster[d.decision == "Pending"].value_counts()
        ),
        "What percentage of all travel claims are approved?": (
            (d.decision[kind == "Travel"] == "Approved").mean() * 100
        ),
        "What is the median amount claimed on home policies?": amount[kind == "Home"].median(),
        "In which year were the fewest claims filed?": _top(-when.year.value_counts()),
        "claims over 5,000 from people younger than 30, how many": (
            (amount > 5000) & (d.claimant_age < 30)
        ).sum(),
        "Which region has the highest average claim amount?": _top(amount.groupby(d.region).mean()),
        "How big was the largest claim filed in 2023?": amount[when.year == 2023].max(),
    }


def _ask_orchard(d: Any) -> dict[str, object]:
    when = pd.to_datetime(d["Harvest Date"]).dt
    kg, sugar, organic = d["Yield (kg)"], d["Sugar (Brix)"], d.Organic == "Yes"
    return {
        "How many organic batches came from Mill End?": (organic & (d.Farm == "Mill End")).sum(),
        "How many kilos of Gala did we harvest in September?": (
            kg[(d.Variety == "Gala") & (when.month == 9)].sum()
        ),
        "avg brix for braeburn": sugar[d.Variety == "Braeburn"].mean(),
        "What are the top 3 varieties by total yield?": _top(kg.groupby(d.Variety).sum(), 3),
        "What percentage of batches were graded Premium?": (d.Grade == "Premium").mean() * 100,
        "Give the code of the batch with the biggest yield.": _top(kg.set_axis(d["Batch Code"])),
        "How many batches are missing a sugar reading?": sugar.isna().sum(),
        "Median yield of batches with at least 10 pickers?": kg[d.Pickers >= 10].median(),
        "which farm had the fewest juice grade batches": _top(
            -d.Farm[d.Grade == "Juice"].value_counts()
        ),
        "Count the batches harvested before 2024-08-15.": (d["Harvest Date"] < "2024-08-15").sum(),
    }


def _ask_garage(d: Any) -> dict[str, object]:
    when, bill, job = pd.to_datetime(d.JobDate).dt, d.InvoiceAmt, d.JobType
    return {
        "How many brake jobs did we do on Toyotas?": (
            (job == "Brakes") & (d.CarMake == "Toyota")
        ).sum(),
        "How many hours of labour did Leila put in during 2024?": (
            d.LabourHrs[(d.Mechanic == "Leila") & (when.year == 2024)].sum()
        ),
        "What's the average invoice for a clutch job?": bill[job == "Clutch"].mean(),
        "Who did the most warranty jobs?": _top(d.Mechanic[d.Warranty == "Y"].value_counts()),
        "Name the month of 2023 with the highest invoiced total.": _top(
            bill[when.year == 2023].groupby(when.month_name()).sum()
        ),
        "What percentage of jobs took more than 5 labour hours?": (d.LabourHrs > 5).mean() * 100,
        "lowest mileage on a volvo": d.Mileage[d.CarMake == "Volvo"].min(),
        "Total parts cost of the jobs not under warranty": d.PartsCost[d.Warranty == "N"].sum(),
        "Which make has the lowest average parts cost?": _top(
            -d.groupby("CarMake").PartsCost.mean()
        ),
        "number of jobs done on a Friday": (when.day_name() == "Friday").sum(),
    }


def _ask_charity(d: Any) -> dict[str, object]:
    when, gift, cause = pd.to_datetime(d.RECEIVED_DT).dt, d.AMOUNT, d.CAMPAIGN
    return {
        "How much did Flood Relief raise altogether?": gift[cause == "Flood Relief"].sum(),
        "How many donations came in during December 2024?": (
            (when.year == 2024) & (when.month == 12)
        ).sum(),
        "How many distinct donors gave to Wildlife?": d.DONOR_ID[cause == "Wildlife"].nunique(),
        "median cheque donation": gift[d.METHOD == "Cheque"].median(),
        "Which donor has given the most money in total?": _top(gift.groupby(d.DONOR_ID).sum()),
        "What percentage of the donations from Glasgow are recurring?": (
            (d.RECURRING[d.CITY == "Glasgow"] == "yes").mean() * 100
        ),
        "top 2 cities by amount raised in 2025": _top(
            gift[when.year == 2025].groupby(d.CITY).sum(), 2
        ),
        "What is the mean size of a recurring donation?": gift[d.RECURRING == "yes"].mean(),
        "How many cash gifts were 100 or more?": ((d.METHOD == "Cash") & (gift >= 100)).sum(),
        "On which day of the week do we get the highest number of donations?": _top(
            when.day_name().value_counts()
        ),
    }


def _ask_arrests(d: Any) -> dict[str, object]:
    n, felony = d.Count, d.Offense_Type == "felony"
    return {
        "How many rows are felonies?": felony.sum(),
        "sum of Count for robbery": n[d.Offense == "Robbery"].sum(),
        "How many different offenses are listed for 2010?": d.Offense[d.Date == 2010].nunique(),
        "Which category has the smallest total count?": _top(-n.groupby(d.Category).sum()),
        "What percentage of the rows are expungible?": d.Expungible.mean() * 100,
        "What is the average Count per row for age 17?": n[d.Age == 17].mean(),
        "In which year was the summed count of felonies highest?": _top(
            n[felony].groupby(d.Date).sum()
        ),
        "youngest age recorded for aggravated assault": (
            d.Age[d.Offense == "Aggravated Assault"].min()
        ),
        "How many rows have an age under 16 and a count above 100?": (
            (d.Age < 16) & (n > 100)
        ).sum(),
        "What is the median of Count over the Crimes Against Society rows?": (
            n[d.Category == "Crimes Against Society"].median()
        ),
    }


def _ask_apple(d: Any) -> dict[str, object]:
    when = pd.to_datetime(d.Date).dt
    year, month = when.year, when.month
    return {
        "What was the mean daily volume in 2015?": d.Volume[year == 2015].mean(),
        "On which date was the close lowest? (YYYY-MM-DD)": _top(-d.set_index("Date").Close),
        "How many trading days were there in November 2014?": (
            (year == 2014) & (month == 11)
        ).sum(),
        "highest open in 2016": d.Open[year == 2016].max(),
        "How many shares changed hands in total in August 2015?": (
            d.Volume[(year == 2015) & (month == 8)].sum()
        ),
        "Which year had the highest average closing price?": _top(d.Close.groupby(year).mean()),
        "What did the stock close at on 2016-06-24?": d.Close[d.Date == "2016-06-24"].item(),
        "median close 2014": d.Close[year == 2014].median(),
        "On what percentage of days was the volume above 50 million?": (
            (d.Volume > 50e6).mean() * 100
        ),
        "On how many days in 2016 was the low under 95?": ((year == 2016) & (d.Low < 95)).sum(),
    }


def questions(frames: dict[str, pd.DataFrame]) -> list[tuple[str, str, object]]:
    """Return (file stem, question, answer as a plain JSON value) for each question."""
    stems = ("claims", "harvests", "repairs", "donations", *PUBLIC)
    askers = (_ask_insurer, _ask_orchard, _ask_garage, _ask_charity, _ask_arrests, _ask_apple)
    return [
        (stem, question, answer.item() if isinstance(answer, np.generic) else answer)
        for stem, ask in zip(stems, askers, strict=True)
        for question, answer in ask(frames[stem]).items()
    ]
