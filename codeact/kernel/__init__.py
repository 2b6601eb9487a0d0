"""Runs cells in a Jupyter kernel inside a sandbox."""
