"""The sample's sales, repeated to any length."""

from pathlib import Path

import duckdb

from codeact.core import paths

SAMPLE = paths.shipped("datasets") / "coffee_sales.csv"
MENU = paths.shipped("datasets") / "coffee_menu.csv"


def write_sales(path: Path, rows: int) -> Path:
    """Write that many sales. Each copy is at another second, with one of 50,000 cards."""
    duckdb.execute(
        """
        COPY (
            SELECT moment::DATE AS date, moment AS datetime, cash_type,
                if(card IS NULL, NULL, 'CARD-' || (10000 + hash(n) % 50000)) AS card,
                money::DECIMAL(6, 2) AS money, coffee_name
            FROM (
                SELECT *, datetime + to_seconds((hash(n, 1) % 7200)::INTEGER) AS moment
                FROM range($rows) AS copies(n)
                JOIN (SELECT row_number() OVER () - 1 AS line, *
                    FROM read_csv($sample)) ON line = n * $lines // $rows
            )
        ) TO $path
        """,
        {
            "rows": rows,
            "sample": str(SAMPLE),
            "lines": len(SAMPLE.read_text().splitlines()) - 1,
            "path": str(path),
        },
    )
    return path
