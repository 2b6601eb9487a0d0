"""The guide of a small model: what it is told, how its query is run, and what is doubted."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlglot import exp

from codeact.agent.formats.actions import Code, Query
from codeact.agent.formats.query import query_run_by
from codeact.agent.guidance import advice, checks, guesses, refusals
from codeact.agent.guidance.cells import cell_for
from codeact.agent.guidance.guide import ColumnGuess, FilterGuess, Guide
from codeact.agent.guidance.mending import Mender
from codeact.agent.guidance.mentions import ValueIndex
from codeact.agent.guidance.question import Question
from codeact.agent.guidance.trees import parsed, statements
from codeact.core.table.record import Table
from codeact.core.text import closest, quoted
from codeact.core.values import to_json
from codeact.models.reply import Reply, Turning
from codeact.review.checks import Doubt
from codeact.review.reviewer import Outcome

_UNKNOWN = re.compile(r'Referenced column "(.+?)" (?:was )?not found')


class Coach(Guide):
    is_strict = True

    def __init__(
        self, question: str, tables: Sequence[Table], values: ValueIndex, variables: Collection[str]
    ) -> None:
        """`variables` also names the tables that have been changed since they were read."""
        self._asked, self._mender = (
            Question(question, tables, values),
            Mender(tables, values, variables),
        )
        self._tables, self._shows_values = tables, values.shows_values
        self.hint, self.opening = advice.hint_for(self._asked), advice.opening_for(self._asked)

    def repair(self, plan: Code) -> tuple[Code, list[str]]:
        if not isinstance(plan, Query):
            return plan, []
        query, mends = self._mender.mended(plan.query, self._asked)
        if refusal := self._refusal(query):
            return replace(plan, code=f"cannot_answer({refusal!r})"), []
        has_rowid = "rowid" in map(str.lower, self._tables[0].data.column_names)
        return replace(plan, code=cell_for(query, self._asked, has_rowid)), mends

    def explain(self, error: str) -> str:
        if not (unknown := _UNKNOWN.search(error)):
            return error.rpartition("Error: ")[2].partition("\n")[0]
        near = closest(unknown[1], refusals.names_in(self._tables))
        return f"There is no column {quoted(unknown[1])}." + (
            f" Use {quoted(near)}?" if near else ""
        )

    def turnings(self, reply: Reply) -> list[Turning]:
        def is_real(turning: Turning) -> bool:
            """Whether it changes more than the layout, the quotes or an alias."""
            instead, token = _essence(reply.text[len(turning.before) :]), _essence(turning.token)
            is_alias = re.search(r"(?i)\bas\b\s*\S*\Z", turning.opening) or instead.startswith("as")
            is_end = "``" in turning.token and instead
            return not is_alias and bool(is_end or not instead.startswith(token))

        return sorted(filter(is_real, reply.turnings), key=lambda turning: -turning.chance)

    def check(self, outcome: Outcome) -> list[Doubt]:
        if fault := self.fault(outcome):
            found = [f"{fault} {self._asked.wanted}".strip()]
        else:
            tree = _tree_of(outcome)
            found = [*checks.slips(tree, self._asked)] if tree else []
            if tree and to_json(outcome.value, 1) in ([], {}):
                found.append(checks.FINDS_NOTHING)
        return [Doubt(text, text) for text in found]

    def fault(self, outcome: Outcome) -> str | None:
        if sum(isinstance(one, exp.Query) for one in statements(_query_of(outcome))) > 1:
            return "It is several queries, and only the last gives a result."
        tree = _tree_of(outcome)
        return checks.wrong_kind(outcome.value, tree, self._asked) if tree else None

    def column_guess(self, outcome: Outcome) -> ColumnGuess | None:
        tree = _tree_of(outcome)
        return guesses.of_column(tree, self._asked, self._tables) if tree else None

    def filter_guess(self, query: str, background: str) -> FilterGuess | None:
        tree = parsed(self._mender.mended(query, self._asked)[0])
        return guesses.of_filter(tree, self._asked, background) if tree else None

    def _refusal(self, query: str) -> str | None:
        tree = parsed(query)
        if not tree or not self._mender.knows(tree):
            return None
        if refusal := refusals.missing_column(tree, self._asked, self._tables):
            return refusal
        is_about_rows = self._shows_values and self._asked.kind not in ("yes or no", "choice")
        return refusals.missing_year(tree, self._asked, self._tables) if is_about_rows else None


def _query_of(outcome: Outcome) -> str:
    """Return the query behind an answer, or nothing."""
    return (query_run_by(outcome.code) or "") if outcome.status == "answered" else ""


def _tree_of(outcome: Outcome) -> exp.Query | None:
    return parsed(_query_of(outcome))


def _essence(text: str) -> str:
    return re.sub(r"""[\s"'`;]""", "", text).lower()
