"""What the model is told of the tables, of a question, and of the kernel that it comes to."""

import functools
from collections.abc import Collection, Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pyarrow as pa

from codeact.agent import prompts
from codeact.agent.formats import FORMATS
from codeact.agent.formats.query import QueryFormat
from codeact.agent.formats.toolbox import Toolbox
from codeact.agent.guidance import Guide
from codeact.agent.prompting.approved import likest
from codeact.agent.prompting.observations import Observations
from codeact.agent.prompting.profile import Profile
from codeact.agent.prompting.view import ModelView
from codeact.core.cell import ChangedTable, Variable
from codeact.core.errors import InputError
from codeact.core.events import Clarified
from codeact.core.relative_dates import Period, find_periods
from codeact.core.settings.options import Settings
from codeact.core.table.engine import Engine
from codeact.core.table.origin import Origin
from codeact.core.table.record import Table
from codeact.core.text import quoted
from codeact.kernel.tools import SQL, HostTools
from codeact.records.definitions import Definitions
from codeact.review.grounding import Entry
from codeact.review.grounding.talk import is_talk
from codeact.tables.engines.duckdb import DUCKDB

if TYPE_CHECKING:
    from codeact.agent.guidance.mentions import ValueIndex

MAX_OWN_CODE_CHARS = 2000
_NONE = Table("", pa.table({}), Origin("", ""))
"""Stands in for the first table in a report from the web alone."""


class Briefing:
    """The prompts about one set of tables.

    The system message is the same for every question, so that a provider's prompt cache serves it.
    """

    tables_put_back = (
        "(That question's changes to df and tables have been undone, also under any other name "
        "for the same frame. Other variables remain.)"
    )
    tables_as_read = "(All tables are now as they were first read.)"

    def __init__(
        self,
        view: ModelView,
        tables: Sequence[Table],
        profile: Profile,
        definitions: Definitions,
        settings: Settings,
        tools: HostTools,
        is_guided: bool = False,
        may_ask: bool = False,
    ) -> None:
        large = [table for table in tables if table.engine]
        in_sql: dict[Engine, list[str]] = {}
        for table in tables:
            if table.engine:
                in_sql.setdefault(table.engine, []).append(table.engine.quote(table.name))
        if large and SQL in tools.tools:
            raise InputError(f"{large[0].origin.label} needs codeact's own sql. Rename your tool.")
        self.toolbox = Toolbox(settings.tools, [*tools.tools.values()], [t.name for t in tables])
        # Guidance needs the tables' values at hand, and a query cannot call the user's functions.
        self._is_guided = is_guided = is_guided and bool(tables) and not (large or self.toolbox.own)
        self.definitions = definitions
        self.view, self.tools = view, view.tools(tools)
        self._first, self._profile = next(iter(tables), _NONE), profile
        self._tables = {table.name: table for table in tables}
        self.format = QueryFormat() if is_guided else FORMATS[settings.plan_format](self.toolbox)
        self.observations = Observations(view, self.format)
        self._render_system = functools.partial(
            prompts.render,
            code=self.format.is_code,
            may_ask=may_ask,
            own=self.toolbox.own,
            instructions=prompts.render("sql", first=next(iter(in_sql.values()))[0])
            if large
            else self.format.instructions(),
            large=in_sql,
            has_frames=not (tables and all(table.is_elsewhere for table in tables)),
            is_abridged=profile.schema.is_abridged,
            profile=profile.text,
            meanings=definitions.words,
            private=not view.shows_values,
            packages=settings.packages,
            has_sklearn=bool(find_spec("sklearn")),
            has_files=any(one.file and one.shares_file for t in tables for one in t.origins),
        )
        if is_guided:
            self._profile = view.profile(tables, definitions.words, for_sql=True)
            self.system = self._render_system("guided", profile=self._profile.text)
        else:
            self.system = self._render_system("system")

    def for_host(self) -> str:
        """The system message without the rules, for a model outside codeact."""
        return self._render_system("system", hosted=True, instructions="").strip()

    def tools_for(self, code: str) -> HostTools:
        """The host's tools, as a cell with this code may use them."""
        return self.view.tools(self.tools, code)

    def guide(self, question: str, variables: Collection[str]) -> Guide:
        """The guide for a question, which does nothing unless the model is guided."""
        if not self._is_guided:
            return Guide()
        from codeact.agent.guidance.coach import Coach  # Only a small model needs it.

        return Coach(question, [*self._tables.values()], self._values, variables)

    @functools.cached_property
    def _values(self) -> "ValueIndex":
        from codeact.agent.guidance.mentions import ValueIndex

        return ValueIndex([*self._tables.values()], self.view.shows_values)

    def periods(self, question: str) -> list[Period]:
        return find_periods(question, [*self._tables.values()], self.definitions.fiscal_year)

    def question(
        self,
        question: str,
        changed: Sequence[ChangedTable] = (),
        added: Sequence[str] = (),
        is_new: bool = False,
        hint: str = "",
    ) -> str:
        """The message that puts a question, with what has become of the tables.

        A new question comes with approved examples, unless the values in their code are private.
        """
        examples = self.definitions.examples if is_new and self.format.is_code else []
        return prompts.render(
            "question",
            code=self.format.is_code,
            question=question,
            hint=hint,
            guided=self._is_guided,
            examples=likest(question, self.view.values(examples)),
            is_talk=is_talk(question),
            periods=self._offered(self.view.values(self.periods(question))),
            details=self._profile.details(question),
            added=[*map(_handle, added)],
            changed=[*map(self._changed, changed)],
        )

    def reply(self, clarified: Clarified) -> str:
        """The message that follows the model's own question."""
        return prompts.render("reply", clarified=clarified, reply=self.question(clarified.reply))

    def _offered(self, periods: Sequence[Period]) -> list[dict[str, object]]:
        """Each period with what the prompt needs in order to spell out its filter."""
        phrases = [period.phrase for period in periods]
        return [
            {
                "period": period,
                "table": "df" if period.table == self._first.name else f"tables[{period.table!r}]",
                "engine": DUCKDB if self._is_guided else self._tables[period.table].engine,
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
        """Each variable in a few words. A tool plan has none, as its results go by number."""
        if not self.format.is_code:
            return {}
        return {name: self._in_words(variable) for name, variable in variables.items()}

    def _changed(self, change: ChangedTable) -> dict[str, object]:
        """What the prompt says of a changed table. New labels may be values, after a pivot."""
        handles = ["df"] if change.is_df else []
        if change.name is not None:
            handles.append(_handle(change.name))
        return {
            "handles": handles,
            "name": quoted(change.name or self._first.name, 300),
            "rows": change.rows,
            "new": _listed(self.view.values(change.new_columns)),
            "dropped": _listed(self.view.values(change.dropped_columns)),
        }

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


def _handle(table: str) -> str:
    return f"tables[{quoted(table, 300)}]"


def _listed(labels: Sequence[str]) -> str:
    return " ".join(map(quoted, labels))
