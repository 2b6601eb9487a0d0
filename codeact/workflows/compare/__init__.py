"""Scores plan formats, strategies and models on the same questions."""
