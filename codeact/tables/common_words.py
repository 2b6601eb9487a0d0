"""Words that name columns and sheets in any data, and so tell nothing about one file's records."""

import re

from codeact.core.text import words

_GROUPINGS = """
    id no nr num number code key index ref rank row column col value sheet table data total sum all
    date time timestamp year quarter month week day hour period fy of per in and to from by at on is
    jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july
    august september october november december datum jahr monat fecha año mes année mois
"""
_OTHERS = """
    account active actual address admission age agent amount answer area author average avg balance
    birth body bonus branch brand budget buyer campaign capital card category change channel city
    class client close color colour comment company contact cost count country county course created
    credit currency customer debit department dept description destination detail diagnosis director
    discount district dob doctor dose drink drug due duration email employee end event expense fee
    first flag forecast frequency full gdp gender genre grade gross group height high hire home
    income industry info input inventory invoice item job label language last latitude length level
    line list location longitude low mail manager margin max mean median member menu message method
    metric min model name net new note old open order origin output owner paid party patient pay
    payment people percent person phone place plan player point population position postcode price
    priority product profit project purchase qty quantity question rate rating ratio reason record
    refund region rep report response result return revenue review role salary sale score season
    section sector segment sex share ship shop site size sku sold source speed spend staff stage
    start state status stock store street student subject summary supplier surname tag target task
    tax team temperature test text title train transaction type unit updated url user vat vendor
    visit volume vote wage ward weight width zip eur usd gbp kg km cm tabelle feuil hoja
    asset attendance debt distance earning gold goal humidity interest loss lost played pressure
    rain round silver stake takings turnover win wind won lat lng lon
    anzahl artikel betrag kosten kunde land menge ort preis produkt stadt umsatz vorname nachname
    montant nom pays prénom prix produit quantité ville vente cantidad ciudad cliente importe nombre
    país precio producto venta
"""
GROUPINGS = frozenset(_GROUPINGS.split())
"""The words for what numbers, dates or adds up rows, as opposed to what is measured."""
COMMON = GROUPINGS | frozenset(_OTHERS.split())


def match_words(name: str, known: frozenset[str] = COMMON) -> list[bool]:
    """Return for each word of a name whether it is known, a letter, a small number or a year."""
    return [
        not known.isdisjoint((word, word.removesuffix("s"), re.sub("ies$", "y", word)))
        or bool(re.fullmatch(r"[a-z]|\d{1,3}|(19|20)\d\d", word))
        for word in words(name)
    ]
