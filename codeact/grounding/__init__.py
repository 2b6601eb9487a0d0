"""Whether an answer's figures come from code that ran on the user's tables.

`flow` follows the data through each cell, `ledger` keeps what derived expressions showed, and
`audit` holds an answer against that with the matcher in `matching`.
"""

from codeact.grounding.audit import Audit, Verdict
from codeact.grounding.charts import chart_evidence, judge_charts
from codeact.grounding.figures import find_figures
from codeact.grounding.flow import parse
from codeact.grounding.ledger import Entry, Ledger
from codeact.grounding.matching import Text

__all__ = [
    "Audit",
    "Entry",
    "Ledger",
    "Text",
    "Verdict",
    "chart_evidence",
    "find_figures",
    "judge_charts",
    "parse",
]
