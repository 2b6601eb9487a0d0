"""Turns what happened into text, HTML, Word, a notebook or a script."""
