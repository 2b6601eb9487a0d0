"""Whether code does what its question says. A slip can be mended; a guess can only be told."""

import ast
import re
from collections.abc import Iterator

from codeact.agent.guidance.code import compared_in
from codeact.agent.guidance.columns import Column, literal
from codeact.agent.guidance.english import MONTHS, is_common
from codeact.agent.guidance.intent import Intent
from codeact.agent.guidance.links import Links
from codeact.agent.guidance.mentions import SYNONYM
from codeact.core.text import listed, quoted

FEW_TIED = 8
_OF_PANDAS = ("date", "month", "year", "day", "hour", "index", "size")
_OPERATIONS = {
    "mean": ("an average", r"mean|average|avg|/"),
    "median": ("a median", r"median|quantile"),
    "std": ("a standard deviation", r"std"),
    "var": ("a variance", r"var"),
    "sum": ("a total", r"sum|len\(|count|size|nunique|shape"),
}
_ENDS = {
    True: ("highest", r"max|largest|ascending=False|mode|head\(|\[0\]|\[-1\]|tail\(|rank"),
    False: ("lowest", r"min|smallest|sort_values|\[0\]|\[-1\]|tail\(|rank"),
}


class Fit:
    def __init__(self, links: Links, intent: Intent, tree: ast.Module) -> None:
        self._links, self._intent, self._tree = links, intent, tree
        self._code = ast.unparse(tree)
        constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
        self._texts = [value for value in constants if isinstance(value, str)]
        self._literals = {literal(value).casefold() for value in constants}

    def slips(self, value: object) -> Iterator[str]:
        """`value` is the answer, as JSON."""
        yield from self.lost_filters()
        yield from self._added_filters()
        yield from self._lost_columns()
        yield from self._other_operations()
        if wanted := _other_form(self._intent, value):
            yield f"The question asks for {wanted}, and the answer is something else."

    def guesses(self) -> Iterator[str]:
        links, intent = self._links, self._intent
        named = [*(m.column for m in links.mentions), *(c.column for c in links.conditions)]
        unnamed = [c for c in self._used if c not in named and c not in links.keys]
        factors = {name for column in self._used for name in column.factors}
        unnamed = [
            c for c in unnamed if c.name not in factors and not (c.unit and intent.subject is c)
        ]
        unnamed = [c for c in unnamed if c.kind != "date" or not self._is_only(c)]
        unnamed = [c for c in unnamed if intent.unheard or not self._is_only(c)]
        if unnamed and intent.unheard:
            word = quoted(links.sentence.said(next(iter(intent.unheard.values()))))
            yield f"No column is named like {word}; the code takes {_names(unnamed)} for it."
        elif unnamed:
            yield f"The question does not name {_names(unnamed)}, which the code uses."
        for mention in links.mentions:
            rivals = [c for c in mention.rivals if c not in self._used]
            if rivals and mention.column in self._used:
                said = quoted(links.sentence.said(mention.span))
                yield f"{said} is taken as {_names([mention.column])}, and not {_names(rivals)}."
        for condition in links.conditions:
            if condition.is_a_guess:
                yield f"{quoted(condition.said)} is taken as {condition.code('df')}."
        if words := [*self._unused()]:
            yield unused(words)

    def lost_filters(self) -> Iterator[str]:
        for condition in self._links.conditions:
            is_dated = condition.column.kind == "date" and any(c.kind == "date" for c in self._used)
            has_column = is_dated or self.uses(condition.column)
            needs = (need.strip('"').casefold() for need in condition.needs)
            if not has_column or not all(need in "".join(self._literals) for need in needs):
                said = quoted(condition.said)
                yield f"The code leaves out {said}, which means {condition.code('df')}."

    @property
    def invents_figures(self) -> bool:
        """Whether it reckons with a number that the question does not give, such as a rate."""
        sums = (node for node in ast.walk(self._tree) if isinstance(node, ast.BinOp))
        sides = (side for node in sums for side in (node.left, node.right))
        given = {100, *(word.number for word in self._links.sentence.words)}
        return any(isinstance(side, ast.Constant) and side.value not in given for side in sides)

    @property
    def _used(self) -> list[Column]:
        return [column for column in self._links.columns if self.uses(column)]

    def uses(self, column: Column) -> bool:
        name = re.escape(column.name)
        is_queried = "query(" in self._code and re.search(rf"\b{name}\b", self._code)
        is_dotted = column.name not in _OF_PANDAS and re.search(rf"\.{name}\b(?!\()", self._code)
        return column.name in self._texts or bool(is_queried or is_dotted)

    def _is_only(self, column: Column) -> bool:
        """Whether the table offers no other of its kind."""
        alike = [c for c in self._links.columns if c.kind == column.kind and not c.is_key]
        if column.kind == "date":
            alike = [c for c in alike if c.days != column.days or c is column]
        return len(alike) == 1

    def _added_filters(self) -> Iterator[str]:
        links = self._links
        allowed = " ".join([links.sentence.text, *(c.test for c in links.conditions)]).casefold()
        allowed += " ".join(threshold.test for threshold in links.thresholds)
        has_names = any(self._names_left())
        for value in dict.fromkeys(compared_in(self._tree)):
            is_usual = value in (0, 1, 0.5) or (isinstance(value, str) and has_names)
            if not is_usual and literal(value).strip('"').casefold() not in allowed.replace(
                ",", ""
            ):
                yield f"The code filters by {literal(value)}, which the question does not ask for."

    def _lost_columns(self) -> Iterator[str]:
        intent = self._intent
        for mention in self._links.mentions:
            column = mention.column
            is_needed = column in (intent.subject, intent.group, intent.measure)
            is_used = any(map(self.uses, (column, *mention.rivals)))
            if is_needed and mention.score > SYNONYM and not is_used:
                said = quoted(self._links.sentence.said(mention.span))
                yield f"The code does not use {_names([column])}, which {said} stands for."

    def _other_operations(self) -> Iterator[str]:
        intent = self._intent
        is_a_name = intent.how == "sum" and intent.is_most is not None and not intent.subject
        if intent.how and not is_a_name and not re.search(_OPERATIONS[intent.how][1], self._code):
            yield f"The question asks for {_OPERATIONS[intent.how][0]}; the code has none."
        if intent.is_most is not None and not intent.cues & {"distinct", "whether", "daily"}:
            end, pattern = _ENDS[intent.is_most]
            if not re.search(pattern, self._code):
                yield f"The question asks for the {end}; the code does not look for it."

    def _names_left(self) -> Iterator[str]:
        """Words that are written as names are, and that name nothing in the tables."""
        links, sentence = self._links, self._links.sentence
        known = {*sentence.taken, *(at for mention in links.mentions for at in mention.span)}
        own = {word.stem for column in links.columns for word in column.words}
        for at, word in enumerate(sentence.words):
            is_name = sentence.is_marked(range(at, at + 1)) and not is_common(word.text)
            if (
                at not in known
                and word.stem not in own
                and (is_name or word.text in MONTHS.keys() - {"may"})
            ):
                yield sentence.said(range(at, at + 1))

    def _unused(self) -> Iterator[str]:
        """Names, figures and columns of the question that the code passes over."""
        links, intent, code = self._links, self._intent, self._code.casefold()
        yield from (name for name in self._names_left() if name.casefold() not in code)
        figures = [intent.count, intent.figure, *(t.test.split()[-1] for t in links.thresholds)]
        for figure in (literal(one).strip('")') for one in figures if one):
            if not re.search(rf"(?<![\d.]){re.escape(figure)}(?!\d)", code):
                yield figure
        for mention in links.mentions:
            is_needed = mention.column in (intent.subject, intent.group, intent.measure)
            is_needed |= isinstance(intent.subject, Column) and bool(intent.subject.unit)
            column = mention.column
            is_counted = "count" in intent.cues and column.kind == "label"
            is_of_rows = is_counted or column.kind == "date" or column.names_rows or column.is_key
            if mention.is_whole and not (is_needed or is_of_rows or self.uses(column)):
                yield links.sentence.said(mention.span)


def _other_form(intent: Intent, value: object) -> str | None:
    """What was asked for, if the value is not of that kind."""
    cues = intent.cues
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if "chart" in cues:
        return None
    if "whether" in cues:
        is_said = isinstance(value, str) and re.match(r"(?i)(yes|no|true|false)\b", value)
        return None if isinstance(value, bool) or is_said else "a yes or a no"
    if isinstance(value, bool):
        return "more than a yes or a no"
    if "count" in cues and not cues & {"group", "several"}:
        return None if is_number else "one number"
    if "several" in cues and "extreme" in cues and "label" in cues:
        return None if isinstance(value, list | dict) else "a list"
    is_ranked = {"extreme", "label"} <= cues and not cues & {"group", "several"}
    if is_ranked and (
        isinstance(value, dict) or (isinstance(value, list) and len(value) > FEW_TIED)
    ):
        return "one of them"
    if "typical" in cues and not intent.subject:
        return None if is_number else "one number"
    if isinstance(intent.subject, Column) and intent.subject.kind == "label" and "which" in cues:
        return f"a value of {_names([intent.subject])}" if is_number else None
    if "subject" in intent.unheard and "which" in cues and is_number:
        return "a name"
    if "how" in cues and not cues & {"label", "number", "group", "several", "pair", "other"}:
        return None if is_number else "one number"
    return None


def unused(words: list[str]) -> str:
    return f"The code makes no use of {listed([*map(quoted, words)])} in the question."


def _names(columns: list[Column]) -> str:
    return listed([quoted(column.name) for column in columns], 4)
