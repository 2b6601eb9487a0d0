"""DuckDB on the CSV files themselves. Usage: with_duckdb.py SALES MENU CODE"""

import sys

import duckdb

connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false")
for name, path in zip(("sales", "coffee_menu"), sys.argv[1:3], strict=True):
    quoted = path.replace("'", "''")
    connection.execute(f"CREATE VIEW {name} AS FROM '{quoted}'")
names = {"sql": lambda query: connection.sql(query).df()}
exec(sys.argv[3], names)
print(names["result"])
