"""Gives each column its type, judged from all of its values."""
