"""Databases as sources: SQLite and DuckDB files, and PostgreSQL and MySQL servers.

`sources` tells them from other sources, and `attached` opens them. `survey` describes the tables of
any `Database`. The sandbox queries a file's snapshot. The host queries a `Server`, through `guard`.
"""
