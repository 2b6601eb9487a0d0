"""What a plan can call: the built-in tools, which run in the sandbox, and the user's own."""

from codeact.kernel.tools.endings import ENDINGS
from codeact.kernel.tools.host import SQL, HostTools, UserTool, chosen_tools
from codeact.kernel.tools.recorded import RecordedTools
from codeact.kernel.tools.search import Search, Searcher

__all__ = [
    "ENDINGS",
    "SQL",
    "HostTools",
    "RecordedTools",
    "Search",
    "Searcher",
    "UserTool",
    "chosen_tools",
]
