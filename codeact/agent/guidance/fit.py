"""Checks that code does what its question says.

A slip is a mistake, and goes back to the model. A guess may be right, so the user is told of it.
"""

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

MAX_TIED = 8
_PANDAS_ATTRIBUTES = ("date", "month", "year", "day", "hour", "index", "size")
_OPERATIONS = {
    "mean": ("an average", r"mean|average|avg|/"),
    "median": ("a median", r"median|quantile"),
    "std": ("a standard deviation", r"std"),
    "var": ("a variance", r"var"),
    "sum": ("a total", r"sum|len\(|count|size|nunique|shape"),
}
_EXTREMES = {
    True: ("highest", r"max|largest|ascending=False|mode|head\(|\[0\]|\[-1\]|tail\(|rank"),
    False: ("lowest", r"min|smallest|sort_values|\[0\]|\[-1\]|tail\(|rank"),
}


class CodeCheck:
    """Holds the syntax tree of a model's code against the question's links and intent."""

    def __init__(self, links: Links, intent: Intent, tree: ast.Module) -> None:
        self._links, self._intent, self._tree = links, intent, tree
        self._code = ast.unparse(tree)
        constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
        self._texts = [value for value in constants if isinstance(value, str)]
        self._literals = {literal(value).casefold() for value in constants}

    def slips(self, value: object) -> Iterator[str]:
        """Yield a sentence for each slip. `value` is the code's answer, as JSON."""
        yield from self.lost_filters()
        yield from self._added_filters()
        yield from self._lost_columns()
        yield from self._lost_operations()
        if wanted := _wanted_form(self._intent, value):
            yield f"The question asks for {wanted}, and the answer is something else."

    def guesses(self) -> Iterator[str]:
        """Yield a sentence for each choice in the code that the question leaves open."""
        links, intent = self._links, self._intent
        named = [*(m.column for m in links.mentions), *(c.column for c in links.conditions)]
        factors = {name for column in self._used for name in column.factors}
        unnamed = [
            c for c in self._used if c not in (*named, *links.keys) and c.name not in factors
        ]
        unnamed = [c for c in unnamed if not (c.unit and intent.subject is c)]
        unnamed = [c for c in unnamed if c.kind != "date" or not self._is_only(c)]
        unnamed = [c for c in unnamed if intent.unmatched or not self._is_only(c)]
        if unnamed and intent.unmatched:
            word = quoted(links.sentence.phrase(next(iter(intent.unmatched.values()))))
            yield f"No column is named like {word}; the code takes {_names(unnamed)} for it."
        elif unnamed:
            yield f"The question does not name {_names(unnamed)}, which the code uses."
        for mention in links.mentions:
            rivals = [c for c in mention.rivals if c not in self._used]
            if rivals and mention.column in self._used:
                words = quoted(links.sentence.phrase(mention.span))
                yield f"{words} is taken as {_names([mention.column])}, and not {_names(rivals)}."
        for condition in links.conditions:
            if condition.is_guess:
                yield f"{quoted(condition.phrase)} is taken as {condition.code('df')}."
        if passed_over := [*self._unused()]:
            yield unused(passed_over)

    def lost_filters(self) -> Iterator[str]:
        for condition in self._links.conditions:
            is_dated = condition.column.kind == "date" and any(c.kind == "date" for c in self._used)
            has_column = is_dated or self.uses(condition.column)
            needs = (need.strip('"').casefold() for need in condition.needs)
            if not has_column or not all(need in "".join(self._literals) for need in needs):
                words = quoted(condition.phrase)
                yield f"The code leaves out {words}, which means {condition.code('df')}."

    @property
    def invents_figures(self) -> bool:
        """Whether the code calculates with a number that the question lacks, such as a rate."""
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
        is_dotted = column.name not in _PANDAS_ATTRIBUTES and re.search(
            rf"\.{name}\b(?!\()", self._code
        )
        return column.name in self._texts or bool(is_queried or is_dotted)

    def _is_only(self, column: Column) -> bool:
        """Return whether the table has no other column of this kind."""
        alike = [c for c in self._links.columns if c.kind == column.kind and not c.is_key]
        if column.kind == "date":
            alike = [c for c in alike if c.date_range != column.date_range or c is column]
        return len(alike) == 1

    def _added_filters(self) -> Iterator[str]:
        links = self._links
        allowed = " ".join([links.sentence.text, *(c.test for c in links.conditions)]).casefold()
        allowed = (allowed + " ".join(t.test for t in links.thresholds)).replace(",", "")
        has_names = any(self._unknown_names())
        for value in dict.fromkeys(compared_in(self._tree)):
            is_usual = value in (0, 1, 0.5) or (isinstance(value, str) and has_names)
            if not is_usual and literal(value).strip('"').casefold() not in allowed:
                yield f"The code filters by {literal(value)}, which the question does not ask for."

    def _lost_columns(self) -> Iterator[str]:
        intent = self._intent
        for mention in self._links.mentions:
            column = mention.column
            is_needed = column in (intent.subject, intent.group, intent.measure)
            is_used = any(map(self.uses, (column, *mention.rivals)))
            if is_needed and mention.score > SYNONYM and not is_used:
                words = quoted(self._links.sentence.phrase(mention.span))
                yield f"The code does not use {_names([column])}, which {words} stands for."

    def _lost_operations(self) -> Iterator[str]:
        intent = self._intent
        is_a_name = intent.aggregate == "sum" and intent.is_most is not None and not intent.subject
        if (
            intent.aggregate
            and not is_a_name
            and not re.search(_OPERATIONS[intent.aggregate][1], self._code)
        ):
            yield f"The question asks for {_OPERATIONS[intent.aggregate][0]}; the code has none."
        if intent.is_most is not None and not intent.cues & {"distinct", "whether", "daily"}:
            end, pattern = _EXTREMES[intent.is_most]
            if not re.search(pattern, self._code):
                yield f"The question asks for the {end}; the code does not look for it."

    def _unknown_names(self) -> Iterator[str]:
        """Yield the words that are written as names are, and that name nothing in the tables."""
        links, sentence = self._links, self._links.sentence
        own = {word.stem for column in links.columns for word in column.words}
        for at, word in links.unlinked.items():
            is_name = sentence.is_name(range(at, at + 1)) and not is_common(word.text)
            if word.stem not in own and (is_name or word.text in MONTHS.keys() - {"may"}):
                yield sentence.phrase(range(at, at + 1))

    def _unused(self) -> Iterator[str]:
        """Yield the names, figures and columns of the question that the code passes over."""
        links, intent, code = self._links, self._intent, self._code.casefold()
        yield from (name for name in self._unknown_names() if name.casefold() not in code)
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
                yield links.sentence.phrase(mention.span)


def _wanted_form(intent: Intent, value: object) -> str | None:
    """Return the kind of answer that was asked for, if the value is of another kind."""
    cues = intent.cues
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if "chart" in cues:
        return None
    if "whether" in cues:
        is_in_words = isinstance(value, str) and re.match(r"(?i)(yes|no|true|false)\b", value)
        return None if isinstance(value, bool) or is_in_words else "a yes or a no"
    if isinstance(value, bool):
        return "more than a yes or a no"
    if "count" in cues and not cues & {"group", "several"}:
        return None if is_number else "one number"
    if "several" in cues and "extreme" in cues and "label" in cues:
        return None if isinstance(value, list | dict) else "a list"
    is_ranked = {"extreme", "label"} <= cues and not cues & {"group", "several"}
    is_many = isinstance(value, dict) or (isinstance(value, list) and len(value) > MAX_TIED)
    if is_ranked and is_many:
        return "one of them"
    if "typical" in cues and not intent.subject:
        return None if is_number else "one number"
    if isinstance(intent.subject, Column) and intent.subject.kind == "label" and "which" in cues:
        return f"a value of {_names([intent.subject])}" if is_number else None
    if "subject" in intent.unmatched and "which" in cues and is_number:
        return "a name"
    if "how" in cues and not cues & {"label", "number", "group", "several", "pair", "other"}:
        return None if is_number else "one number"
    return None


def unused(words: list[str]) -> str:
    return f"The code makes no use of {listed([*map(quoted, words)])} in the question."


def _names(columns: list[Column]) -> str:
    return listed([quoted(column.name) for column in columns], 4)
