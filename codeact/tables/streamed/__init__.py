"""Reads a file that is too large for memory, one part at a time.

DuckDB only scans the Parquet that is written here, so no reading rule is written twice.
"""
