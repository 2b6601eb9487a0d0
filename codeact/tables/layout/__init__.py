"""Finds the tables in a grid: their headers and rows, without what surrounds them."""
