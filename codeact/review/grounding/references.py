"""References that a model writes into an answer: `[cell 3]`, `[cells 2, 4]`, `[source: a_tool]`."""

import re

from codeact.review.grounding.ledger import Ledger

REFERENCE = re.compile(
    r"\[(?:cells? (?P<cells>\d[^]\n]{0,60})|source:? (?P<tool>[^]\n]{1,200}))\]", re.IGNORECASE
)


def dangling(text: str, ledger: Ledger) -> list[str]:
    """Return the references to no successful cell of this question, and to no tool or table."""
    ran = [entry for entry in ledger.current if not entry.result.error]
    numbers = {entry.number for entry in ran}
    sources = {tool for entry in ran for tool in entry.tools} | {t.name for t in ledger.tables}
    wrong = []
    for found in REFERENCE.finditer(text):
        cells = {int(number) for number in re.findall(r"\d+", found["cells"] or "")}
        if not (cells <= numbers if cells else found["tool"].strip() in sources):
            wrong.append(found[0])
    # A reference that came out of the data is not the model's.
    shown = [evidence.text.text for evidence in ledger.evidence]
    return [one for one in dict.fromkeys(wrong) if not any(one in output for output in shown)]
