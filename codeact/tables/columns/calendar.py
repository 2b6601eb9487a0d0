"""The ways in which a date is written."""

import functools
import re
import unicodedata
from collections.abc import Sequence

_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
# Abbreviations with several meanings, such as IST and BST, are left out. CST is Chicago's.
ZONE_HOURS = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<part>\d{1,6})\d*)?)?"
    r"\s?(?:(?P<half>[AP])\.?\s?M\.?)?\s?(?:(?:UTC|GMT)?(?P<east>[-+])(?P<zone_hour>\d\d?)"
    rf"(?::?(?P<zone_minute>\d\d))?|(?P<zone>{'|'.join(ZONE_HOURS)}))?"
)
_TIME = rf"(?:(?:,|\sat)?[T\s]\s*{_CLOCK})?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_FORMS = [
    re.compile(rf"\s*{_WEEKDAY}{form}\s*", re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})(?P<between>[-/.]|\. )(?P<month>\d\d?)(?P=between)(?P<day>\d\d?)\.?"
        + _TIME,
        # With dots and a short year, only 01.02.24 counts: 1.2.24 may be a version.
        r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)"
        rf"(?P<one>\d\d?)(?P<between>[-/.]|\. )(?P<two>\d\d?)(?P=between){_YEAR}{_TIME}",
        rf"{_DAY}(?:[-/ ]| de | of )?{_NAME},?(?:[-/ ]| de )?{_YEAR}{_TIME}",
        rf"{_NAME}[- ]\s?{_DAY},?[- ](?P<year>\d{{4}}){_TIME}",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}{_TIME}",
        rf"{_NAME}\s+{_DAY} {_CLOCK} (?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]{_TIME}",
    )
]
COMPACT = re.compile(r"\s*(?P<year>[1-9]\d{3})(?P<month>\d\d)(?P<day>\d\d)\s*")
COMPACT_UNORDERED = re.compile(r"\s*(?P<one>\d\d)(?P<between>)(?P<two>\d\d)(?P<year>\d{4})\s*")
MONTH_FORMS = [
    re.compile(rf"\s*{form}\s*")
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)",
        r"(?P<month>\d\d?)[-/.](?P<year>\d{4})",
        rf"{_NAME}[- ]{_YEAR}",
    )
]


def parse_date(text: str, extra: Sequence[re.Pattern[str]] = ()) -> re.Match[str] | None:
    """Match a text against the usual forms of a date, and any `extra` ones."""
    # The forms' \d also stands for other scripts' digits, which take several bytes.
    if len(text) < 80 and (text.isascii() or not re.search(r"[^\D0-9]", text)):
        for form in (*_FORMS, *extra):
            found = form.fullmatch(text)
            if found and ("name" not in form.groupindex or month_number(found["name"])):
                return found
    return None


@functools.lru_cache(1024)
def month_number(name: str) -> int | None:
    """Return the month for a western European name, or for a start that only one month has."""
    start = unicodedata.normalize("NFD", name.lower()).encode("ascii", "ignore").decode()
    numbers = [
        number
        for number, names in enumerate(_MONTH_NAMES, 1)
        if any(full.startswith(start) for full in names.split())
    ]
    return numbers[0] if len(numbers) == 1 and len(start) > 2 else None
