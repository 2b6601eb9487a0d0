"""Turns an answer that the user approves of into a worked example."""

from codeact.core.errors import InputError
from codeact.records import Transcript, questions_in
from codeact.records.definitions import Example
from codeact.review.grounding import Ledger


def example_of(transcript: Transcript, ledger: Ledger) -> Example:
    """Return the question with the code behind its answer, which may begin in earlier turns."""
    started, end = transcript.started, transcript.end
    if not started or started.is_code or end.status != "answered":
        raise InputError("Only a question with a checked answer can be approved. Ask it again.")
    if end.basis == "copied":
        raise InputError("That code holds copied figures, so it is no example. Ask it again.")
    cells = [e for e in ledger.entries if e.question == transcript.number and not e.result.error]
    if end.basis == "computed":
        answering = [cell for cell in cells if cell.result.ending][-1:]
        cells = [cell for cell in cells if cell in answering or cell.wrote_files]
    positions = {position for cell in cells for position, _ in cell.trace.read.places}
    behind = (ledger.entries[at] for at in sorted(positions | {cell.position for cell in cells}))
    code = "\n\n".join(cell.code.strip() for cell in behind) or transcript.code
    if not code:
        raise InputError("That answer has no code to keep. Use /remember for words.")
    return Example(questions_in(transcript.events)[0].words, code)
