"""Fills an example's slots with the question's columns and filters, or else with the table's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from codeact.agent.guidance.columns import FEW_VALUES, Column, literal
from codeact.agent.guidance.conditions import Condition, among, are_exclusive, pair_in
from codeact.agent.guidance.english import SCALES
from codeact.agent.guidance.intent import DatePart, Intent
from codeact.agent.guidance.links import Links

_VERBS = {"were", "are", "have", "had", "came", "come", "what", "did"}
_AS_TEXT = dict.fromkeys(("", ".dt.normalize()"), ".dt.date.astype(str)")
_AS_TEXT['.dt.to_period("M")'] = '.dt.strftime("%Y-%m")'
_IN_WORDS = {
    "mean": "average",
    "sum": "total",
    "std": "standard deviation of",
    "var": "variance of",
}
_ACCESSORS = {"weekday": "day_name()", "hour": "hour", "year": "year", "day": "date"}
_ACCESSORS |= {unit: f'to_period("{unit[0].upper()}")' for unit in ("month", "quarter", "week")}
_IN_ONE_YEAR = {"month": "month_name()", "quarter": "quarter"}
_TESTED = {"test", "tested", "value", "t"}
_PAIRED = {"one", "another", "ones", "others"}


class Slots:
    """The values for the slots of `examples.toml`. A slot that cannot be filled is left out."""

    def __init__(self, links: Links, intent: Intent, handles: Mapping[str, str]) -> None:
        self._links, self._intent, self._handles = links, intent, handles
        columns = links.columns
        numbers = [c for c in columns if c.is_measure]
        labels = [c for c in columns if c.kind == "label"]
        is_of_rows = "measure" in intent.cues and not intent.aggregate
        # Each sort outranks the one before it.
        labels.sort(key=lambda c: (c.names_rows != is_of_rows, c.distinct > FEW_VALUES))
        labels.sort(key=lambda c: not re.search("(?i)name|title", c.name))
        figures = [float(f) for t in links.thresholds for f in re.findall(r"-?[\d.]*\d$", t.test)]
        numbers.sort(key=lambda c: (not c.factors, not c.is_money, c.is_unique, -c.distinct))
        numbers.sort(key=lambda c: not all(map(c.may_hold, figures)))
        self.measure = intent.measure or next(iter(numbers), None)
        self.subject = intent.subject or intent.group or intent.other or next(iter(labels), None)
        self.group = intent.group or self.subject
        dated = [one.column for one in (self.subject, self.group) if isinstance(one, DatePart)]
        self._date = next(iter(dated + [c for c in columns if c.kind == "date"]), None)

    def filled(self, wanted: set[str]) -> tuple[list[str], dict[str, Any]]:
        """Return the lines that make `rows`, and the values for an example's `wanted` slots."""
        links = self._links
        tested = _tested_in(links) if wanted & _TESTED else []
        pair = pair_in(links.conditions) if wanted & _PAIRED else None
        kept = [c for c in links.conditions if c not in (*tested, *(pair or ()))]
        lines, rows = self._source("m" in wanted)
        if kept:
            lines, rows = [*lines, f"rows = {rows}[{_mask(kept, rows, links)}]"], "rows"
        where = f" for {' and '.join(c.phrase for c in kept)}" if kept else ""
        slots = {"rows": rows, "where": where, **self._cue_slots(), **self._column_slots(rows)}
        if tested:
            words = links.sentence.phrase(range(tested[0].span.start, tested[-1].span.stop))
            slots |= {"test": _mask(tested, rows, links), "tested": words}
            if not tested[1:] and tested[0].subject == "":
                slots |= {"t": literal(tested[0].column.name), "value": tested[0].test[4:]}
        if pair:
            ones, others = (f"{rows}[{one.code(rows)}]" for one in pair)
            slots |= {
                "one": pair[0].phrase,
                "another": pair[1].phrase,
                "ones": ones,
                "others": others,
            }
            slots |= _either(slots["sign"] == ">", larger=(ones, others), smaller=(others, ones))
        return lines, slots

    def _source(self, is_measured: bool) -> tuple[list[str], str]:
        """Return the lines that join the tables and add derived columns, and their frame's name."""
        links = self._links
        frame = self._handles[links.columns[0].table.name]
        for key in links.keys:
            frame += f".merge({self._handles[key.table.name]}, on={literal(key.name)})"
        used = [condition.column for condition in links.conditions]
        if is_measured and self.measure:
            used.insert(0, self.measure)
        lines = [] if frame == "df" else [f"rows = {frame}"]
        frame = "rows" if lines else frame
        for column in {column.name: column for column in used if column.factors}.values():
            product = " * ".join(f"{frame}[{literal(name)}]" for name in column.factors)
            lines.append(f"rows = {frame}.assign({column.name}={product})")
        return lines, "rows" if lines else frame

    def _cue_slots(self) -> dict[str, Any]:
        intent, sentence = self._intent, self._links.sentence
        how, cues = intent.aggregate, intent.cues
        is_most, is_last = intent.is_most is not False, "first" not in cues
        is_last = is_last and (intent.is_most is not False or "last" in cues)
        degrees = (SCALES[w.text][1] for w in sentence.words if w.text in SCALES)
        is_more = next(degrees, not re.search("(?i)decreas|f[ae]ll|drop|declin", sentence.text))
        usual = how or ("sum" if "amount" in cues else "mean")
        is_percent = bool(re.search("(?i)percent|%|share", sentence.text))
        slots = {
            "how_else_sum": how or "sum",
            "total": _IN_WORDS.get(how or "sum", how),
            "how_else_mean": usual,
            "average": _IN_WORDS.get(usual, usual),
            **_either(is_most, max=("max", "min"), largest=("largest", "smallest")),
            **_either(is_most, highest=("highest", "lowest"), most=("most", "fewest")),
            **_either(is_last, last=("last", "first"), tail=("tail", "head"), end=("-1", "0")),
            **_either(is_last, latest=("max", "min")),
            **_either(is_more, higher=("higher", "lower"), sign=(">", "<"), more=("more", "fewer")),
            **_either(is_percent, percentage=("percentage", "fraction"), hundred=("100 * ", "")),
            "unique": ".drop_duplicates()" if "distinct" in cues else "",
            "n": intent.count or 5,
        }
        if intent.figure is not None:
            slots["figure"] = literal(intent.figure)
        for threshold in self._links.thresholds[:1]:
            times = " times" if threshold.phrase[-1].isdigit() and "times" in cues else ""
            slots |= {"threshold": threshold.phrase + times, "passes": threshold.test}
        return slots

    def _column_slots(self, rows: str) -> dict[str, str]:
        intent, slots = self._intent, dict[str, str]()
        named = intent.subject if isinstance(intent.subject, Column) else None
        columns = {
            ("measure", "m"): self.measure,
            ("other", "o"): intent.other,
            ("ranking", "r"): intent.other or self.measure,
            ("wanted", "w"): named or intent.measure,
            ("date", "d"): self._date,
        }
        for (in_words, in_code), column in columns.items():
            if column:
                slots |= {in_words: _in_sentence(column.name), in_code: literal(column.name)}
        for name, key in (("subject", self.subject), ("group", self.group)):
            if isinstance(key, DatePart):
                series = f"{rows}[{literal(key.column.name)}].dt.{self._accessor(key)}"
                noun, by = key.unit, series
            elif key:
                series = f"{rows}[{literal(key.name)}]"
                noun, by = _in_sentence(key.name), literal(key.name)
            else:
                continue
            slots |= {name: noun, f"{name}s": series, f"by_{name}": f"{rows}.groupby({by})"}
        is_timed = isinstance(self.group, DatePart) and self.group.unit != "weekday"
        is_sorted = not self._date or self._date.is_sorted
        order = "" if is_sorted else f'.sort_values({slots["d"]}, kind="stable")'
        return slots | {"bar": "line" if is_timed else "bar", "in_order": rows + order}

    def _accessor(self, part: DatePart) -> str:
        """Return the code after `.dt.`. Within one year, a month goes by its name alone."""
        days, links = part.column.date_range, self._links
        is_one_year = bool(days and days[0].year == days[1].year)
        is_one_year |= any(".dt.year ==" in condition.test for condition in links.conditions)
        is_one_year &= "and year" not in links.sentence.text and part is self._intent.subject
        is_pooled = re.search("(?i)of the year|calendar month|all years", links.sentence.text)
        return (_IN_ONE_YEAR if is_one_year or is_pooled else {}).get(
            part.unit, _ACCESSORS[part.unit]
        )


def _either(is_first: bool, **choices: tuple[str, str]) -> dict[str, str]:
    return {name: first if is_first else second for name, (first, second) in choices.items()}


def _in_sentence(name: str) -> str:
    """Return a column's name for a sentence, in quotes unless it is a few plain words."""
    return name if re.fullmatch(r"\w+(?: \w+){0,4}", name) else literal(name)


def _tested_in(links: Links) -> list[Condition]:
    """Return the filters whose share is asked for. The others say what it is a share of."""
    conditions, words = [*links.conditions], links.sentence.words
    if rated := [c for c in conditions if links.sentence.after(c.span.stop, "rate")]:
        return rated[:1]
    for at in reversed(range(1, len(conditions))):  # as in "of the red cars were sold"
        between = words[conditions[at - 1].span.stop : conditions[at].span.start]
        if any(word.text.endswith(("s", "ed")) or word.text in _VERBS for word in between):
            return conditions[at:]
    last = [c for c in conditions if c.column.kind != "date"][-1:] or conditions[-1:]
    return [c for c in conditions if any(c is one or are_exclusive(c, one) for one in last)]


def _mask(conditions: Sequence[Condition], frame: str, links: Links) -> str:
    """Return a mask's code. Values of one column are alternatives, as are those beside "or"."""
    tests: list[list[str]] = []
    for at, condition in enumerate(conditions):
        alike = [c for c in conditions if are_exclusive(c, condition)]
        if alike and alike[0] is not condition:
            continue
        if alike[1:] and condition.subject is not None:
            condition = _any_of(alike)
        between = range(conditions[at - 1].span.stop, condition.span.start) if at else ()
        if tests and any(links.sentence.words[place].text == "or" for place in between):
            tests[-1].append(condition.code(frame))
        else:
            tests.append([condition.code(frame)])
    return _joined(" & ", [_joined(" | ", either) for either in tests])


def _any_of(alike: Sequence[Condition]) -> Condition:
    """Return one filter for several values. Dates become text, since `isin` parses none."""
    first, subject = alike[0], alike[0].subject or ""
    values = dict.fromkeys(one.test.removeprefix(f"{subject} == ") for one in alike)
    part = _AS_TEXT.get(subject, subject) if first.column.kind == "date" else ""
    return replace(first, test=part + among([*values]))


def _joined(joint: str, tests: Sequence[str]) -> str:
    return tests[0] if len(tests) == 1 else joint.join(f"({test})" for test in tests)
