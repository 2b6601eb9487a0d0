"""The words that hint at a summary row. They only tip the scales where small numbers add up."""

import re

_WORDS = (
    "(?:sub|sous|sotto|eind|grand|tussen)?[ -]?tota(?:l|ls|le|li|lt|les|is|ux|al)|sum|summ[ae]|suma"
    "|somm?a|somme|(?:zwischen|end|gesamt|del|väli)summ[ae]|(?:ins)?gesamt|gesamt(?:betrag|ergebnis)"
    "|(?:teil)?ergebnis|razem|ogółem|celkem|(?:mezi)?součet|spolu|összesen|yhteensä|i alt|ukupno"
    "|toplam|σύνολο|(?:под)?[иы]того?|всего|разом|всього|jumlah|tổng(?: cộng)?|(?:ال)?مجموع"
    '|(?:ال)?إجمالي|סה"כ|סך הכל|कुल'
)
_UNSPACED = "[合总總総小][计計]|[합총소]계|รวม"
_EDGE = r"\s()\[\]:*_.,/–—=-"

ANYWHERE = f"(?i){_WORDS}|{_UNSPACED}"
"""A quick test of whether a column's text may hold such a word."""
IN_LABEL = rf"(?i)(?:^|[{_EDGE}])(?:{_WORDS})(?:$|[\d{_EDGE}])|{_UNSPACED}"
WHOLE_LABEL = rf"(?i)^[{_EDGE}]*(?:grand )?(?:{_WORDS}|{_UNSPACED})[\d\\{_EDGE}]*$"

STATISTIC = re.compile(
    r"(?i)(average|avg|mean|median|min(imum)?|max(imum)?|sd|std|st\.? ?dev|standard deviation"
    r"|durchschnitt|mittelwert|moyenne|promedio|m[eé]dia)[.:]?|.*\b(count|rows|records|anzahl)\b.*"
)
BALANCE = re.compile(r"(?i)balance|saldo|solde|kontostand")
