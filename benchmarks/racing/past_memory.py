"""Queries of a CSV file four times the sandbox's memory, beside DuckDB with no limit."""

import sys

from racing.sales import MENU, write_sales
from racing.track import HERE, Runner, Track, row

MEGABYTES, ROWS = 512, 37_000_000
QUERIES = {
    "A group-by": "SELECT coffee_name, count(*), sum(money) FROM sales GROUP BY 1 ORDER BY 1",
    "A join": "SELECT category, sum(money - unit_cost) FROM sales "
    "JOIN coffee_menu USING (coffee_name) GROUP BY 1 ORDER BY 1",
    "A top-N": "SELECT card, sum(money) FROM sales GROUP BY 1 ORDER BY round(sum(money)) DESC, 1 "
    "LIMIT 10",
}


def past_memory(track: Track) -> None:
    sales = write_sales(track.folder / "sales.csv", ROWS)
    assert sales.stat().st_size >= 4 * MEGABYTES * 2**20
    ours = track.ask("What do the sales show?", sales, MENU, "--memory", f"{MEGABYTES}m")
    cases = {title: [query] for title, query in QUERIES.items()}
    for title, queries in ({"All three queries": [*QUERIES.values()]} | cases).items():
        # The answer is every cell of the results, on one line.
        track.model.code = code = (
            f"frames = [sql(query) for query in {queries!r}]\n"
            "result = ' '.join(' '.join(f.round(0).to_csv(header=False).split()) for f in frames)"
        )
        theirs = [sys.executable, *map(str, (HERE / "with_duckdb.py", sales, MENU)), code]
        answer = track.output(theirs)
        field = {
            "duckdb": Runner(theirs, answer),
            "first": Runner(ours, answer, track.forget),
            "again": Runner(ours, answer),
        }
        seconds = track.seconds(field, 3)
        floor = seconds["duckdb"]
        ratios = f"{seconds['first'] / floor:.2f}; again {seconds['again'] / floor:.2f}"
        row(f"{title}, 2 GB in 512 MB", f"DuckDB, {floor:.3g} s", ratios, "", "")
    track.forget()
