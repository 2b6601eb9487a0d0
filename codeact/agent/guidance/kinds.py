"""Tells from a question's first words what kind of answer it asks for.

A small model that is asked this errs far more often. A question that fits no pattern has no kind,
and the model's query then stands as it is.
"""

import re
from typing import Literal

from codeact.agent.guidance.mentions import plain_words

Kind = Literal["yes or no", "number", "name", "list", "chart", "file", "program"]

COUNTS = "two three four five six seven eight nine ten".split()  # noqa: SIM905
_BEFORE = r"(?:(?:and|so|but|in|on|for|at|from|to|en|a|de|em|dans|an|bei|con) )?"
_ANYWHERE: dict[Kind, str] = {
    "program": r"regression|forecast|predict|cluster(?:ing)? the|t test|anova|chi squared?|p value",
    "chart": r"(?:^|please |you |then |and )(?:plot|chart|graph|draw|visuali[sz]e)|histogram+\w*"
    r"|(?:a|bar|line|pie|scatter) (?:chart|plot|graph)|\w*diagramm|graphique|grafico",
    "file": r"(?:save|export|write|download)\b.* (?:file|csv|excel|xlsx|spreadsheet|workbook)",
}
_OPENINGS: dict[Kind, str] = {
    "yes or no": r"is|are|was|were|does|did|has|do(?! (?:it|that|this|the same))|have|had|will"
    r"|(?:can|could|would)(?! you)|should|ist|sind|gibt es|gab es|hat|haben|wurden?|est ce|y a t il"
    r"|hay|hubo|es|existe|esiste|c e|ci sono|ha|houve",
    "list": r"list|top \d+|(?:what|which|who) (?:are|were)|"
    r"(?:which|what|name|give|provide)(?: the)?"
    rf" (?:\d\d?|{'|'.join(COUNTS)})|nenne|liste|lista|quels|quelles|cuales|quali|quais",
    "name": r"which|who|where|when|what (?!(?:is|s|was|do|does|did|has|have|would|will|about|if)\b"
    r"|percent|share|proportion|fraction|amount|number)\w+|welche\w?|wer|wann|qui|quien|cuando|quando|chi|quem",
}
_HOW_MANY = r"how (?:many|much)|wie ?viel\w*|combien|cuant[oa]s?|quant[oaie]s?"
_FOR_EACH = r"each|per|by|every|\w+ly|pro|je|par|chaque|por|cada|ogni"
_CHOICE = r" or (?!more|less|fewer|not|equal|above|below|over|under|after|before|\w+er\b)"


def kind_of(question: str) -> Kind | None:
    text = " ".join(plain_words(question))
    for kind, pattern in _ANYWHERE.items():
        if re.search(rf"\b(?:{pattern})\b", text):
            return kind
    if re.search(r"\b(?:true or false|yes or no)\b", text):
        return "yes or no"
    # A question may follow a clause that sets the scene, as in "For 2024, which ...".
    for clause in re.split(r"[,.:;]\s", question.partition("?")[0]):
        words = " ".join(plain_words(clause))
        if re.search(rf"\b(?:{_HOW_MANY})\b", words):
            return None if re.search(rf"\b(?:{_FOR_EACH})\b", text) else "number"
        for kind, pattern in _OPENINGS.items():
            if re.match(rf"{_BEFORE if kind != 'yes or no' else ''}(?:{pattern})\b", words):
                return _yes_no_or_choice(text) if kind == "yes or no" else kind
    return None


def _yes_no_or_choice(text: str) -> Kind | None:
    """A question such as "Is A or B larger?" may ask for a name."""
    is_choice = re.search(_CHOICE, text) and not re.search(r"\b(?:there|any|all|if)\b", text)
    return None if is_choice else "yes or no"
