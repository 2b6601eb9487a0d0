"""Reduces a question to an outline, against which patterns are matched.

A column of numbers is `N`, of labels `L` and of dates `D`, a filter is `C`, a comparison without a
column `T` and a number `#`; each is followed by its first word's position.
"Which 3 cities had the highest sales in May?" is "which #1 L2 had the highest N6 in C8".
"""

import re
from collections.abc import Iterator

from codeact.agent.guidance.english import SCALES, is_a_verb
from codeact.agent.guidance.intent import DatePart
from codeact.agent.guidance.links import Links
from codeact.agent.guidance.mentions import Mention

AGGREGATES = {
    "mean": r"average|mean|avg|typical",
    "median": r"median",
    "std": r"standard deviation|std|stdev",
    "var": r"variance",
    "sum": r"total|sum|summed|combined|altogether|adds? up",
}
EXTREMES = "|".join(w for w in SCALES if w.endswith("st") or w.startswith(("max", "min")))
EXTREMES += "|top|bottom|peak"
_PARTS = {
    "weekday": r"days? of (?:the )?week|weekdays?",
    "hour": r"hours? of (?:the )?day|time of day|hours?|hourly",
    "month": r"months? and years?|years? and months?|months?|monthly",
    "year": r"years?|yearly|annual",
    "quarter": r"quarters?|quarterly",
    "week": r"weeks?|weekly",
    "day": r"days?|dates?|daily",
}


class Outline:
    def __init__(self, links: Links) -> None:
        self.links, self.words = links, links.sentence.words
        self.mentions = {mention.span.start: mention for mention in links.mentions}
        self.text = f" {' '.join(self._tokens())} "

    def _tokens(self) -> Iterator[str]:
        marks = {c.span.start: "C" for c in self.links.conditions}
        marks |= {threshold.span.start: "T" for threshold in self.links.thresholds}
        hidden = {*self.links.sentence.taken}
        for at, mention in self.mentions.items():
            if mention.column.kind == "date" and not mention.is_whole:
                continue  # Such a word says which date is meant, and no more.
            marks[at] = {"number": "N", "date": "D"}.get(mention.column.kind, "L")
            marks[at] = "L" if mention.column.is_key else marks[at]
            hidden.update(mention.span)
        cues = "|".join([*AGGREGATES.values(), EXTREMES])
        # In "the lowest total price", "total" may be no more than a part of the column's name.
        shown = (word for at, word in enumerate(self.words) if at not in hidden)
        has_cue = any(re.fullmatch(cues, word.text) for word in shown)
        for at, word in enumerate(self.words):
            is_cue = re.fullmatch(cues, word.text)
            is_no_name = at not in hidden or not has_cue or word.text in SCALES
            if is_cue and is_no_name and at not in self.links.sentence.taken:
                yield word.text  # "The oldest" names both a column and a direction.
            if at in marks:
                yield f"{marks[at]}{at}"
            elif at not in hidden and not is_cue:
                is_figure = word.number is not None and word.text not in ("first", "one")
                yield f"#{at}" if is_figure else word.text

    def find(self, pattern: str) -> re.Match[str] | None:
        """Return the first match of a pattern that covers whole tokens."""
        return re.search(rf"(?:^|(?<= ))(?:{pattern})(?= )", self.text)

    def column(self, pattern: str) -> Mention | None:
        """Return the mention that a pattern's group `it` matches."""
        found = self.find(pattern)
        return self.mentions[int(found["it"][1:])] if found else None

    def noun_span(self, word: str) -> range:
        """Return an unknown word's span, with the next if it may belong, as in "fuel economy"."""
        unknown = self.links.unknown
        at = next((at for at in unknown if self.words[at].text == word), None)
        if at is None:
            return range(0)
        is_more = at + 1 in unknown and not is_a_verb(self.words[at + 1].text)
        return range(at, at + 2 if is_more and not word.endswith("s") else at + 1)

    def date_part(self, before: str) -> DatePart | None:
        """Return the part of a date that is named just after the pattern `before`."""
        dates = [m.column for m in self.mentions.values() if m.column.kind == "date"]
        dates += [condition.column for condition in self.links.conditions]
        dates = [column for column in (*dates, *self.links.columns) if column.kind == "date"]
        for unit, pattern in _PARTS.items():
            usable = [column for column in dates if unit != "hour" or column.has_times]
            if usable and self.find(f"{before}(?:D\\d+ )?(?:{pattern})"):
                return DatePart(unit, usable[0])
        return None
