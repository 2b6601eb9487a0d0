"""What a column's name suggests about its cells. A name only settles what the cells leave open."""

from codeact.core.text import words

_IDS = {"id", "ids", "code", "key", "sku", "token", "hash", "password", "uuid", "ref"}
_DEGREES = {"lat", "latitude", "lon", "lng", "longitude"}
_BIRTHS = {"dob", "birth", "born", "birthday", "birthdate", "geburtsdatum"}
_DATES = {"date", "datetime", "datum", "fecha", "dob"}
_DAYS = {"day", "on", "at", "due", "from", "to", "until", "start", "end", "data", "tag", "jour"}
_MONEY = {
    *("amount", "amt", "balance", "total", "sum", "value", "net", "gross", "profit", "loss"),
    *("price", "cost", "costs", "fee", "tax", "paid", "sales", "revenue", "income", "expense"),
    *("expenses", "debit", "credit", "variance", "adjustment", "refund", "discount"),
    *("betrag", "saldo", "wert", "preis", "umsatz", "montant", "solde", "prix"),
    *("importe", "precio", "valor", "importo", "prezzo", "bedrag", "kwota"),
}
_MEASURES = {
    *("quantity", "qty", "menge", "count", "stock", "change", "difference", "rate", "ratio"),
    *("percent", "share", "score", "rating", "average", "avg", "mean", "speed", "temperature"),
    *("weight", "height", "length", "width", "distance", "seconds", "sec", "secs", "s", "hours"),
    *("kg", "km", "m", "cm"),
}
_NUMBERINGS = {
    *("no", "nr", "number", "house", "room", "seat", "flat", "floor", "route", "model", "version"),
    *("account", "diagnosis", "icd", "section", "chapter", "clause", "paragraph", "article"),
    *("question", "class", "category", "footnote", "footnotes", "note", "notes", "chromosome"),
}
_RANGES = {"age", "ages", "year", "years", "band", "range", "size", "grade", "period", "alter"}
_CLOCKS = {
    *("start", "starts", "end", "ends", "begin", "finish", "from", "to", "until", "opens"),
    *("closes", "arrival", "departure", "clock", "uhrzeit", "beginn", "ende", "von", "bis"),
    *("heure", "hora", "ora", "klo", "kl", "arrives", "departs", "abfahrt", "ankunft", "vertrek"),
}


def is_id_name(name: str) -> bool:
    return not _IDS.isdisjoint(words(name)[-1:])


def is_code_name(name: str) -> bool:
    """Whether a column's numbers only name things, as those of ids, rooms and chapters do."""
    said = [word for word in words(name) if not word.isdigit()]
    is_numbering = not _NUMBERINGS.isdisjoint(said[-1:]) and not is_quantity_name(name)
    return is_id_name(name) or (is_numbering and said != ["number"] and said != ["no"])


def is_quantity_name(name: str) -> bool:
    """Whether a column holds amounts or measures. A year heads a column of them, too."""
    return has_year(name) or _has(name, _MONEY) or _has(name, _MEASURES)


def has_year(name: str) -> bool:
    return any(len(word) == 4 and word.isdigit() for word in words(name))


def is_money_name(name: str) -> bool:
    return _has(name, _MONEY)


def is_range_name(name: str) -> bool:
    return _has(name, _RANGES) and not is_quantity_name(name)


def is_clock_name(name: str) -> bool:
    return _has(name, _CLOCKS) and not is_quantity_name(name)


def is_degrees_name(name: str) -> bool:
    """Whether a column holds degrees, where 52.520 is never a count of thousands."""
    return _has(name, _DEGREES)


def is_birth_name(name: str) -> bool:
    return _has(name, _BIRTHS)


def is_date_name(name: str) -> bool:
    said = words(name)
    if said == ["day"] or (len(said) == 2 and said[0].endswith("ed") and said[1] in ("on", "at")):
        return True
    return _has(name, _DATES) and (said[-2:] != ["to", "date"] or len(said) == 2)


def may_name_days(name: str) -> bool:
    """Whether a name suits dates, as `due` and `shipped` do, though it does not call for them."""
    is_past_tense = any(len(word) > 4 and word.endswith("ed") for word in words(name)[-1:])
    return _has(name, _DATES | _BIRTHS | _DAYS) or is_past_tense


def _has(name: str, known: set[str]) -> bool:
    return not known.isdisjoint(words(name))
