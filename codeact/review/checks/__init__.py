"""Checks that raise doubts about an answer, and cost no model call."""

from codeact.review.checks.doubts import Doubt
from codeact.review.checks.findings import in_cell, standing

__all__ = ["Doubt", "in_cell", "standing"]
