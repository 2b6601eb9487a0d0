"""A question as a notebook shows it, under way or answered: HTML with no script, and plain text."""

from codeact.render.html.card import Card, Step
from codeact.render.html.markup import render

__all__ = ["Card", "Step", "render"]
