"""What a question asks to have done with the columns that it names.

The cues are read off an outline, in which a column of numbers is `N`, of labels `L` and of dates
`D`, a filter `C`, a comparison without a column `T` and a number `#`; each with its first word's
place. "Which 3 cities had the highest sales in May?" is "which #1 L2 had the highest N6 in C8".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from codeact.guidance.columns import FEW, Column
from codeact.guidance.conditions import pair_in
from codeact.guidance.english import FLOWS, ROWS, SCALES, YES_OR_NO, is_a_verb, is_common, stem
from codeact.guidance.links import COMPARES, Links
from codeact.guidance.mentions import SYNONYM, Mention

HOWS = {
    "mean": r"average|mean|avg|typical",
    "median": r"median",
    "std": r"standard deviation|std|stdev",
    "var": r"variance",
    "sum": r"total|sum|summed|combined|altogether|adds? up",
}
_EXTREMES = "|".join(w for w in SCALES if w.endswith("st") or w.startswith(("max", "min")))
_EXTREMES += "|top|bottom|peak"
_COMPARED = "|".join(w for w in SCALES if w.endswith("er") or w in ("more", "less"))
_PARTS = {
    "weekday": r"days? of (?:the )?week|weekdays?",
    "hour": r"hours? of (?:the )?day|time of day|hours?|hourly",
    "month": r"months? and years?|years? and months?|months?|monthly",
    "year": r"years?|yearly|annual",
    "quarter": r"quarters?|quarterly",
    "week": r"weeks?|weekly",
    "day": r"days?|dates?|daily",
}
_CUES = {
    "chart": r"plot|chart|graph(?! from)|histogram|visuali[sz]e|draw",
    "share": r"(?<!mean )(?<!average )percentage|percent of|% of|share|proportion|fraction"
    r"|C\d+ rate|rate of C\d+",
    "distinct": r"different|distinct|unique",
    "range": r"range|spread|difference between (?:the )?(?:highest|largest|max\w*|lowest|min\w*)",
    "correlation": r"correlat\w+|relationship|against|scatter",
    "percentile": r"percentile",
    "closest": r"(?:closest|nearest) to",
    "often": r"common\w*|frequent\w*|often|popular|mode|busiest|quietest|rarest|prevalent",
    "all": r"(?:are|is|do|does|did|were|was|have|has) (?:all|every\w*|each)",
    "any": r"any\w*|ever|exists?|(?:is|was) there an?|contains?|includes?|appears?",
    "majority": r"(?:are|is|do|did|were|was) most|majority|more than half",
    "first": r"(?<!st )first|earliest",
    "last": r"last(?! on| for)|latest|most recent\w*|newest",
    "growth": r"gr[eo]w\w*|(?:percent\w*|%)(?: \S+){0,4} (?:increase\w*|decrease\w*|change\w*|higher|lower)",
    "change": r"(?:increase|decrease|r[io]se|f[ae]ll|gr[eo]w|drop|decline)\w* (?:from|between)",
    "missing": r"missing|null|nan|blank",
    "zero": r"zero",
    "absent": r"nothing|(?:no|without(?: any| a)?) (?!C)\S+",
    "times": r"T\d+ (?:times?|rows|records)|(?:appear|occur|used|repeat)\w* T\d+",
    "of-rows": r"(?:are|were) there T\d+|T\d+ (?:rows|records|entries)|(?:includes?|contains?|have) T\d+",
    "by-count": r"(?:(?:most|fewest|least|more|fewer)(?: C\d+)*|(?:number|count) of) rows",
    "columns": r"(?:how many|number of|which|what|list)(?: \S+){0,2} columns|which column|column names",
}
_ASKING = (
    r"which|what(?: (?:is|are|was|were|s))?|whose|list|name|give(?: me| us)?|show(?: me)?|provide"
    r"|find|identify|tell me|return|answer with"
)
_COUNTING = r"how many|(?:number|count|no) of|^ count|how often|headcount"
_SMALL = r"(?: (?:(?:\w+ )?(?:id|type|kind|names?) of|values? (?:of|in|for)|the|an?|all|of|s|me|our|their|its|single|different|distinct|unique|full|names?|#\d+|C\d+|top|first|last))*"


@dataclass(frozen=True)
class Part:
    """Of a date."""

    unit: str
    column: Column


@dataclass
class Intent:
    outline: str
    cues: set[str]
    how: str | None = None
    is_most: bool | None = None
    count: int | None = None
    """Of "the top three"; or the place, of "the third highest"."""
    figure: float | None = None
    """Another number, that no filter has taken."""
    subject: Column | Part | None = None
    """What the answer is, or is counted in."""
    group: Column | Part | None = None
    measure: Column | None = None
    other: Column | None = None
    """A further column."""
    unheard: dict[str, range] = field(default_factory=dict)
    """The words that stand where the "subject" or the "measure" does, and name no column."""


class _Outline:
    def __init__(self, links: Links) -> None:
        self.links, self.words = links, links.sentence.words
        self.mentions = {mention.span.start: mention for mention in links.mentions}
        self.text = f" {' '.join(self._parts())} "

    def _parts(self) -> Iterator[str]:
        marks = {c.span.start: "C" for c in self.links.conditions}
        marks |= {threshold.span.start: "T" for threshold in self.links.thresholds}
        hidden = {*self.links.sentence.taken}
        for at, mention in self.mentions.items():
            if mention.column.kind == "date" and not mention.is_whole:
                continue  # such a word says which date is meant, and no more
            marks[at] = {"number": "N", "date": "D"}.get(mention.column.kind, "L")
            marks[at] = "L" if mention.column.is_key else marks[at]
            hidden.update(mention.span)
        cues = "|".join([*HOWS.values(), _EXTREMES])
        # In "the lowest total price", "total" may be no more than a part of the column's name.
        is_said = any(
            re.fullmatch(cues, w.text) for at, w in enumerate(self.words) if at not in hidden
        )
        for at, word in enumerate(self.words):
            is_cue = re.fullmatch(cues, word.text)
            if (
                is_cue
                and at not in self.links.sentence.taken
                and (at not in hidden or not is_said or word.text in SCALES)
            ):
                yield word.text  # "the oldest" is a column and a direction
            if at in marks:
                yield f"{marks[at]}{at}"
            elif at not in hidden and not is_cue:
                is_figure = word.number is not None and word.text not in ("first", "one")
                yield f"#{at}" if is_figure else word.text

    def find(self, pattern: str) -> re.Match[str] | None:
        return re.search(rf"(?:^|(?<= ))(?:{pattern})(?= )", self.text)

    def column(self, pattern: str) -> Mention | None:
        """The first that is matched as `(?P<it>…)`."""
        found = self.find(pattern)
        return self.mentions[int(found["it"][1:])] if found else None

    def phrase(self, word: str) -> range:
        """With the next word, if that may be part of its name, as in "fuel economy"."""
        unknown = self.links.unknown
        at = next((at for at in unknown if self.words[at].text == word), None)
        if at is None:
            return range(0)
        is_more = at + 1 in unknown and not is_a_verb(self.words[at + 1].text)
        return range(at, at + 1 + (is_more and not word.endswith("s")))

    def part(self, before: str) -> Part | None:
        dates = [m.column for m in self.mentions.values() if m.column.kind == "date"]
        dates += [condition.column for condition in self.links.conditions]
        dates = [column for column in (*dates, *self.links.columns) if column.kind == "date"]
        for unit, pattern in _PARTS.items():
            usable = [column for column in dates if unit != "hour" or column.has_times]
            if usable and self.find(f"{before}(?:D\\d+ )?(?:{pattern})"):
                return Part(unit, usable[0])
        return None


def intent_of(links: Links) -> Intent:
    outline, question = _Outline(links), links.sentence.text
    intent = Intent(outline.text, {cue for cue, pattern in _CUES.items() if outline.find(pattern)})
    intent.how = next((how for how, pattern in HOWS.items() if outline.find(pattern)), None)
    if found := outline.find(f"(?<!at )(?:{_EXTREMES})(?! recent)"):
        intent.is_most = _direction(outline, found)
    elif outline.find("which") and not outline.find("than") and (found := outline.find(_COMPARED)):
        intent.is_most = _direction(outline, found)
    intent.cues |= {"whether"} if YES_OR_NO.search(question) else set()
    intent.cues |= {"all"} if "always" in question else set()
    intent.cues |= {"compare"} if COMPARES.search(question) else set()
    _read_figures(outline, intent)
    _read_subject(outline, intent)
    _read_group(outline, intent)
    _read_measure(outline, intent)
    _settle(outline, intent)
    unheard = intent.unheard.items()
    intent.unheard = {role: span for role, span in unheard if span}
    return intent


def _direction(outline: _Outline, found: re.Match[str]) -> bool:
    """ "The top 3 cheapest" and "the most cheap" are low; "the least cheap" is high."""
    words = [w for w in outline.text[found.start() :].split() if w in SCALES][:2]
    if words[0] == "top" and words[1:] and re.fullmatch(_EXTREMES, words[1]):
        del words[0]
    is_turned = words[0] in ("best", "worst") and outline.links.sentence.is_of_harm
    return SCALES[words[0]][1] != is_turned


def _read_figures(outline: _Outline, intent: Intent) -> None:
    for found in re.finditer(r"#(\d+)", outline.text):
        at = int(found[1])
        word = outline.words[at]
        assert word.number is not None
        sentence = outline.links.sentence
        is_aside = re.search(r"\([^)]*$|\?", sentence.text[: word.start])
        if is_aside or sentence.after(at + 1, "decimals?|digits|places|dp"):
            continue
        is_a_count = word.number == int(word.number) and 1 < word.number <= 100
        if outline.find(f"(?:closest|nearest) to #{at}|#{at} percentile") or not is_a_count:
            intent.figure = intent.figure or word.number
        elif intent.count is None:
            intent.count = int(word.number)
            intent.cues.add("nth" if word.is_ordinal else "several")


def _read_subject(outline: _Outline, intent: Intent) -> None:
    counted = rf"(?<!average )(?<!mean )(?:{_COUNTING})"
    is_ranked = outline.find(rf"(?:{_EXTREMES}|by)(?: \w+)? (?:{_COUNTING})")
    is_counted = outline.find(counted) and not is_ranked and not outline.find(r"^ (?:\w+ )?which")
    if is_counted:
        intent.cues.add("count")
        opening = rf"(?:{counted})(?: (?:different|distinct|unique|total|the|of|C\d+))* "
        if outline.find(rf"{opening}values"):
            opening += r"values (?:\w+ ){0,5}"
    elif outline.find(r"^ who|who (?:is|has|had|was)"):
        intent.cues.add("which")
        opening = "who (?:is|was) the "
    else:
        asking = outline.find(f"(?:{_ASKING})")
        start = f"(?<=^.{{{asking.start()}}})(?:{_ASKING})" if asking else "^"
        opening = rf"{start}{_SMALL}(?: (?:most|least) \w+| \w+est)? "
    mention = outline.column(rf"{opening}(?:[a-z]+ (?=L))?(?P<it>[NLD]\d+)")
    if mention and is_counted and _are_rows(mention, outline, intent):
        outline.mentions.pop(mention.span.start)
        outline.text = re.sub(rf"[NLD]{mention.span.start}\b", "rows", outline.text)
        return
    part = outline.part(opening) or (outline.part("^ ") if outline.find("^ when") else None)
    if outline.find("^ when") and (days := [c for c in outline.links.columns if c.kind == "date"]):
        named = outline.column(r"(?P<it>D\d+)")
        part = Part("day", named.column if named else days[0])
    if mention and mention.column.kind == "date":
        part = part or Part("day", mention.column)
    intent.subject = part or (mention.column if mention else None)
    if not is_counted and outline.find(
        r"which|^ when|what (?!is |are |was |were |s |do|did|perc|share|prop|frac)\S+"
    ):
        intent.cues.add("which")
    noun = outline.find(rf"{opening}(?P<it>[a-z]+)")
    is_a_label = intent.cues & {"which", "several", "distinct"} or outline.find("list")
    if not intent.subject and noun and _is_a_noun(noun["it"]) and is_a_label:
        intent.unheard["subject"] = outline.phrase(noun["it"])
    if (
        outline.find("^ who")
        and not intent.subject
        and outline.column("^ who (?P<it>L\\d+)") is None
    ):
        intent.unheard["subject"] = range(1)
    if "distinct" in intent.cues and not intent.subject and "subject" not in intent.unheard:
        intent.cues.discard("distinct")


def _are_rows(mention: Mention, outline: _Outline, intent: Intent) -> bool:
    """ "How many orders" counts rows, though there is an "order_date" or a total of "sales"."""
    if "distinct" in intent.cues or outline.find(r"T\d+"):
        return False
    column = mention.column
    if column.kind == "number" and not column.is_key:
        word = outline.words[mention.span.start].stem
        return word in map(stem, ("sales", "payments", "purchases", "charges", "expenses", "fares"))
    is_mostly_unique = not column.is_key and column.distinct > len(column.data) / 2
    return not mention.is_whole or column.kind == "date" or column.is_unique or is_mostly_unique


def _is_a_noun(word: str) -> bool:
    return not is_common(word) and stem(word) not in ROWS and word not in SCALES


def _read_group(outline: _Outline, intent: Intent) -> None:
    each = r"(?:per|each|every|by|across)(?: the)? "
    mention = outline.column(rf"{each}(?P<it>[LD]\d+)")
    mention = mention or outline.column(r"(?:each|per) (?P<it>N\d+)")
    if not mention and intent.is_most is None:  # else it is what they are ranked by
        mention = outline.column(r"(?:N\d+|rows)(?: \w+)? by (?P<it>N\d+)")
    part = outline.part(each) or outline.part(r"(?=\w+ly |annual )")
    if mention and (mention.column.names_rows or _is_the_row(mention)):
        mention = None
    intent.group = part or (mention.column if mention else None)
    if mention and mention.column.kind == "date" and not part:
        intent.group = Part("day", mention.column)


def _is_the_row(mention: Mention) -> bool:
    """As in "the average per order"."""
    return mention.column.is_key and mention.column.is_unique


def _read_measure(outline: _Outline, intent: Intent) -> None:
    cues = "|".join([*HOWS.values(), _EXTREMES, "by|how much"])
    used = [intent.subject, intent.group]
    free = [m for m in outline.mentions.values() if m.column not in used]
    numbers = [m for m in free if m.column.kind == "number" and not m.column.is_key]
    led = outline.column(rf"(?:{cues})(?: (?!N)\S+){{0,3}}? (?P<it>N\d+)")
    counts = rf"(?:most|fewest|least|more|fewer|(?:number|count) of)(?: C\d+)* (?!N|(?:in|on|for|over|at|per|with|from|overall) )\S+"
    best = max(numbers, key=lambda m: (m.score > SYNONYM, m is led, m.score), default=None)
    is_counted = outline.find(counts) or "often" in intent.cues or "count" in intent.cues
    if best and not best.is_whole and is_counted and best is not led:
        best = None
    intent.measure = best.column if best else None
    rest = [m.column for m in free if m.is_whole and m.column is not intent.measure]
    rest = [c for c in rest if c.kind != "date" and not (c.is_key and c.is_unique)]
    intent.other = next(iter(rest), None)
    named = (at for m in outline.mentions.values() for at in m.span if m.column.kind == "number")
    if outline.find(r"how much") or any(outline.words[at].text in FLOWS for at in named):
        intent.cues.add("amount")
    if outline.find(
        r"(?<!mean )(?<!average )(?:percentage|percent|%|share|proportion|fraction) of(?: (?:the|all|total))* N\d+"
    ):
        intent.cues.add("of-amount")
    is_of_rows = intent.cues & {"first", "last"} and isinstance(intent.subject, Part)
    is_of_rows = is_of_rows or ("share" in intent.cues and "of-amount" not in intent.cues)
    if best and not best.is_whole and is_of_rows and "growth" not in intent.cues:
        best = intent.measure = None
    cues = "|".join([*HOWS.values(), "highest|lowest|max\\w*|min\\w*|largest|smallest|how much"])
    noun = outline.find(
        rf"(?:{cues})(?: (?:number|of|the|values?|in|for|#\d+|{cues}))* (?P<it>[a-z]+)"
    )
    is_named = isinstance(intent.subject, Column) and intent.subject.kind == "number"
    if not best and noun and _is_a_noun(noun["it"]) and ("which" in intent.cues or not is_named):
        intent.unheard["measure"] = outline.phrase(noun["it"])


def _settle(outline: _Outline, intent: Intent) -> None:
    """The cues that follow from the columns."""
    links, cues, subject = outline.links, intent.cues, intent.subject
    if "whether" in cues and not subject:
        labels = (m.column for m in outline.mentions.values() if m.column is not intent.measure)
        subject = next((c for c in labels if c.kind == "label" and not c.names_rows), None)
        subject = intent.subject = subject or (
            None if intent.group else outline.part("T\\d+ (?:\\w+ )?")
        )
    subject = _better_subject(outline, intent)
    is_a_number = isinstance(subject, Column) and subject.kind == "number" and not subject.is_key
    is_listed = "distinct" in cues and intent.is_most is None
    if is_a_number and not (intent.measure or is_listed or cues & {"which", "often", "count"}):
        intent.measure, subject, intent.subject = subject, None, None  # type: ignore[assignment]
    is_ranked = subject and intent.is_most is not None and intent.measure
    if is_ranked and not intent.how and _is_added_up(outline, intent):
        intent.how = "sum"
    noun = outline.find(r"^ what (?:is|was|were|are) the (?P<it>[a-z]+)")
    if (
        not (subject or intent.measure or cues & {"count", "share"})
        and noun
        and _is_a_noun(noun["it"])
    ):
        intent.unheard = intent.unheard or {"measure": outline.phrase(noun["it"])}
    if intent.measure and _is_a_place(intent.measure) and outline.find("top|best|highest"):
        intent.is_most = False
    equal = [c.column for c in links.conditions if c.subject == "" and not c.column.truths]
    flags = {
        "how": intent.how,
        "extreme": intent.is_most is not None,
        "measure": intent.measure or "amount" in cues or "measure" in intent.unheard,
        "other": intent.other,
        "of-things": intent.other and intent.other.is_key and not intent.other.is_unique,
        "label": (subject and not is_a_number) or "subject" in intent.unheard,
        "number": subject and is_a_number,
        "daily": isinstance(subject, Part) and subject.unit == "day",
        "group": intent.group,
        "typical": _is_typical(outline, intent),
        "filter": links.conditions,
        "named": equal,
        "one-row": any(column.is_unique for column in equal),
        "pair": pair_in(links.conditions),
        "threshold": links.thresholds,
    }
    cues.update(cue for cue, holds in flags.items() if holds)
    if not cues & {"pair", "whether"} and not (intent.other and intent.other.kind == "number"):
        cues.discard("compare")
    if "count" in cues and intent.how == "sum" and not (subject or intent.measure):
        intent.how = None  # "the total number of rows"
        cues.discard("how")
    if "whether" not in cues:
        cues -= {"all", "majority", "change"}
    if not links.conditions and intent.measure:
        cues.discard("share")


def _is_added_up(outline: _Outline, intent: Intent) -> bool:
    """ "The highest sales" of a shop are its total, and "the highest price" is that of one row."""
    subject = intent.subject
    if isinstance(subject, Column) and (subject.names_rows or subject.distinct > 5 * FEW):
        return False
    if isinstance(subject, Column) and subject.kind == "number" and "which" not in intent.cues:
        return False
    if outline.find(r"[NL]\d+ (?:values )?(?:of|for|on)(?: each of)? the(?: top)? #\d+"):
        return False  # it is of some rows, and not of groups
    mention = next(m for m in outline.mentions.values() if m.column is intent.measure)
    said = {outline.words[at].text for at in mention.span}
    if said & SCALES.keys():
        return False
    return bool("amount" in intent.cues or outline.find("most|fewest|least|by N\\d+"))


def _is_typical(outline: _Outline, intent: Intent) -> bool:
    """ "The average daily revenue" is one figure, and "the average price per shop" is a table."""
    is_of_many = isinstance(intent.group, Part) or (intent.group and intent.group.is_key)
    is_of_many = is_of_many or bool(intent.group and outline.find("number of"))
    return bool(is_of_many and intent.how in ("mean", "median") and not outline.find("each|by"))


def _is_a_place(column: Column) -> bool:
    """The best of these is the lowest."""
    return [word.stem for word in column.needed] in (["rank"], ["position"], ["plac"])


def _better_subject(outline: _Outline, intent: Intent) -> Column | Part | None:
    """In "the heaviest parcel", the second word is asked for; and a month is given by its name."""
    subject = intent.subject
    if found := outline.find(rf"(?:{_EXTREMES})(?: #\d+)? N(\d+) [NL](\d+)"):
        first, second = (outline.mentions[int(at)] for at in found.groups())
        word = outline.words[first.span.start].text
        is_an_adjective = word in SCALES or word.endswith("ed")
        if is_an_adjective and subject in (None, first.column) and not intent.how == "sum":
            subject, intent.measure, intent.other = second.column, first.column, None
    if (
        isinstance(subject, Column)
        and subject.kind == "number"
        and re.search(r"\bnames?\b", outline.links.sentence.text)
    ):
        said = {word.text for word in subject.words}
        subject = next((c for c in outline.links.columns if c.unit in said), subject)
    is_chosen = intent.is_most is not None or intent.cues & {"often", "distinct"}
    if not subject and is_chosen and intent.other and intent.other.kind == "label":
        subject, intent.other = intent.other, None
        intent.unheard.pop("subject", None)
    if not subject and "count" in intent.cues and not outline.links.thresholds:
        named = (m.column for m in outline.mentions.values() if m.column.kind == "number")
        subject = next(
            (c for c in named if {"quantity", "qty", "units"} & {w.text for w in c.words}), None
        )
    intent.subject = subject
    return subject
