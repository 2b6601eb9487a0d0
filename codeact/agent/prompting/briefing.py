"""What the model is told of the tables, of a question, and of the kernel that it comes to."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa

from codeact.agent.formats import FORMATS
from codeact.agent.formats.toolbox import Toolbox
from codeact.agent.guidance import Guide
from codeact.agent.prompting import prompts
from codeact.agent.prompting.profile import Profile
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
"""For a report from the web alone."""
_REBINDS_DF = re.compile(r"(?m)^df = (?!.*\bdf\b)")


class Briefing:
    """For one set of tables."""

    def __init__(
        self,
        tables: Sequence[Table],
        profile: Profile,
        meanings: str,
        settings: Settings,
        tools: HostTools,
        is_guided: bool = False,
    ) -> None:
        large = [table for table in tables if table.held != "pandas"]
        if large and SQL in tools.tools:
            raise InputError(f"{large[0].origin.label} needs codeact's own sql. Rename your tool.")
        is_guided = is_guided and not large  # its examples and checks are of pandas
        self.guide = Guide(tables, settings.private) if is_guided else None
        self._first, self._profile, self._settings = next(iter(tables), _NONE), profile, settings
        self._tables = {table.name: table for table in tables}
        self.toolbox = Toolbox(settings.tools, [*tools.tools.values()], [t.name for t in tables])
        self.format = FORMATS[settings.plan_format](self.toolbox)
        self.system = prompts.render(
            "system",
            code=settings.writes_code,
            guided=is_guided,
            own=self.toolbox.own,
            instructions=prompts.render("sql", first=_in_sql(large[0]))
            if large
            else self.format.instructions(),
            large=[*map(_in_sql, large)],
            is_remote=any(table.held == "spark" for table in large),
            profile=profile.text,
            meanings=meanings,
            private=settings.private,
            packages=settings.packages,
        )

    def periods(self, question: str) -> list[Period]:
        return find_periods(question, [*self._tables.values()])

    def question(
        self, question: str, variables: Mapping[str, Variable], added: Sequence[str] = ()
    ) -> str:
        rows, settings = self._rows_left(variables), self._settings
        is_whole = "tables" in variables and variables["tables"].shape[:1] == [self._first.rows]
        return prompts.render(
            "question",
            code=settings.writes_code,
            question=question,
            # A date is a value from the data.
            periods=[] if settings.private else self._offered(self.periods(question)),
            details=self._profile.details(question),
            added=[*map(_handle, added)],
            rows=None if rows is None else str(rows),
            whole=_handle(self._first.name) * is_whole,
        )

    def _offered(self, periods: Sequence[Period]) -> list[dict[str, object]]:
        """Each period with what the prompt needs in order to spell out its filter."""
        phrases = [period.phrase for period in periods]
        return [
            {
                "period": period,
                "table": "df" if period.table == self._first.name else f"tables[{period.table!r}]",
                "quote": {"duckdb": '"', "spark": "`"}.get(self._tables[period.table].held),
                "is_a_choice": phrases.count(period.phrase) > 1,
            }
            for period in periods
        ]

    def own_cell(self, entry: Entry, variables: Mapping[str, Variable]) -> tuple[str, str]:
        """The text, and the part that may give way. The user's code may hold values."""
        result, code, private = entry.result, entry.code, self._settings.private
        if len(code) > MAX_OWN_CODE_CHARS:
            code = prompts.cut(code, MAX_OWN_CODE_CHARS, "# and more")
        output = "\n".join(filter(None, (result.output, entry.answer, result.error))) * (
            not private
        )
        output = output.replace("</", "<\\/")
        made = [
            f"{n} ({what})" for n, what in self.described(variables).items() if n in result.names
        ]
        return prompts.render(
            "own_cell", code=code, output=output, made=made, private=private
        ), output

    def described(self, variables: Mapping[str, Variable]) -> dict[str, str]:
        """Each in a few words; `df` only if its columns changed. A step's result has no name."""
        if not self._settings.writes_code:
            return {}
        made = {n: self._in_words(v) for n, v in variables.items() if n not in ("df", "tables")}
        old = self._first.data.column_names
        columns = variables["df"].columns if "df" in variables else []
        new = [name for name in columns if not _is_among(name, old)]
        notes = [f"with the new columns {_listed(new)}"] * bool(new and not self._settings.private)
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
        if self._settings.private:  # after a pivot, labels are values
            return words
        own = variable.columns == self._first.data.column_names[: len(variable.columns)]
        has_all = own and variable.shape[1:] == [self._first.data.num_columns]
        labels = "the table's columns" if has_all else _listed(variable.columns)
        by = f", by {_listed(variable.index)}" * bool(variable.index)
        return f"{words}{f': {labels}' * bool(labels)}{by}"


def _altered(variables: Mapping[str, Variable]) -> list[str]:
    return variables["df"].altered if "df" in variables else []


def _is_among(label: str, columns: Sequence[str]) -> bool:
    """Whether a label names one of the columns. The sandbox cuts a long label short with "…"."""
    if label.endswith("…"):
        return any(column.startswith(label[:-1]) for column in columns)
    return label in columns


def _in_sql(table: Table) -> str:
    return table.name if table.held == "spark" else '"' + table.name.replace('"', '""') + '"'


def _handle(table: str) -> str:
    return f"tables[{quoted(table, 300)}]"


def _listed(labels: Sequence[str]) -> str:
    return " ".join(map(quoted, labels))
