"""Tells from a question's first words what kind of answer it asks for.

A small model that is asked this errs far more often. A question that fits no pattern has no kind,
and the model's query then stands as it is.
"""

import re
from typing import Literal

from codeact.agent.guidance.mentions import plain_words

Kind = Literal["yes or no", "number", "name", "list", "chart", "file", "program"]

COUNTS = "two|three|four|five|six|seven|eight|nine|ten"
_BEFORE = r"(?:(?:and|so|but|in|on|for|at|from|to|en|a|de|em|dans|an|bei|con) )?"
_ASKING = r"(?:^|please |you |then )"
_ANYWHERE: dict[Kind, str] = {
    "program": r"regression|forecast the|predict|cluster the|t test|anova|chi squared?|p value",
    "chart": rf"{_ASKING}(?:plot|chart|graph|draw|visuali[sz]e)(?! size| area| number)"
    r"|histogram+\w*|(?:a|bar|line|pie|scatter) (?:chart|plot|graph)|\w*diagramm|graphique|grafico",
    "file": rf"(?:{_ASKING}|and )(?:save|export|write|download) .*"
    r"(?:file|csv|excel|xlsx|spreadsheet|workbook)",
}
_OPENINGS: dict[Kind, str] = {
    "yes or no": r"is|are|was(?! ist| sind| war| wurde| kostet| hat)|were|does|did|has|have|had"
    r"|do(?! it\b| that\b| this\b| the same| an? )|(?:will|would|can|could)(?! you| i | we )"
    r"|ist|sind|gibt es|gab es|hat|haben|wurden?|est ce|y a t il|hay|hubo|existe|esiste|ci sono",
    "list": r"list|top \d+|(?:what|which|who) (?:are|were)|nenne|liste|lista|quels|quelles|cuales"
    rf"|quali|quais|(?:which|what|name|give|provide)(?: the)? (?:\d\d?|{COUNTS})",
    "name": r"which|who|where|when (?:is|was|were|did|does|do)|wer|wann|welche[rs]?|qui|quien|chi"
    r"|quem|cuando|what (?!(?:is|s|was|do|does|did|has|have|would|will|about|if)\b|percent|share"
    r"|proportion|fraction|amount|number|\w+ (?:did|do|have) (?:we|i|they))\w+",
}
_HOW_MANY = r"how (?:many|much)|wie ?viel\w*|combien|cuant[oa]s?|quant[oaie]s?"
_SEVERAL = (
    r"each|per|by|every|\w+ly|vs|versus|and|compared|top|pro|je|und|par|chaque|et|por|cada|y|ogni"
)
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
            return None if re.search(rf"\b(?:{_SEVERAL})\b", text) else "number"
        for kind, pattern in _OPENINGS.items():
            if re.match(rf"{_BEFORE if kind != 'yes or no' else ''}(?:{pattern})\b", words):
                return _yes_no_or_choice(text) if kind == "yes or no" else kind
    return None


def _yes_no_or_choice(text: str) -> Kind | None:
    """A question such as "Is A or B larger?" may ask for a name."""
    is_choice = re.search(_CHOICE, text) and not re.search(r"\b(?:there|any|all|if)\b", text)
    return None if is_choice else "yes or no"
