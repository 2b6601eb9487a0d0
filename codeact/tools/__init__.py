"""What a plan can call: the built-in tools, which run in the sandbox, and the user's own."""

from codeact.tools.binding import BadStep, cells_for, step_of
from codeact.tools.catalogue import BUILT_IN, ENDINGS, TOOL_SETS, Toolbox, built_in_source
from codeact.tools.host import SQL, HostTools, UserTool, chosen_tools
from codeact.tools.recorded import RecordedTools
from codeact.tools.search import Search, Searcher

__all__ = [
    "BUILT_IN",
    "ENDINGS",
    "SQL",
    "TOOL_SETS",
    "BadStep",
    "HostTools",
    "RecordedTools",
    "Search",
    "Searcher",
    "Toolbox",
    "UserTool",
    "built_in_source",
    "cells_for",
    "chosen_tools",
    "step_of",
]
