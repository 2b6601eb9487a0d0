"""Turns transcripts and saved runs into text, HTML, Word, notebooks and scripts.

`parts.py` makes a question's answer and work into the blocks of `document/`, which each format
writes. `html/` holds every template, `code/` writes programs, and `export/` picks the format.
"""
