"""Writes the sample tables: a year of invented coffee-machine sales, and the menu to join to.

Beside them go the questions about them, with their answers.
Run it as `python datasets/generate.py [FOLDER]`. The same seed always gives the same bytes.
"""

import csv
import math
import random
import sys
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from questions import write_questions

SEED = 7
FIRST_DAY, LAST_DAY = date(2025, 1, 1), date(2025, 12, 31)
CLOSED = {date(2025, 4, 20), date(2025, 12, 25), date(2025, 12, 26)}
PRICE_RISES = {date(2025, 4, 1): 0.20, date(2025, 9, 15): 0.15}
CASH_SHARE = 0.09
CARDS = 900
SALES_BY_WEEKDAY = (11, 12, 12, 11, 10, 7, 6)
SALES_BY_HOUR = {7: 5, 8: 12, 9: 11, 10: 10, 11: 7, 12: 8, 13: 9, 14: 7, 15: 7, 16: 6, 17: 4, 18: 2}


class Drink(NamedTuple):
    name: str
    category: str
    size_ml: int
    cost: float
    price: float
    popularity: float
    winter_lift: float
    """How much better it sells in midwinter; below zero for a summer drink."""


MENU = (
    Drink("Espresso", "coffee", 30, 0.42, 2.10, 7, 0.0),
    Drink("Americano", "coffee", 200, 0.48, 2.60, 17, 0.0),
    Drink("Cortado", "milk coffee", 120, 0.66, 2.90, 7, -0.1),
    Drink("Cappuccino", "milk coffee", 220, 0.84, 3.40, 19, 0.1),
    Drink("Latte", "milk coffee", 300, 0.95, 3.60, 24, 0.1),
    Drink("Iced Latte", "milk coffee", 350, 1.05, 3.90, 9, -0.9),
    Drink("Mocha", "milk coffee", 300, 1.24, 4.10, 7, 0.3),
    Drink("Hot Chocolate", "chocolate", 300, 1.10, 3.50, 10, 0.8),
)


def sales(chance: random.Random) -> Iterator[tuple[object, ...]]:
    cards = [f"CARD-{number:04d}" for number in chance.sample(range(1, 10_000), CARDS)]
    loyalty = [1 / (rank + 5) for rank in range(CARDS)]  # A few cards buy far more than the rest.
    for offset in range((LAST_DAY - FIRST_DAY).days + 1):
        day = FIRST_DAY + timedelta(offset)
        if day in CLOSED:
            continue
        winter = math.cos(2 * math.pi * (offset - 20) / 365)
        expected = SALES_BY_WEEKDAY[day.weekday()] * (1 + 0.2 * winter)
        count = max(1, round(chance.gauss(expected, math.sqrt(expected))))
        hours = chance.choices(list(SALES_BY_HOUR), list(SALES_BY_HOUR.values()), k=count)
        tastes = [drink.popularity * (1 + drink.winter_lift * winter) for drink in MENU]
        rise = sum(step for since, step in PRICE_RISES.items() if day >= since)
        for at in sorted(time(hour, chance.randrange(60), chance.randrange(60)) for hour in hours):
            drink = chance.choices(MENU, tastes)[0]
            card = "" if chance.random() < CASH_SHARE else chance.choices(cards, loyalty)[0]
            paid = f"{drink.price + rise:.2f}"
            yield day, datetime.combine(day, at), "card" if card else "cash", card, paid, drink.name


def write(path: Path, header: str, rows: Iterable[tuple[object, ...]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def main(folder: Path) -> None:
    header = "date datetime cash_type card money coffee_name"
    write(folder / "coffee_sales.csv", header, sales(random.Random(SEED)))
    menu = [(drink.name, drink.category, drink.size_ml, f"{drink.cost:.2f}") for drink in MENU]
    write(folder / "coffee_menu.csv", "coffee_name category size_ml unit_cost", menu)
    write_questions(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
