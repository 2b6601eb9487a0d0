"""A question as a notebook shows it, under way or answered: HTML with no script, and plain text."""

from codeact.cards.card import Card, Step
from codeact.cards.markup import render

__all__ = ["Card", "Step", "render"]
