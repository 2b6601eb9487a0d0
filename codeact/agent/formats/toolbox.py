"""The tools on offer. The built-in ones are read from the file that the sandbox runs."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.core import paths
from codeact.core.cell_tools import TOOL_SETS
from codeact.kernel.tools.endings import ENDINGS
from codeact.kernel.tools.tool import Tool


@dataclass(frozen=True)
class Toolbox:
    tool_set: str
    own: Sequence[Tool]
    """The user's own tools."""
    tables: Sequence[str]
    """The tables' names. The first table is `df`."""

    @functools.cached_property
    def built_in(self) -> list[Tool]:
        module = paths.sandbox_module("tools")
        return [Tool.of(getattr(module, name)) for name in TOOL_SETS[self.tool_set]]

    @functools.cached_property
    def by_name(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in (*self.built_in, *self.own)} | ENDINGS

    def arguments_of(self, tool: str) -> list[str]:
        known = self.by_name.get(tool)
        return [parameter.name for parameter in known.parameters] if known else []
