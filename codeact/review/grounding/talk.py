"""Questions about the conversation, or about what the tables hold, which need no cell.

Any other question is about the data, and does. The wording is known in English only.
"""

import re
from collections.abc import Sequence

from codeact.core.table.record import Table
from codeact.review.grounding.claims import Claim
from codeact.review.grounding.matching import Text

_FILE = (
    r"(?:(?:this|the|these|my|that|each) )?(?:\w+ )?"
    r"(?:files?|data(?: ?set| ?base)?|tables?|(?:spread)?sheets?|workbook|csv)"
)
_METHOD = (
    r"(?:use|assume|mean|do|count|include|exclude|leave|drop|ignore|treat|define|filter|group|round"
    r"|rank|sort|choose|pick|handle|calculate|compute|measure)"
)
_KINDS = [
    # These ask about the work so far.
    r"(?:why|how) (?:did|didn't|do|have|are|were) you\b.*",
    rf"(?:(?:what|which)(?: \w+){{0,3}} )?did you {_METHOD}\b.*|what do you mean\b.*",
    r"(?:how|why) (?:was|is|were|are) .{1,60} (?:calculated|computed|defined|ranked|worked out)"
    r"(?: (?:that|this) way| like (?:that|this)| so)?",
    r"(?:explain|describe|walk me through)(?: (?:that|this|it|(?:how|what|why) you\b.*"
    r"|(?:your|the|that|this) (?:last )?(?:code|answer|method|approach|steps|reasoning|warning)))?"
    r"(?: again| simply| to me| in (?:\w+ ){0,2}(?:words|terms|English))?",
    r"what (?:does|do) .{1,60} (?:mean|stand for)(?: here)?",
    r"(?:why|how) that way",
    # These ask what there is to ask about.
    rf"what(?:'s| is| do I have) in (?:here|{_FILE})",
    rf"what(?:'s| is| are) {_FILE} about|what (?:does|do) {_FILE} (?:hold|contain|cover)",
    rf"(?:describe|tell me about|give me an overview of) {_FILE}",
    rf"(?:what|which) (?:columns|fields|tables|sheets) (?:are there|are in {_FILE}"
    rf"|do (?:I|we|you) have|(?:does|do) (?:it|{_FILE}) have)",
    r"what(?: \w+){0,4} (?:can|could|should|might) (?:I|we) ask\b.*",
    r"what (?:else )?can you do\b.*|(?:suggest|give me) (?:\w+ ){0,3}questions\b.*|help",
    # These are courtesies.
    r"hi|hello|ok(?:ay)?|good|great|perfect|thanks|thank you|many thanks",
]
_TALK = re.compile(
    rf"(?i)(?:(?:and|but|so|please|(?:can|could|would) you(?: tell me)?) )*(?:{'|'.join(_KINDS)})"
)
_CLAUSE_END = re.compile(
    r"(?i)[.?!;](?:\s|$)|\n|,? (?:and|then) (?=wh|how|show|give|list|plot|redo)"
    r"|, (?!(?:and )?not |rather |instead |or )"
)
_SENTENCE = re.compile(r"(?:[^.?!\n]|[.?!](?![\s\"”*)]|$))+[.?!]?")
_RESULT = re.compile(
    r"(?i)\b(most|least|best|worst|top|(high|low|larg|small|bigg)e(r|st)|leads?|popular|dominat\w+"
    r"|rose|fell|gr[eo]w\w*|ris(es?|ing)|fall\w*|(in|de)creas\w+|totals?|average\w*|mean|sum)\b"
)


def is_talk(question: str) -> bool:
    """Whether every part of a question is about the work, or about what could be asked."""
    parts = _CLAUSE_END.split(question[:2000].replace("’", "'"))
    clauses = [" ".join(part.strip("?!. ").split()) for part in parts if part.strip("?!. ")]
    return bool(clauses) and all(_TALK.fullmatch(clause) for clause in clauses)


def excuse_talk(text: str, claims: Sequence[Claim], tables: Sequence[Table]) -> None:
    """Decide anew which figures with no source are unsupported, in a reply to such a question.

    It may suggest any question, and describe the `tables` as the model was shown them. A label or
    a figure in a sentence that states a result still needs an output.
    """
    described = _description(tables)
    for sentence in _SENTENCE.finditer(text):
        is_question, is_result = sentence[0].endswith("?"), bool(_RESULT.search(sentence[0]))
        for claim in claims:
            figure = claim.figure
            if claim.has_source or not sentence.start() <= figure.start < sentence.end():
                continue
            if is_question or (not is_result and not figure.readings and figure.kind != "date"):
                claim.unsupported = False
            elif not is_result and described.holds(figure, exactly=True):
                claim.given, claim.unsupported = "profile", False
            elif figure.kind == "label":
                claim.unsupported = not figure.incidental


def _description(tables: Sequence[Table]) -> Text:
    """Return the counts and ranges that the model is told of the tables."""
    facts: list[object] = [len(tables)]
    for table in tables:
        facts.append(table.data.num_columns)
        for known in table.known.values():
            facts += [known.missing, known.distinct, *known.ends]
    return Text("\n;".join(map(str, facts)))
