"""What the model is told of the tables, of a question, and of the kernel that it comes to."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa

from codeact.agent import prompts
from codeact.agent.formats import FORMATS
from codeact.agent.formats.toolbox import Toolbox
from codeact.agent.guidance import Guide, LessonGuide
from codeact.agent.prompting.observations import Observations
from codeact.agent.prompting.profile import Profile
from codeact.agent.prompting.view import ModelView
from codeact.core.cell import Variable
from codeact.core.errors import InputError
from codeact.core.relative_dates import Period, find_periods
from codeact.core.settings.options import Settings
from codeact.core.table.record import Origin, Table
from codeact.core.text import quoted
from codeact.kernel.tools import SQL, HostTools
from codeact.review.grounding import Entry

MAX_OWN_CODE_CHARS = 2000
_NONE = Table("", pa.table({}), Origin("", ""))
"""Stands in for the first table in a report from the web alone."""
_REBINDS_DF = re.compile(r"(?m)^df = (?!.*\bdf\b)")


class Briefing:
    """The prompts about one set of tables.

    The system message is the same for every question, so that a provider's prompt cache serves it.
    """

    def __init__(
        self,
        view: ModelView,
        tables: Sequence[Table],
        profile: Profile,
        meanings: str,
        settings: Settings,
        tools: HostTools,
        is_guided: bool = False,
    ) -> None:
        large = [table for table in tables if table.engine]
        in_sql = [table.engine.quote(table.name) for table in large if table.engine]
        if large and SQL in tools.tools:
            raise InputError(f"{large[0].origin.label} needs codeact's own sql. Rename your tool.")
        is_guided = is_guided and not large  # Guidance knows pandas alone.
        self._lessons = view.lessons(tables) if is_guided else None
        self.view, self.tools = view, view.tools(tools)
        self._first, self._profile = next(iter(tables), _NONE), profile
        self._tables = {table.name: table for table in tables}
        self.toolbox = Toolbox(settings.tools, [*tools.tools.values()], [t.name for t in tables])
        self.format = FORMATS[settings.plan_format](self.toolbox)
        self.observations = Observations(view, self.format)
        self.system = prompts.render(
            "system",
            code=self.format.is_code,
            guided=is_guided,
            own=self.toolbox.own,
            instructions=prompts.render("sql", first=in_sql[0])
            if large
            else self.format.instructions(),
            large=in_sql,
            engine=large[0].engine if large else None,
            profile=profile.text,
            meanings=meanings,
            private=not view.shows_values,
            packages=settings.packages,
        )

    def tools_for(self, code: str) -> HostTools:
        """The host's tools, as a cell with this code may use them."""
        return self.view.tools(self.tools, code)

    def guide(self, question: str, is_first: bool) -> Guide:
        """The guide for a question, which does nothing unless the model is guided."""
        lesson = self._lessons and self._lessons.lesson(question, self.periods(question), is_first)
        return LessonGuide(lesson) if lesson else Guide()

    def periods(self, question: str) -> list[Period]:
        return find_periods(question, [*self._tables.values()])

    def question(
        self, question: str, variables: Mapping[str, Variable], added: Sequence[str] = ()
    ) -> str:
        rows = self._rows_left(variables)
        is_whole = "tables" in variables and variables["tables"].shape[:1] == [self._first.rows]
        return prompts.render(
            "question",
            code=self.format.is_code,
            question=question,
            periods=self._offered(self.view.values(self.periods(question))),
            details=self._profile.details(question),
            added=[*map(_handle, added)],
            rows=None if rows is None else str(rows),
            whole=_handle(self._first.name) if is_whole else "",
        )

    def _offered(self, periods: Sequence[Period]) -> list[dict[str, object]]:
        """Each period with what the prompt needs in order to spell out its filter."""
        phrases = [period.phrase for period in periods]
        return [
            {
                "period": period,
                "table": "df" if period.table == self._first.name else f"tables[{period.table!r}]",
                "engine": self._tables[period.table].engine,
                "is_a_choice": phrases.count(period.phrase) > 1,
            }
            for period in periods
        ]

    def own_cell(self, entry: Entry, variables: Mapping[str, Variable]) -> tuple[str, str]:
        """The message about a cell of the user's own, and the part of it that may be trimmed."""
        result, code = entry.result, self.view.text(entry.code)
        if len(code) > MAX_OWN_CODE_CHARS:
            code = prompts.cut(code, MAX_OWN_CODE_CHARS, "# and more")
        output = "\n".join(filter(None, (result.output, entry.answer, result.error)))
        output = self.view.text(output).replace("</", "<\\/")
        described = self.described(variables).items()
        made = [f"{name} ({what})" for name, what in described if name in result.names]
        return prompts.render("own_cell", code=code, output=output, made=made), output

    def described(self, variables: Mapping[str, Variable]) -> dict[str, str]:
        """Each in a few words; `df` only if its columns changed. A step's result has no name."""
        if not self.format.is_code:
            return {}
        made = {n: self._in_words(v) for n, v in variables.items() if n not in ("df", "tables")}
        old = self._first.data.column_names
        columns = variables["df"].columns if "df" in variables else []
        new = [name for name in columns if not _is_among(name, old)]
        notes = [f"with the new columns {_listed(new)}"] if self.view.values(new) else []
        if altered := _altered(variables):
            notes.append(f"with changed values in {_listed(altered)}")
        return made | ({"df": ", ".join(notes)} if notes else {})

    def changes(self, variables: Mapping[str, Variable], code: str) -> list[str]:
        """For the user, whose question may well be about the table as it was read."""
        if altered := [name for name in _altered(variables) if name in code]:
            return [f"This answer uses {_listed(altered)} as earlier code changed it, not as read."]
        rows, first_use = self._rows_left(variables), re.search(r"(?m)^[^#\n]*\bdf\b", code)
        if rows is None or not first_use or _REBINDS_DF.match(code, first_use.start()):
            return []
        return [
            f"This answer starts from df as earlier code left it: {rows:,} rows, where "
            f"{quoted(self._first.name)} was read with {self._first.rows:,}."
        ]

    def _rows_left(self, variables: Mapping[str, Variable]) -> int | None:
        """None if `df` has as many as it was read with."""
        shape = variables["df"].shape if "df" in variables else []
        return shape[0] if shape and shape[0] != self._first.rows else None

    def _in_words(self, variable: Variable) -> str:
        words = " ".join(filter(None, (variable.kind, " x ".join(map(str, variable.shape)))))
        table = self._first.data
        # After a pivot, labels are values from the data.
        if columns := self.view.values(variable.columns):
            has_all = variable.shape[1:] == [table.num_columns]
            is_like_table = has_all and columns == table.column_names[: len(columns)]
            words += ": the table's columns" if is_like_table else f": {_listed(columns)}"
        if index := self.view.values(variable.index):
            words += f", by {_listed(index)}"
        return words


def _altered(variables: Mapping[str, Variable]) -> list[str]:
    return variables["df"].altered if "df" in variables else []


def _is_among(label: str, columns: Sequence[str]) -> bool:
    """Whether a label names one of the columns. The sandbox cuts a long label short with "…"."""
    if label.endswith("…"):
        return any(column.startswith(label[:-1]) for column in columns)
    return label in columns


def _handle(table: str) -> str:
    return f"tables[{quoted(table, 300)}]"


def _listed(labels: Sequence[str]) -> str:
    return " ".join(map(quoted, labels))
