"""Model-labelled everyday questions for tuning.
The public tables (auto-mpg, election2016, weather_train) are from InfiAgent-DABench."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Answers = dict[str, object]


def _pick(rng: np.random.Generator, n: int, weights: dict[Any, int]) -> pd.Series:
    p = np.array(list(weights.values()))
    return pd.Series(rng.choice(list(weights), n, p=p / p.sum()))


def _dates(rng: np.random.Generator, n: int, start: str, end: str) -> pd.Series:
    return pd.Series(np.sort(rng.choice(pd.date_range(start, end).strftime("%Y-%m-%d"), n)))


def _orders(rng: np.random.Generator, n: int = 2400) -> pd.DataFrame:
    kind = _pick(rng, n, {"Clothing": 6, "Books": 5, "Electronics": 3, "Toys": 3, "Garden": 2})
    price = kind.map({"Clothing": 35, "Books": 14, "Electronics": 120, "Toys": 22, "Garden": 48})
    d = pd.DataFrame({"order_id": np.arange(n) + 10001})
    d["order_date"] = _dates(rng, n, "2023-01-01", "2024-12-31")
    d["customer_id"] = [f"C{i:04}" for i in rng.integers(1, 800, n)]
    d["country"] = _pick(rng, n, {"Germany": 7, "France": 5, "Spain": 4, "Italy": 3, "Poland": 2})
    d["category"] = kind
    d["quantity"] = _pick(rng, n, {1: 10, 2: 5, 3: 3, 4: 1, 6: 1})
    d["order_total"] = (price * d["quantity"] * rng.lognormal(0, 0.4, n)).round(2)
    d["shipping_cost"] = _pick(rng, n, {0.0: 3, 3.95: 4, 6.5: 2, 12.9: 1})
    d["payment_method"] = _pick(rng, n, {"credit card": 5, "paypal": 3, "bank transfer": 2})
    d["gift_wrap"] = _pick(rng, n, {"no": 6, "yes": 1})
    d["is_returned"] = _pick(rng, n, {0: 9, 1: 1})
    d["rating"] = _pick(rng, n, {1: 1, 2: 1, 3: 3, 4: 7, 5: 8}).mask(rng.random(n) < 0.08)
    return d


def _tickets(rng: np.random.Generator, n: int = 1500) -> pd.DataFrame:
    d = pd.DataFrame({"TicketID": [f"HD-{i + 4001}" for i in range(n)]})
    d["CreatedDate"] = _dates(rng, n, "2024-01-01", "2025-06-30")
    d["Priority"] = _pick(rng, n, {"Low": 6, "Medium": 8, "High": 4, "Critical": 1})
    d["Category"] = _pick(rng, n, {"Software": 6, "Hardware": 4, "Network": 3, "Printer": 2})
    d["Channel"] = _pick(rng, n, {"Email": 5, "Phone": 3, "Chat": 2, "Portal": 4})
    d["Technician"] = _pick(rng, n, {"Amira": 5, "Ben": 4, "Chloe": 6, "Diego": 3, "Priya": 5})
    d["Status"] = _pick(rng, n, {"Closed": 17, "Open": 2, "On Hold": 1})
    closed = d["Status"] == "Closed"
    d["FirstResponseMins"] = rng.lognormal(3.4, 0.9, n).astype(int) + 1
    hours = d["FirstResponseMins"] / 60 + rng.gamma(1.5, 14, n)
    d["ResolutionHrs"] = hours.round(1).where(closed)
    d["Escalated"] = _pick(rng, n, {"No": 5, "Yes": 1})
    d["SLABreached"] = (hours > 40).astype(int)
    d["CSAT"] = _pick(rng, n, {1: 1, 2: 2, 3: 3, 4: 6, 5: 6}).where(closed)
    return d


def _staff(rng: np.random.Generator, n: int = 340) -> pd.DataFrame:
    first = "Ada Bruno Carla Dev Elif Finn Grace Hugo Ines Jon Kemi Liam Mei Noor Omar Paula Ravi"
    last = "Adams Baker Chen Diaz Evans Fox Gupta Hill Ito Jones Khan Lopez Meyer Novak Okafor Park"
    last += " Quinn Rossi Silva Tran Usman Vogel Walsh Young"
    names = [f"{a} {b}" for a in first.split() for b in last.split()]
    teams = {"Engineering": 7, "Sales": 5, "Operations": 4, "Finance": 3, "Human Resources": 1}
    d = pd.DataFrame({"Full Name": rng.choice(names, n, replace=False)})
    d["Department"] = _pick(rng, n, teams)
    d["Job Level"] = _pick(rng, n, {"Junior": 5, "Senior": 4, "Manager": 2})
    d["Office"] = _pick(rng, n, {"Boston": 5, "Denver": 3, "Austin": 3, "San Diego": 2})
    d["Hire Date"] = _dates(rng, n, "2014-01-01", "2024-12-31")
    d["Age (years)"] = rng.integers(28, 65, n)
    pay = d["Job Level"].map({"Junior": 54000, "Senior": 82000, "Manager": 105000})
    d["Annual Salary (USD)"] = (pay * rng.lognormal(0, 0.14, n)).round(-1).astype(int)
    d["Commute (km)"] = pd.Series(rng.gamma(2, 8, n)).round(1).mask(rng.random(n) < 0.04)
    d["Sick Days"] = rng.poisson(4, n)
    d["Part Time"] = _pick(rng, n, {"No": 4, "Yes": 1})
    d["Union Member"] = _pick(rng, n, {0: 2, 1: 1})
    return d


def _bookings(rng: np.random.Generator, n: int = 1800) -> pd.DataFrame:
    arrival = _dates(rng, n, "2023-01-01", "2024-12-31")
    booked = pd.to_datetime(arrival) - pd.to_timedelta(rng.integers(0, 120, n), unit="D")
    d = pd.DataFrame({"booking_ref": [f"B{i + 70001}" for i in range(n)]})
    d["booking_date"] = booked.dt.strftime("%Y-%m-%d")
    d["arrival_date"] = arrival
    d["room_type"] = _pick(rng, n, {"Single": 4, "Double": 9, "Family": 3, "Suite": 1})
    d["source"] = _pick(rng, n, {"Website": 6, "Expedia": 4, "Phone": 2, "Tour Operator": 2})
    homes = {"Ireland": 6, "Germany": 4, "Canada": 3, "Japan": 2, "Brazil": 1, "Norway": 2}
    d["guest_country"] = _pick(rng, n, homes).mask(rng.random(n) < 0.02)
    d["guests"] = rng.integers(
        1, d["room_type"].map({"Single": 2, "Double": 3, "Family": 6, "Suite": 5})
    )
    d["nights"] = rng.geometric(0.33, n)
    rate = d["room_type"].map({"Single": 80, "Double": 115, "Family": 160, "Suite": 270})
    d["nightly_rate"] = (rate * rng.lognormal(0, 0.15, n)).round(2)
    d["total_price"] = (d["nightly_rate"] * d["nights"]).round(2)
    d["breakfast"] = _pick(rng, n, {"yes": 3, "no": 2})
    d["cancelled"] = _pick(rng, n, {0: 6, 1: 1})
    return d


def tables(shared: Path) -> dict[str, pd.DataFrame]:
    """Return each table by its file stem."""
    rng = np.random.default_rng(2718)
    frames = {"orders": _orders(rng), "tickets": _tickets(rng)}
    frames |= {"staff": _staff(rng), "bookings": _bookings(rng)}
    for stem in ("auto-mpg", "election2016", "weather_train"):
        d = pd.read_csv(shared / "dabench" / "tables" / f"{stem}.csv")
        frames[stem] = d.loc[:, ~d.columns.str.startswith("Unnamed")]
    return frames


def _top(scores: pd.Series, n: int = 1) -> object:
    """Return the label of the highest score, or a list of the n highest; refuse a tie."""
    ranked = scores.dropna().sort_values(ascending=False)
    if len(ranked) <= n or ranked.iloc[n - 1] == ranked.iloc[n]:
        raise ValueError(f"no clear top {n}: {ranked.head(n + 1)}")
    labels = ranked.index[:n].tolist()
    return labels[0] if n == 1 else labels


def _ask_orders(d: pd.DataFrame) -> Answers:
    when, total, kept = pd.to_datetime(d.order_date).dt, d.order_total, d[d.is_returned == 0]
    france, books, y24 = d.country == "France", d.category == "Books", when.year == 2024
    paypal, wrapped = d.payment_method == "paypal", d.gift_wrap == "yes"
    electronics, march = d.category == "Electronics", d[y24 & (when.month == 3)]
    return {
        "How many orders from France were paid with PayPal?": (france & paypal).sum(),
        "total revenue in 2024, going by order total": total[y24].sum(),
        "What's the average order total for Electronics?": total[electronics].mean(),
        "How many books did we sell in units, returns included?": d.quantity[books].sum(),
        "What percentage of orders were returned?": d.is_returned.mean() * 100,
        "Which country has the highest average rating?": _top(d.groupby("country").rating.mean()),
        "Top 3 categories by summed order total, leaving out returned orders": _top(
            kept.groupby("category").order_total.sum(), 3
        ),
        "Which month of 2023 had the most orders?": _top(
            when.month_name()[when.year == 2023].value_counts()
        ),
        "number of gift wrapped orders over 100": (wrapped & (total > 100)).sum(),
        "How many different customers ordered in March 2024?": march.customer_id.nunique(),
        "Mean delivery cost on Spanish orders?": d.shipping_cost[d.country == "Spain"].mean(),
        "Which coupon code was used most often?": None,
    }


def _ask_tickets(d: pd.DataFrame) -> Answers:
    when, hours, reply = pd.to_datetime(d.CreatedDate).dt, d.ResolutionHrs, d.FirstResponseMins
    escalated, high, phone = d.Escalated == "Yes", d.Priority == "High", d.Channel == "Phone"
    network, priya = d.Category == "Network", (d.Technician == "Priya") & (when.year == 2024)
    return {
        "how many tickets are on hold": (d.Status == "On Hold").sum(),
        "How many high priority tickets got escalated?": (high & escalated).sum(),
        "On average, how many hours does it take to resolve a network ticket?": hours[
            network
        ].mean(),
        "median first response mins for phone tickets": reply[phone].median(),
        "Who has the most closed tickets?": _top(d.Technician[d.Status == "Closed"].value_counts()),
        "Which channel gets the lowest average satisfaction score?": _top(
            -d.groupby("Channel").CSAT.mean()
        ),
        "What percentage of Critical tickets breached the SLA?": d.SLABreached[
            d.Priority == "Critical"
        ].mean()
        * 100,
        "On which day of the week are the most tickets created?": _top(
            when.day_name().value_counts()
        ),
        "Count the tickets raised on or after 2025-03-01 that aren't closed.": (
            (d.CreatedDate >= "2025-03-01") & (d.Status != "Closed")
        ).sum(),
        "Total resolution hours on Priya's tickets created in 2024": hours[priya].sum(),
        "Which ticket waited longest for a first response? Give the ID.": _top(
            reply.set_axis(d.TicketID)
        ),
        "How many tickets have no CSAT?": d.CSAT.isna().sum(),
    }


def _ask_staff(d: pd.DataFrame) -> Answers:
    pay, age, team, level = d["Annual Salary (USD)"], d["Age (years)"], d.Department, d["Job Level"]
    hired, finance, denver = d["Hire Date"], team == "Finance", d.Office == "Denver"
    sick, union, years = d["Sick Days"], d["Union Member"] == 1, pd.to_datetime(hired).dt.year
    return {
        "headcount in HR": (team == "Human Resources").sum(),
        "What is the average annual salary in Engineering?": pay[team == "Engineering"].mean(),
        "How many managers work in the Denver office?": ((level == "Manager") & denver).sum(),
        "What do the salaries of our part-timers add up to?": pay[d["Part Time"] == "Yes"].sum(),
        "Who are the three best paid employees?": _top(pay.set_axis(d["Full Name"]), 3),
        "Which department has the fewest sick days per person?": _top(-sick.groupby(team).mean()),
        "In which year did we hire the most people?": _top(years.value_counts()),
        "How many staff older than 50 are not union members?": ((age > 50) & ~union).sum(),
        "longest commute in san diego, in km": d["Commute (km)"][d.Office == "San Diego"].max(),
        "What's the most recent hire date in Finance?": hired[finance].max(),
        "Median age of people who joined before 2018?": age[hired < "2018-01-01"].median(),
        "What is the average bonus in Sales?": None,
    }


def _ask_bookings(d: pd.DataFrame) -> Answers:
    arrival, booked = pd.to_datetime(d.arrival_date).dt, pd.to_datetime(d.booking_date).dt
    live, price, suite = d.cancelled == 0, d.total_price, d.room_type == "Suite"
    family, y24 = d[d.room_type == "Family"], arrival.year == 2024
    feb24, japan = (booked.year == 2024) & (booked.month == 2), d.guest_country == "Japan"
    expedia, homes = d.source == "Expedia", d.guest_country.value_counts()
    return {
        "How many cancellations came from Expedia bookings?": d.cancelled[expedia].sum(),
        "avg nightly rate for suites": d.nightly_rate[suite].mean(),
        "Sum the total price of bookings arriving in 2024 that were not cancelled.": price[
            y24 & live
        ].sum(),
        "How many reservations were made in February 2024?": feb24.sum(),
        "For arrivals in 2024, which month has the most bookings?": _top(
            arrival.month_name()[y24].value_counts()
        ),
        "What are the top 3 guest countries by number of bookings?": _top(homes, 3),
        "What percentage of Family room bookings include breakfast?": (
            family.breakfast == "yes"
        ).mean()
        * 100,
        "Average length of stay for bookings from Japan?": d.nights[japan].mean(),
        "bookings with at least 7 nights and no breakfast, how many": (
            (d.nights >= 7) & (d.breakfast == "no")
        ).sum(),
        "Which source has the highest cancellation rate?": _top(
            d.groupby("source").cancelled.mean()
        ),
        "How many bookings have a Saturday arrival?": (arrival.day_name() == "Saturday").sum(),
        "What's the lowest total price for a Double booked via the website?": price[
            (d.room_type == "Double") & (d.source == "Website")
        ].min(),
    }


def _ask_cars(d: pd.DataFrame) -> Answers:
    four, year, power = d.cylinders == 4, d.modelyear, d.horsepower
    return {
        "How many cars have 6 cylinders?": (d.cylinders == 6).sum(),
        "average mpg of four-cylinder cars": d.mpg[four].mean(),
        "How much does the heaviest car weigh?": d.weight.max(),
        "Which model year has the best average fuel economy? Two digits is fine.": _top(
            d.groupby("modelyear").mpg.mean()
        ),
        "What is the median horsepower for origin 3?": power[d.origin == 3].median(),
        "How many cars get more than 30 miles per gallon and weigh under 2200?": (
            (d.mpg > 30) & (d.weight < 2200)
        ).sum(),
        "What percentage of the cars have over 150 hp?": (power > 150).mean() * 100,
        "Mean engine size of the 1975 models?": d.displacement[year == 75].mean(),
        "which origin has the fewest cars": _top(-d.origin.value_counts()),
        "Lowest mpg among cars that don't have 8 cylinders?": d.mpg[d.cylinders != 8].min(),
        "What's the average acceleration for model years 76 through 79?": d.acceleration[
            year.between(76, 79)
        ].mean(),
        "What is the average price of an 8 cylinder car?": None,
    }


def _ask_election(d: pd.DataFrame) -> Answers:
    state, county, votes, dem = d.state_abbr, d.county_name, d.total_votes, d.votes_dem
    ohio, texas, florida = (d[state == s].set_index("county_name") for s in ("OH", "TX", "FL"))
    blue, cook = florida.votes_dem > florida.votes_gop, (county == "Cook County") & (state == "IL")
    return {
        "How many counties are there in GA?": (state == "GA").sum(),
        "total gop votes in WI": d.votes_gop[state == "WI"].sum(),
        "How many Democratic votes were cast in Pennsylvania?": d.votes_dem[state == "PA"].sum(),
        "Which TX county has the highest total votes?": _top(texas.total_votes),
        "Top 3 states by Democratic votes, as abbreviations": _top(dem.groupby(state).sum(), 3),
        "What's the average of total votes per county in IA?": votes[state == "IA"].mean(),
        "In how many counties is per_gop above 0.8?": (d.per_gop > 0.8).sum(),
        "Which Ohio county had the highest Republican vote share?": _top(ohio.per_gop),
        "In how many FL counties did the Democrats get more votes than the GOP?": blue.sum(),
        "median dem votes for counties in NY": d.votes_dem[state == "NY"].median(),
        "How many counties outside TX had fewer than 1,000 total votes?": (
            (state != "TX") & (votes < 1000)
        ).sum(),
        "How many ballots were cast altogether in Cook County, IL?": votes[cook].sum(),
    }


def _ask_weather(d: pd.DataFrame) -> Answers:
    when, heat, damp = pd.to_datetime(d.time).dt, d.temperature, d.humidity
    wind, speed, day = d["wind direction"], d["wind speed"], d.time.str[:10]
    return {
        "What was the average temperature in March?": heat[when.month == 3].mean(),
        "coldest temperature recorded": heat.min(),
        "What's the most common wind direction?": _top(wind.value_counts()),
        "How many readings have a temperature below zero?": (heat < 0).sum(),
        "Which month was the most humid on average?": _top(damp.groupby(when.month_name()).mean()),
        "On what date was the highest temperature measured?": _top(heat.groupby(day).max()),
        "max wind speed in february": speed[when.month == 2].max(),
        "Median air pressure when the wind direction is ZW?": d["air pressure"][
            wind == "ZW"
        ].median(),
        "Number of measurements with humidity of 95 or more and visibility under 1000": (
            (damp >= 95) & (d.visibility < 1000)
        ).sum(),
        "Which three wind directions have the strongest winds on average?": _top(
            speed.groupby(wind).mean(), 3
        ),
        "What was the mean humidity on 2017-01-15?": damp[day == "2017-01-15"].mean(),
        "How much rain fell in April?": None,
    }


def questions(frames: dict[str, pd.DataFrame]) -> list[tuple[str, str, object]]:
    """Return (file stem, question, answer); the answer is None where the table cannot tell."""
    askers = {"orders": _ask_orders, "tickets": _ask_tickets, "staff": _ask_staff}
    askers |= {"bookings": _ask_bookings, "auto-mpg": _ask_cars}
    askers |= {"election2016": _ask_election, "weather_train": _ask_weather}
    return [
        (stem, question, answer.item() if isinstance(answer, np.generic) else answer)
        for stem, ask in askers.items()
        for question, answer in ask(frames[stem]).items()
    ]
