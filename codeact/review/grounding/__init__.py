"""Decides whether an answer's figures come from code that ran on the user's tables.

`flow` follows the data through each cell. `ledger` keeps the output of expressions that derive from
the data, as evidence. `audit` checks an answer against that evidence, using `matching`.
"""

from codeact.review.grounding.audit import Audit, Verdict
from codeact.review.grounding.charts import chart_evidence, judge_charts
from codeact.review.grounding.figures import find_figures
from codeact.review.grounding.ledger import Entry, Ledger
from codeact.review.grounding.matching import Text

__all__ = [
    "Audit",
    "Entry",
    "Ledger",
    "Text",
    "Verdict",
    "chart_evidence",
    "find_figures",
    "judge_charts",
]
