"""The English that guidance knows. It is general: nothing here belongs to one table."""

import functools
import re

_IRREGULAR = {"paid": "pay", "sold": "sell", "spent": "spend", "bought": "buy", "left": "leave"}
_IRREGULAR |= {"men": "man", "women": "woman", "children": "child", "people": "person"}
_IRREGULAR |= {"payment": "pay", "payments": "pay", "indices": "index", "statuses": "status"}


@functools.lru_cache(4096)
def stem(word: str) -> str:
    """Return the part that all forms of a lower-case word share."""
    if word.isdecimal():
        return word.lstrip("0") or "0"
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", _IRREGULAR.get(word, word))
    word = re.sub(r"(?<=\w\w[^su])s$", "", word)
    word = re.sub(r"(?<=\w\w\w)(ing|ed|e)$", "", word)
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", word)


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _numbered(words: str, first: int) -> dict[str, int]:
    return {word: number for number, word in enumerate(words.split(), first)}


NUMBERS = _numbered("zero one two three four five six seven eight nine ten eleven twelve", 0)
NUMBERS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50, "once": 1, "twice": 2}
ORDINALS = _numbered("first second third fourth fifth sixth seventh eighth ninth tenth", 1)
FACTORS = {"k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
MONTHS = _numbered(
    "january february march april may june july august september october november december", 1
)
MONTHS |= {name[:3]: number for name, number in MONTHS.items()} | {"sept": 9}
WEEKDAYS = _set("monday tuesday wednesday thursday friday saturday sunday")

# Each scale has what it measures, the adjectives for more of that, and those for less.
_SCALES = (
    ("", "high great large big strong top", "low small weak bottom"),
    ("", "max maximum most more peak best better", "min minimum least less few worst worse"),
    ("price", "expensive costly dear pricey", "cheap"),
    ("age", "old", "young"),
    ("weight", "heavy", "light"),
    ("height", "tall", ""),
    ("length", "long", "short"),
    ("temperature", "hot warm", "cold cool"),
    ("speed", "fast quick", "slow"),
    ("distance", "far farthest furthest farther further", ""),
    ("rain", "wet rainy", "dry"),
    ("humidity", "humid", ""),
    ("wind", "windy", "calm"),
    ("income", "rich", "poor"),
    ("", "busy", "quiet rare"),
)


def _degrees(adjective: str) -> list[str]:
    base = re.sub(r"e?y$", "i", adjective).removesuffix("e")
    if adjective in ("big", "hot", "wet"):
        base += base[-1]
    return [adjective, f"{base}er", f"{base}est"]


SCALES = {
    form: (measured, is_more)
    for measured, more, less in _SCALES
    for is_more, adjectives in ((True, more), (False, less))
    for adjective in adjectives.split()
    for form in _degrees(adjective)
}
"""Maps each form of an adjective to what it measures, and to whether it means more of that."""

# A word may stand for any other of its line, and the earlier ones are the likelier.
_SYNONYMS = (
    "revenue sales turnover takings proceeds amount spend total money income earn paid value",
    "price cost fee fare charge bill expense amount money paid spend budget",
    "salary wage pay income earn compensation",
    "quantity qty units pieces items sold",
    "customer client buyer shopper guest",
    "employee staff worker agent",
    "product item article goods",
    "supplier vendor provider",
    "doctor physician clinician provider",
    "category type kind class genre method",
    "department team division",
    "gender sex",
    "country nation nationality",
    "city town",
    "region area zone district territory",
    "store shop branch location site",
    "rating score stars grade mark",
    "duration length runtime minutes hours time",
    "distance km miles mileage",
    "weight kg mass",
    "rain rainfall precipitation",
    "job role position occupation profession title",
    "origin source",
    "status outcome result",
    "cause reason",
    "birth born dob",
    "hire joined start",
    "rate ratio",
    "size area",
    "female woman girl lady f",
    "male man boy m",
)
_SYNONYM_STEMS = [[*map(stem, line.split())] for line in _SYNONYMS]


@functools.lru_cache(4096)
def synonyms(word: str) -> dict[str, int]:
    """Return the stems that a word may stand for, each with its rank, the likeliest at 0."""
    own = stem(SCALES[word][0] if word in SCALES else word)
    lines = sorted(
        (line for line in _SYNONYM_STEMS if own in line), key=lambda line: line.index(own)
    )
    found = dict.fromkeys([own, *(other for line in lines for other in line)])
    return {other: rank for rank, other in enumerate(found)}


# Most nationalities are spelt like their country, and so are matched without this table.
NATIONS = {"french": "france", "spanish": "spain", "dutch": "netherlands", "swiss": "switzerland"}
NATIONS |= {"irish": "ireland", "polish": "poland", "danish": "denmark", "greek": "greece"}
NATIONS |= {"chinese": "china", "british": "uk", "american": "usa", "welsh": "wales"}
HARMS = frozenset(map(stem, _set("death mortality error delay loss cost defect crime wait fault")))
"""For these things, "the worst" means the most."""
FLOWS = _set("revenue sales turnover takings profit spending spend spent volume earned")
"""These amounts are added up, unless the question says otherwise."""

YES_OR_NO = re.compile(
    r"(?i)^(?:(?!what|which|how|who)[^?]*?[,.:;] )?\W*"
    r"(?:is|are|was|were|do|does|did|has|have|had|would|will|should"
    r"|can(?! you| i))\b(?![^?]*\b(?:what|how many)\b)|\b(?:true or false|yes or no)\b"
)

FILLERS = _set(
    """a about according across all also am among an and answer any anyone are as associated at
    available based be been being both but by came can column columns come comes considered
    contain contains corresponding corresponds could currently d data database dataset df did do
    does during each either ever every everyone everything exist exists field file find for found
    from get give given go got had has have having he her here his how i id if in include included
    includes including into is it its just know list listed ll m made make many me much my need
    neither no non nor not now of on only or other our out over overall per place please present
    provide re recorded regarding return s see she should show so some someone t table take taken
    tell terms than that the their them then there these they this those to together took up us
    used value values ve want was we were what when where whether which while who whom whose will
    with within without would yes you your"""
)
OPERATIONS = _set(
    """above after altogether appear appears ascending average avg before below between chart
    closest combined common commonly compare compared correlation count daily date dates day days
    decimal decimals descending deviation difference different distinct earliest equal exactly
    exceed exceeding exceeds first fraction frequency frequent frequently graph grew grow growth
    hour hourly hours last latest mean median missing mode month monthly months name names number
    numbers occur occurs often order percent percentage percentile plot popular proportion quarter
    range rank ranked recent share since single standard std sum times total typical under unique
    until variance week weekday weekly weeks year yearly years"""
)
ROWS = frozenset(map(stem, _set("row record entry entries case line observation transaction")))
"""These words mean the rows themselves, in any table."""
TAGS = _set("id no nr num number code key ref name flag is has of in the per at by unit")
"""A question may well leave these words out of a column's name."""


def is_common(word: str) -> bool:
    """Return whether a question may hold a word without meaning anything in the table."""
    known = (FILLERS, OPERATIONS, NUMBERS, ORDINALS)
    return any(word in some for some in known) or (word in SCALES and not SCALES[word][0])


def is_a_verb(word: str) -> bool:
    """Return whether a word that follows a noun looks like a verb."""
    return word in _IRREGULAR or word.endswith(("ed", "ing", "s", "ght"))
