"""Writes a year of a shop's exports into the working folder, with the faults that real ones have.

April renames a column, July adds one, September shouts its names, and October repeats 40 of
September's orders. December lies in inbox/, as if it had just come.
"""

import calendar
import random
from datetime import date
from pathlib import Path

import pandas as pd

YEAR = 2025
REGIONS = ("North", "South", "East", "West")
PRICES = {"Kettle": 39.9, "Grinder": 84.5, "Filter": 6.25, "Scale": 27.0, "Carafe": 18.75}
QUESTIONS = """\
What was the total amount?
Chart the amount by month.
How did each region do against its budget in the latest month?
"""


def orders() -> pd.DataFrame:
    """Return the year's true orders, each once."""
    chance, rows = random.Random(YEAR), []
    for month in range(1, 13):
        days = calendar.monthrange(YEAR, month)[1]
        for day in sorted(chance.randint(1, days) for _ in range(400 + 10 * month)):
            product, quantity = chance.choice([*PRICES]), chance.randint(1, 6)
            rows.append(
                {
                    "order_id": f"A-{10_001 + len(rows)}",
                    "date": pd.Timestamp(date(YEAR, month, day)),
                    "region": chance.choice(REGIONS),
                    "product": product,
                    "quantity": quantity,
                    "amount": round(quantity * PRICES[product], 2),
                }
            )
    return pd.DataFrame(rows)


def export_of(month: int, year: pd.DataFrame) -> pd.DataFrame:
    own = year[year["date"].dt.month == month]
    if month == 10:
        own = pd.concat([year[year["date"].dt.month == 9].tail(40), own])
    if month >= 7:
        own = own.assign(channel=["web" if int(n[2:]) % 3 else "shop" for n in own["order_id"]])
    if month == 4:
        return own.rename(columns={"amount": "total"})
    if month == 9:
        return own.rename(columns=lambda name: name.replace("_", " ").upper())
    return own


def main() -> None:
    year = orders()
    for month in range(1, 13):
        path = Path("inbox" if month == 12 else "exports", f"sales_{YEAR}-{month:02}.csv")
        path.parent.mkdir(exist_ok=True)
        export_of(month, year).to_csv(path, index=False)
    budget = pd.DataFrame(
        {"month": month, "region": region, "budget": 12_000 + 300 * month}
        for month in range(1, 13)
        for region in REGIONS
    )
    budget.to_excel("exports/budget.xlsx", sheet_name="budget", index=False)
    Path("exports/codeact.md").write_text("- `amount` is in euros, net of VAT.\n")
    Path("questions.txt").write_text(QUESTIONS)


if __name__ == "__main__":
    main()
