"""Finds the first day of the fiscal year in a team's definitions."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:be|not|differ|vary)\b)|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_NTH = r"[0-3]?\d(?=st\b|nd\b|rd\b|th\b|\b)"
_DAY = re.compile(
    rf"(?i)\b(?:(?P<before>{_NTH})(?:st|nd|rd|th|\.)? (?:of )?)?(?P<month>{_MONTH})\b"
    rf"(?:\.? (?P<after>{_NTH}))?"
)
_SUBJECT = re.compile(
    r"(?i)\b(?:(?:fiscal|financial|accounting|business|reporting|company)[ _-]years?"
    r"|(?:our|the) year(?= (?:start|begin|run|end|clos))|fiscal calendar|FY ?(?:\d\d){0,2}"
    r"|year[ -]end(?= ?(?::|=|is\b)))(?![a-z\d])"
)
_STATES = re.compile(
    r"(?i)^\W*(?:\(.*\)\W*)?(?:(?:is|are|goes|from)\W*)?$"
    r"|\b(?:start|begin|open|commenc|run|end|clos|cover|span)"
)
"""Matches what stands between the subject and the date, where a sentence defines the year."""
_FIRST = re.compile(r"(?i)\b(?:is|marks) the (?:first (?:month|day)|start|beginning) of\b")
_ENDS = re.compile(r"(?i)\b(?:end|clos|finish|until|through|to\b)")
_STARTS = re.compile(r"(?i)\b(?:start|begin|open|commenc|from)")
_DENIES = re.compile(r"(?i)\b(?:not|never|no longer|used to|unlike|instead of)\b|n['’]t\b")
_FLOATS = re.compile(r"(?i)\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\b4-[45]-[45]\b|\b52\b")


@dataclass(frozen=True)
class FiscalYear:
    month: int
    day: int = 1
    floats: bool = False
    """Whether it starts on another date each year, as on the first Monday of its month."""

    @property
    def in_words(self) -> str:
        if self.floats:
            return "The fiscal year has no fixed first day, so the model works out its dates."
        return f"Years and quarters count from {self.day} {calendar.month_name[self.month]}."

    def start_of(self, day: date, months: int) -> date:
        """The first day of the fiscal year (12 months) or quarter (3) that holds this day."""
        at = day.year * 12 + day.month - 1
        at -= (at - self.month + 1) % months
        return start if (start := self._in_month(at)) <= day else self._in_month(at - months)

    def _in_month(self, at: int) -> date:
        year, month = at // 12, at % 12 + 1
        return date(year, month, min(self.day, calendar.monthrange(year, month)[1]))


CALENDAR_YEAR = FiscalYear(1)


def fiscal_year_in(text: str) -> FiscalYear | None:
    """Return the fiscal year that the text states last, if it states one."""
    # A heading may be the subject of the line below it, and a sentence may be wrapped.
    text = re.sub(r"(?im)^(#.*\byear) *\n+-?", r"\1: ", re.sub(r"[*`]", "", text))
    text = re.sub(r"(?<=[a-z\d,])\n *(?=[a-z\d]|[A-Z][a-z]+\W*(?:\n|$))", " ", text)
    text = re.sub(r"\bmonth (1[0-2]|0?[1-9])\b", lambda found: _MONTHS[int(found[1]) - 1], text)
    sentences = re.split(r"\n|;|(?<=[a-z]{4})\.\s|\.\s(?=[A-Z][a-z]*\s[a-z])", text)
    return next(filter(None, map(_stated_in, reversed(sentences))), None)


def _stated_in(sentence: str) -> FiscalYear | None:
    if not (subject := _SUBJECT.search(sentence)):
        return None
    if (first := _DAY.search(sentence, 0, subject.start())) and _FIRST.search(sentence):
        return _year_from(first, is_end=False, floats=False)
    rest, at = sentence[subject.end() :], 0
    for found in _DAY.finditer(rest):
        lead, at = rest[at : found.start()], found.end()
        if _DENIES.search(re.split(r",|\bbut\b", lead)[-1]):
            continue
        if not _STATES.search(rest[: found.start()]):
            return None
        is_end = _ENDS.search(f"{subject[0]} {lead}") and not _STARTS.search(lead)
        return _year_from(found, bool(is_end), floats=bool(_FLOATS.search(sentence)))
    return None


def _year_from(found: re.Match[str], is_end: bool, floats: bool) -> FiscalYear:
    month = _MONTHS.index(found["month"][:3].lower()) + 1
    last = calendar.monthrange(2001, month)[1]
    day = min(int(found["before"] or found["after"] or 0), last) or (last if is_end else 1)
    start = date(2001, month, day) + timedelta(is_end)
    return FiscalYear(start.month, start.day, floats)
