"""Questions about the sample tables, with answers worked out by the standard library alone.

Each has one level. `basic`: a fixed plan of the basic tools answers it. `extended`: it needs the
rest of the tools. `code-only`: it needs a root, a date that no row holds, or a state carried from
row to row. Of these, the streaks, the window and the running total are within the tools' reach in
theory, but only by joining every row of a table to every other.

An id is a question's position, and tests/fixtures/sample-plans.jsonl goes by the ids.
"""

import calendar
import csv
import json
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

K = TypeVar("K")
SALES = ("coffee_sales.csv",)
BOTH = (*SALES, "coffee_menu.csv")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Sale(NamedTuple):
    """A sale, with its drink's line of the menu."""

    at: datetime
    day: date
    month: int
    weekday: str
    cash: bool
    card: str
    money: float
    drink: str
    category: str
    size_ml: int
    cost: float


class Month(NamedTuple):
    year: int
    number: int


class Question(NamedTuple):
    topics: str
    text: str
    answer: object
    """The right answer, whose type decides how a reply is matched."""


def read(folder: Path) -> list[Sale]:
    sold, menu = (
        list(csv.DictReader((folder / name).read_text("utf-8").splitlines())) for name in BOTH
    )
    drinks = {row["coffee_name"]: row for row in menu}
    sales = []
    for row in sold:
        at, drink = datetime.fromisoformat(row["datetime"]), drinks[row["coffee_name"]]
        sale = Sale(
            at=at,
            day=at.date(),
            month=at.month,
            weekday=WEEKDAYS[at.weekday()],
            cash=row["cash_type"] == "cash",
            card=row["card"],
            money=float(row["money"]),
            drink=row["coffee_name"],
            category=drink["category"],
            size_ml=int(drink["size_ml"]),
            cost=float(drink["unit_cost"]),
        )
        sales.append(sale)
    return sorted(sales, key=lambda sale: sale.at)


def revenue(sales: Iterable[Sale]) -> float:
    return round(math.fsum(sale.money for sale in sales), 2)


def profit(sales: Iterable[Sale]) -> float:
    return round(math.fsum(sale.money - sale.cost for sale in sales), 2)


def average(sales: Iterable[Sale]) -> float:
    return statistics.fmean(sale.money for sale in sales)


def month(sale: Sale) -> Month:
    return Month(sale.at.year, sale.month)


def per(
    sales: Iterable[Sale], key: Callable[[Sale], K], measure: Callable[[list[Sale]], float]
) -> dict[K, float]:
    """Return a figure for each group, in the order of the groups' first sales."""
    groups = defaultdict(list)
    for sale in sales:
        groups[key(sale)].append(sale)
    return {name: measure(group) for name, group in groups.items()}


def top(scores: Mapping[K, float], count: int) -> list[K]:
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)[: count + 1]
    assert all(scores[a] - scores[b] > 1e-6 for a, b in pairwise(ranked)), f"a tie in {ranked}"
    return ranked[:count]


def most(scores: Mapping[K, float]) -> K:
    return top(scores, 1)[0]


def least(scores: Mapping[K, float]) -> K:
    return most({name: -score for name, score in scores.items()})


def longest_run(marks: Iterable[bool]) -> int:
    return max(len(list(run)) for marked, run in groupby(marks) if marked)


def times_reached(amounts: Iterable[float], limit: float) -> int:
    """Count how often a running total reaches the limit, starting from zero after each time."""
    times, held = 0, 0.0
    for amount in amounts:
        held = round(held + amount, 2)
        if held >= limit:
            times, held = times + 1, 0.0
    return times


def refills(servings: Iterable[int], capacity: int) -> int:
    times, left = 0, capacity
    for serving in servings:
        if serving > left:
            times, left = times + 1, capacity
        left -= serving
    return times


def smoothed(values: Sequence[float], weight: float) -> float:
    level = values[0]
    for value in values[1:]:
        level += weight * (value - level)
    return level


def basic(sales: list[Sale]) -> Iterator[Question]:
    cash = [s for s in sales if s.cash]
    usual = average(sales)
    yield Question(
        "filter",
        "How much money did Cappuccino bring in?",
        revenue(s for s in sales if s.drink == "Cappuccino"),
    )
    yield Question(
        "filter dates",
        "How much did we take in cash in February 2025?",
        revenue(s for s in cash if s.month == 2),
    )
    yield Question(
        "filter dates",
        "What was the revenue from 10 to 23 June 2025, both days included?",
        revenue(s for s in sales if date(2025, 6, 10) <= s.day <= date(2025, 6, 23)),
    )
    yield Question(
        "filter",
        "What did a Mocha sell for on average, across all its sales?",
        average(s for s in sales if s.drink == "Mocha"),
    )
    yield Question(
        "filter statistics",
        "What is the median amount paid for a sale in October 2025?",
        statistics.median(s.money for s in sales if s.month == 10),
    )
    yield Question(
        "filter",
        "What is the least anyone paid for an Iced Latte?",
        min(s.money for s in sales if s.drink == "Iced Latte"),
    )
    yield Question(
        "filter",
        "How much did Espresso and Cortado bring in together?",
        revenue(s for s in sales if s.drink in ("Espresso", "Cortado")),
    )
    yield Question(
        "filter",
        "How much revenue came from sales of more than 4.00 each?",
        revenue(s for s in sales if s.money > 4),
    )
    yield Question(
        "filter",
        "Leaving out Hot Chocolate, how much was paid by card?",
        revenue(s for s in sales if not s.cash and s.drink != "Hot Chocolate"),
    )
    yield Question(
        "filter dates",
        "On what date did someone last pay cash for an Espresso? Answer as YYYY-MM-DD.",
        max(s.day for s in cash if s.drink == "Espresso"),
    )
    yield Question(
        "filter dates",
        "On what date did an Americano first sell for more than 2.90? Answer as YYYY-MM-DD.",
        min(s.day for s in sales if s.drink == "Americano" and s.money > 2.9),
    )
    yield Question(
        "filter sequence",
        "Which drink was the first one sold in August 2025?",
        next(s.drink for s in sales if s.month == 8),
    )
    yield Question(
        "filter sequence",
        "Which card paid for the last Mocha that was bought by card?",
        [s.card for s in sales if s.drink == "Mocha" and not s.cash][-1],
    )
    yield Question(
        "filter statistics",
        "How much revenue came from sales that were dearer than the average sale?",
        revenue(s for s in sales if s.money > usual),
    )
    yield Question(
        "filter dates",
        "Give the revenue of January, February and March 2025 as three amounts, in that order.",
        [revenue(s for s in sales if s.month == number) for number in (1, 2, 3)],
    )
    yield Question(
        "filter",
        "What are the lowest and the highest price paid for a Cortado? "
        "Answer as @lowest[price] @highest[price].",
        {
            name: pick(s.money for s in sales if s.drink == "Cortado")
            for name, pick in (("lowest", min), ("highest", max))
        },
    )
    smallest = least({s.drink: s.size_ml for s in sales})
    yield Question(
        "join filter",
        "How much money did the smallest drink on the menu, by volume, bring in?",
        revenue(s for s in sales if s.drink == smallest),
    )
    yield Question(
        "join sequence",
        "How many millilitres was the last drink sold in May 2025?",
        [s.size_ml for s in sales if s.month == 5][-1],
    )
    for text in (
        "Which barista served the most customers?",
        "How much did customers leave in tips in July 2025?",
        "What is the average age of the people who buy Latte?",
        "By what percentage did revenue grow from 2024 to 2025?",
    ):
        yield Question("unanswerable", text, None)


def extended(sales: list[Sale]) -> Iterator[Question]:
    cash, by_card = [s for s in sales if s.cash], [s for s in sales if not s.cash]
    daily, monthly = per(sales, lambda s: s.day, revenue), per(sales, lambda s: s.month, revenue)
    cups, visits = per(sales, lambda s: s.drink, len), per(by_card, lambda s: s.card, len)
    yield Question(
        "group dates",
        "In which month did Hot Chocolate bring in the most?",
        most(per((s for s in sales if s.drink == "Hot Chocolate"), month, revenue)),
    )
    yield Question(
        "sequence",
        "What was paid in each of the last five sales, oldest first?",
        [s.money for s in sales[-5:]],
    )
    yield Question(
        "count filter",
        "How many Americanos were paid for in cash?",
        sum(s.drink == "Americano" for s in cash),
    )
    yield Question(
        "count dates",
        "How many different cards were used in November 2025?",
        len({s.card for s in by_card if s.month == 11}),
    )
    yield Question(
        "count dates",
        "How many sales were made before 9 in the morning?",
        sum(s.at.hour < 9 for s in sales),
    )
    yield Question(
        "count group",
        "How many cards were used exactly once?",
        sum(count == 1 for count in visits.values()),
    )
    yield Question(
        "count group",
        "On how many days did revenue exceed 60?",
        sum(taken > 60 for taken in daily.values()),
    )
    yield Question(
        "group rank",
        "Which three drinks sold the most cups? List them from most to fewest.",
        top(cups, 3),
    )
    yield Question(
        "group rank",
        "Which drink comes fourth when the drinks are ranked by revenue, highest first?",
        top(per(sales, lambda s: s.drink, revenue), 4)[-1],
    )
    yield Question(
        "group rank",
        "Which card spent the most over the year?",
        most(per(by_card, lambda s: s.card, revenue)),
    )
    yield Question(
        "group dates",
        "Which day of the week had the most sales in total, by number of cups?",
        most(per(sales, lambda s: s.weekday, len)),
    )
    yield Question(
        "group dates",
        "In which hour of the day were the most Cappuccinos sold? "
        "Give the hour at which it starts, as a number from 0 to 23.",
        most(per((s for s in sales if s.drink == "Cappuccino"), lambda s: s.at.hour, len)),
    )
    yield Question(
        "rank dates",
        "Which date had the highest revenue? Answer as YYYY-MM-DD.",
        most(daily),
    )
    yield Question(
        "rank dates",
        "Which month had the fewest sales, by number of cups?",
        least(per(sales, month, len)),
    )
    yield Question(
        "group dates",
        "How many cups were sold in each quarter of 2025? List the four counts from Q1 to Q4.",
        list(per(sales, lambda s: (s.month - 1) // 3, len).values()),
    )
    yield Question(
        "share filter",
        "What percentage of all sales, by number, were paid in cash? Give two decimals.",
        100 * len(cash) / len(sales),
    )
    yield Question(
        "share dates",
        "What percentage of revenue was taken on Saturdays and Sundays? Give two decimals.",
        100 * revenue(s for s in sales if s.weekday in WEEKDAYS[5:]) / revenue(sales),
    )
    yield Question(
        "share dates",
        "By what percentage was revenue in October 2025 higher than in July 2025? "
        "Give two decimals.",
        100 * (monthly[10] / monthly[7] - 1),
    )
    yield Question(
        "share rank",
        "Which drink has the highest percentage of its cups paid for in cash?",
        most(per(sales, lambda s: s.drink, lambda group: sum(s.cash for s in group) / len(group))),
    )
    yield Question(
        "statistics group",
        "What is the median revenue per day, counting only days with sales?",
        statistics.median(daily.values()),
    )
    yield Question(
        "filter dates",
        "Which different drinks were sold on 9 July 2025?",
        {s.drink for s in sales if s.day == date(2025, 7, 9)},
    )
    yield Question(
        "group count",
        "Which cards were used at least 60 times?",
        {card for card, count in visits.items() if count >= 60},
    )
    iced = per((s for s in sales if s.drink == "Iced Latte"), lambda s: s.month, len)
    chocolate = per((s for s in sales if s.drink == "Hot Chocolate"), lambda s: s.month, len)
    yield Question(
        "count filter",
        "Did Iced Latte sell more cups than Hot Chocolate in August 2025?",
        iced[8] > chocolate[8],
    )
    yield Question(
        "filter dates",
        "Was revenue in June 2025 higher than in February 2025?",
        monthly[6] > monthly[2],
    )
    yield Question(
        "group count",
        "Was any card used five or more times in a single day?",
        max(per(by_card, lambda s: (s.card, s.day), len).values()) >= 5,
    )
    regular = most(visits)
    yield Question(
        "group rank",
        "Which drink did the most often used card buy most, and how many cups of it? "
        "Answer as @drink[name] @cups[number].",
        favourite([s for s in by_card if s.card == regular]),
    )
    yield Question(
        "join",
        "What was the year's gross profit, that is the money paid less each drink's unit cost?",
        profit(sales),
    )
    yield Question(
        "join group",
        "Which menu category brought in the least money?",
        least(per(sales, lambda s: s.category, revenue)),
    )
    yield Question(
        "join dates",
        "How many litres of drinks were served in March 2025? Give two decimals.",
        sum(s.size_ml for s in sales if s.month == 3) / 1000,
    )
    yield Question(
        "join rank",
        "Which three drinks earn the most per cup on average, after their unit cost? "
        "List them from most to least.",
        top(per(sales, lambda s: s.drink, lambda group: profit(group) / len(group)), 3),
    )
    yield Question(
        "join share",
        "What percentage of the cups sold are in the milk coffee category? Give two decimals.",
        100 * sum(s.category == "milk coffee" for s in sales) / len(sales),
    )
    yield Question(
        "join group",
        "Which drinks cost us more than 400 in total to make, going by their unit cost?",
        {s.drink for s in sales if s.cost * cups[s.drink] > 400},
    )


def favourite(sales: list[Sale]) -> dict[str, object]:
    cups = per(sales, lambda s: s.drink, len)
    return {"drink": most(cups), "cups": max(cups.values())}


def code_only(sales: list[Sale]) -> Iterator[Question]:
    daily, monthly = per(sales, lambda s: s.day, revenue), per(sales, lambda s: s.month, revenue)
    takings = list(daily.values())
    year = [date(2025, 1, 1) + timedelta(offset) for offset in range(365)]
    yield Question(
        "dates",
        "On which dates in 2025 was nothing sold? Give each as YYYY-MM-DD.",
        set(year) - set(daily),
    )
    americano_days = {s.day for s in sales if s.drink == "Americano"}
    yield Question(
        "dates filter",
        "On which dates in April 2025 was no Americano sold, including any date with no sales "
        "at all? Give each as YYYY-MM-DD.",
        {day for day in year if day.month == 4} - americano_days,
    )
    yield Question(
        "statistics",
        "What is the sample standard deviation of revenue per day, counting only days with "
        "sales? Give two decimals.",
        statistics.stdev(takings),
    )
    yield Question(
        "statistics",
        "What is the geometric mean of revenue per day, counting only days with sales? "
        "Give two decimals.",
        statistics.geometric_mean(takings),
    )
    yield Question(
        "statistics join",
        "Across all sales, what is the Pearson correlation between the drink's size and the "
        "amount paid? Give three decimals.",
        statistics.correlation([s.size_ml for s in sales], [s.money for s in sales]),
    )
    yield Question(
        "statistics dates",
        "What was the compound monthly growth rate of revenue over the five steps from July to "
        "December 2025? Give a percentage with two decimals.",
        100 * ((monthly[12] / monthly[7]) ** (1 / 5) - 1),
    )
    yield Question(
        "sequence statistics",
        "Smooth the daily revenue over the days with sales: start at the first day's revenue, "
        "then take 10% of each new day plus 90% of the previous smoothed value. What is the "
        "last smoothed value? Give two decimals.",
        smoothed(takings, 0.1),
    )
    yield Question(
        "sequence count",
        "The cash box starts the year empty, and is emptied at the end of any day on which it "
        "holds 50 or more from cash sales. How many times was it emptied?",
        times_reached(per((s for s in sales if s.cash), lambda s: s.day, revenue).values(), 50),
    )
    vouchers = per(
        (s for s in sales if not s.cash),
        lambda s: s.card,
        lambda group: times_reached((s.money for s in group), 25),
    )
    yield Question(
        "sequence group",
        "Suppose a card earns a voucher as soon as its spending reaches 25 or more, and its "
        "tally then restarts at zero with nothing carried over. How many vouchers would all "
        "cards together have earned?",
        sum(vouchers.values()),
    )
    yield Question(
        "sequence join",
        "A 5-litre tank starts the year full, and each drink draws its menu size from it. It is "
        "topped up to full only when it holds too little for the next drink. How many top-ups "
        "did the year take?",
        refills((s.size_ml for s in sales), 5000),
    )
    yield Question(
        "sequence",
        "What is the longest run of consecutive sales that were all paid by card? Give the "
        "number of sales. A run may go on from one day to the next.",
        longest_run(not s.cash for s in sales),
    )
    cappuccino_days = {s.day for s in sales if s.drink == "Cappuccino"}
    yield Question(
        "sequence dates",
        "What is the longest streak of consecutive calendar days with at least one Cappuccino "
        "sold each day? Give the number of days.",
        longest_run(day in cappuccino_days for day in year),
    )
    weeks = {
        first: sum(daily.get(first + timedelta(offset), 0) for offset in range(7))
        for first in year[:-6]
    }
    yield Question(
        "sequence rank",
        "Which seven consecutive calendar days had the highest revenue? They may start on any "
        "day of the week. Give the first of them as YYYY-MM-DD.",
        most(weeks),
    )
    yield Question(
        "sequence dates",
        "On what date did the year's running total of revenue first reach 5,000? "
        "Answer as YYYY-MM-DD.",
        next(day for day, total in zip(daily, accumulate(takings), strict=True) if total >= 5000),
    )


def plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    return round(value, 4) if isinstance(value, float) else value


def expected(answer: object) -> dict[str, object]:
    """Return the fields of a question's line that give its right answer."""
    match answer:
        case Month(year, number):
            name = calendar.month_name[number]
            accept = [f"{name} {year}", f"{year}-{number:02d}", name]
            return {"answer": accept[0], "match": "text", "accept": accept}
        case bool():
            return {"answer": answer, "match": "boolean"}
        case int() | float():
            return {"answer": plain(answer), "match": "number"}
        case list():
            return {"answer": [plain(item) for item in answer], "match": "list"}
        case set():
            return {"answer": [plain(item) for item in sorted(answer)], "match": "set"}
        case dict():
            return {"answer": {name: plain(one) for name, one in answer.items()}, "match": "named"}
        case _:
            return {"answer": plain(answer), "match": "text"}


def lines(sales: list[Sale]) -> Iterator[dict[str, object]]:
    levels = {"basic": basic, "extended": extended, "code-only": code_only}
    asked = [(level, question) for level, ask in levels.items() for question in ask(sales)]
    for number, (level, question) in enumerate(asked, 1):
        topics = question.topics.split()
        yield {
            "id": f"sample-{number:02d}",
            "files": BOTH if "join" in topics else SALES,
            "question": question.text,
            **expected(question.answer),
            "tags": ["model-labelled", level, *topics],
        }


def write_questions(folder: Path) -> None:
    """Writes questions.jsonl beside the tables that it asks about."""
    sales = read(folder)
    swapped = sorted(sales, key=lambda sale: sale.at, reverse=True)[::-1]
    with (folder / "questions.jsonl").open("w", encoding="utf-8", newline="") as file:
        for line, other in zip(lines(sales), lines(swapped), strict=True):
            if line != other:
                assert line["match"] == "list", f"{line['id']} hangs on a tie in time"
                line["accept"] = [line["answer"], other["answer"]]
                line["note"] = "Two of the sales are in the same second, so either may come first."
            file.write(json.dumps(line) + "\n")
