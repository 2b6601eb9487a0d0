"""Tells from a question's first words what kind of answer it asks for.

A small model that is asked this errs far more often. A question that fits no pattern has no kind,
and the model's query then stands as it is.
"""

import re
from typing import Literal

from codeact.agent.guidance.mentions import plain_words

Kind = Literal["yes or no", "number", "name", "choice", "list", "chart", "file", "program"]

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
    "list": r"list|top \d+|(?:what|which|who) (?:are|were)(?! (?:the |our )?(?:total|average|mean))"
    r"|nenne|liste|lista|quels|quelles|cuales"
    rf"|quali|quais|(?:which|what|name|give|provide)(?: the)? (?:\d\d?|{COUNTS})",
    "name": r"which|who|where|when (?:is|was|were|did|does|do)|wer|wann|welche[rs]?|qui|quien|chi"
    r"|quem|cuando|what (?!(?:is|s|are|was|were|do|does|did|has|have|would|will|about|if)\b"
    r"|percent|share|proportion|fraction|amount|number"
    r"|\w+ (?:did|do|have) (?:we|i|they))\w+",
}
_HOW_MANY = r"how (?:many|much)|wie ?viel\w*|combien|cuant[oa]s?|quant[oaie]s?"
_SEVERAL = (
    r"each|per|by|every|\w+ly|vs|versus|and|compared|top|pro|je|und|par|chaque|et|por|cada|y|ogni"
)
_OPTIONS = r" or (?!more|less|fewer|not|equal|above|below|over|under|after|before|\w+er\b)"
_DEGREES = (
    "high|low|larg|small|long|short|bigg|old|young|fast|slow|earli|lat|great|cheap|dear|heavi|busi"
    "|tall|new|few|light|strong|weak|near|clos|quick"
)
_MORE = rf"more|less|better|worse|(?:{_DEGREES})er"
MOST = rf"most|least|best|worst|(?:{_DEGREES})est"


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
                return _or_choice(kind, question)
    return None


def _or_choice(kind: Kind, question: str) -> Kind | None:
    """Tell "Is A or B larger?" and "Which came first, A or B?" from the kinds that open so."""
    text = " ".join(plain_words(question))
    if kind == "list" or re.search(r"\b(?:any|all|if|each|every|per|there)\b", text):
        return kind
    if re.search(rf"\b(?:{_MORE}|above|over|before) or (?:{_MORE}|below|under|after)\b", text):
        return "choice" if kind == "yes or no" else kind
    is_set_off = re.search(r"[,:?–—]\s[^,]+\sor\s[^,]+$", question)
    if not re.search(_OPTIONS, text) or not (is_set_off or kind == "yes or no"):
        return kind
    ranks = f"{_MORE}|{MOST}|first|last" if is_set_off else _MORE
    is_bounded = re.search(r"\b(?:than|at least|at most)\b", text)
    if re.search(rf"(?<!\bor )\b(?:{ranks})\b", text) and not is_bounded:
        return "choice"
    return None if kind == "yes or no" else kind
