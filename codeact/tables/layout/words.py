"""The words that hint at a summary row. They only tip the scales where small numbers add up."""

import re

_WORDS = (
    "(?:sub|sous|sotto|eind|grand|tussen)?[ -]?tota(?:l|ls|le|li|lt|les|is|ux|al)|sum|summ[ae]|suma"
    "|somm?a|somme|(?:zwischen|end|gesamt|del|väli)summ[ae]|(?:ins)?gesamt|gesamt(?:betrag|ergebnis)"
    "|(?:teil)?ergebnis|razem|ogółem|celkem|(?:mezi)?součet|spolu|összesen|yhteensä|i alt|ukupno"
    "|toplam|σύνολο|(?:под)?[иы]того?|всего|разом|всього|jumlah|tổng(?: cộng)?|(?:ال)?مجموع"
    '|(?:ال)?إجمالي|סה"כ|סך הכל|कुल|(?:carried|brought) forward|[bc]/f|übertrag'
)
_UNSPACED = "[合总總総小][计計]|[합총소]계|รวม"
_STARS = r"^\s*\*{1,5}\s*$"
"""A printed list marks each level of its totals with one more star."""
_EDGE = r"\s()\[\]:*_.,/–—=-"

ANYWHERE = f"(?i){_WORDS}|{_UNSPACED}|[*]"
"""A quick test of whether a column's text may hold such a word."""
IN_LABEL = rf"(?i)(?:^|[{_EDGE}])(?:{_WORDS})(?:$|[\d{_EDGE}])|{_UNSPACED}|{_STARS}"
WHOLE_LABEL = rf"(?i)^[{_EDGE}]*(?:grand )?(?:{_WORDS}|{_UNSPACED})[\d\\{_EDGE}]*$|{_STARS}"

STATISTIC = re.compile(
    r"(?i)(average|avg|mean|median|min(imum)?|max(imum)?|sd|std|st\.? ?dev|standard deviation"
    r"|durchschnitt|mittelwert|moyenne|promedio|m[eé]dia)[.:]?|.*\b(count|rows|records|anzahl)\b.*"
    r"|((number|no\.?) of \w+|lines|entries|items|trailer):?"
)
BALANCE = re.compile(r"(?i)balance|saldo|solde|kontostand")
STATED_BALANCE = (
    r"(?i)^\s*(?:(?:opening|closing|starting|beginning|ending|previous|final) balance"
    r"|balance (?:[bc]/[fd]|(?:brought |carried )?forward)|(?:anfangs|end|schluss|begin|eind)saldo"
    r"|(?:alter|neuer) (?:saldo|kontostand)|saldo (?:inicial|iniziale|anterior|finale?)"
    r"|solde (?:initial|final)|(?:ancien|nouveau) solde)(?: as of| as at| on| au)?[^\pL]*$"
)
"""A whole label that no payment would have."""
