"""What a model may see of the data. All text that comes from a table or a cell passes through here.

`FullView` passes it on. `SchemaOnlyView`, for `--private`, gives names, types and counts alone.
"""

import re
from collections.abc import Sequence
from typing import TypeVar

from codeact.agent.formats import Format
from codeact.agent.prompting.profile import Profile
from codeact.core.cell import Ending
from codeact.core.charts import Chart
from codeact.core.relative_dates import Period
from codeact.core.settings.options import Settings
from codeact.core.table.record import Table
from codeact.kernel.tools import HostTools
from codeact.kernel.tools.host import DESCRIBE_TABLES
from codeact.review.checks import Doubt
from codeact.review.grounding import Entry, Ledger
from codeact.review.reviewer import Check, Reviewer

T = TypeVar("T")


class ModelView:
    """What any model may see. It withholds all values, and only `FullView` lets them through."""

    shows_values = False

    def profile(self, tables: Sequence[Table], meanings: str, for_sql: bool = False) -> Profile:
        return Profile(tables, not self.shows_values, meanings, for_sql)

    def reviewer(
        self, ledger: Ledger, periods: Sequence[Period], checks: Sequence[Check] = ()
    ) -> Reviewer:
        return Reviewer(ledger, periods, not self.shows_values, checks)

    def chart(self, chart: Chart) -> str:
        return chart.described(not self.shows_values)

    def values(self, items: Sequence[T]) -> Sequence[T]:
        """Things that are or may hold values, such as dates, or a pivot's labels."""
        return ()

    def text(self, text: str) -> str:
        """Text that may hold values, such as an answer, or code that the user wrote."""
        return ""

    def answer(self, text: str, ending: Ending | None) -> str:
        """An answer as another role reads it."""
        return f"({ending.status}, withheld)" if ending else ""

    def outputs(self, cells: Sequence[Entry], plan_format: Format) -> tuple[str, str]:
        """What a plan's cells printed, and the last one's error."""
        # Outputs and exceptions' messages cannot be scrubbed reliably, so none of them is sent.
        code, result = cells[-1].code, cells[-1].result
        if not result.error:
            outline = f"; the last expression: {result.outline}" if plan_format.is_code else ""
            return "\n".join([*_descriptions(cells[-1]), f"(withheld{outline})"]), ""
        if not result.error_kind:  # The host has worded this error.
            return "", result.error
        error = result.error_kind
        if plan_format.is_code:
            error += f" on line {result.error_line}"
        if module := result.missing_module:
            # A name that the model did not type may be a value.
            name = (
                module
                if re.search(rf"\b{re.escape(module)}\b", code)
                else "a library that it needs"
            )
            error += f": {name} is not installed"
        return "", f"{error}\n{result.restart}" if result.restart else error

    def doubts(self, doubts: Sequence[Doubt]) -> list[str]:
        """The findings of the checks, each once."""
        return list(dict.fromkeys(d.without_values for d in doubts if d.without_values))

    def tools(self, tools: HostTools, code: str = "") -> HostTools:
        """The host's tools as this code may use them."""
        return tools.kept_private(code)


class SchemaOnlyView(ModelView):
    """The view under `--private`. Names that may be data were already withheld in reading."""


class FullView(ModelView):
    shows_values = True

    def values(self, items: Sequence[T]) -> Sequence[T]:
        return items

    def text(self, text: str) -> str:
        return text

    def answer(self, text: str, ending: Ending | None) -> str:
        return text

    def outputs(self, cells: Sequence[Entry], plan_format: Format) -> tuple[str, str]:
        printed = [(cell.code, cell.result.output) for cell in cells if cell.result.output]
        return plan_format.show(printed), cells[-1].result.error or ""

    def doubts(self, doubts: Sequence[Doubt]) -> list[str]:
        return list(dict.fromkeys(doubt.text for doubt in doubts))

    def tools(self, tools: HostTools, code: str = "") -> HostTools:
        return tools


def _descriptions(cell: Entry) -> list[str]:
    """The host's descriptions of tables that a cell asked for, in words that the model typed."""
    calls = (called for called in cell.result.called if called.call.tool == DESCRIBE_TABLES)
    return [
        str(called.value)
        for called in calls
        if called.value and all(str(words) in cell.code for words in called.call.given)
        if not called.call.named
    ]


def view_for(settings: Settings) -> ModelView:
    return SchemaOnlyView() if settings.private else FullView()
