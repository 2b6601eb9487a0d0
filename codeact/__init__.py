"""Ask questions about tables. A model writes Python, and a sandbox runs it."""

from importlib import import_module
from typing import TYPE_CHECKING

from codeact.core.errors import CodeactError, InputError, ModelError, ReadingWarning, SandboxError

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from codeact.agent.run import Attempt, Run
    from codeact.agent.strategies import Agent, Strategy, Team
    from codeact.apps.api.analyst import Analyst, ask
    from codeact.apps.api.answer import Answer
    from codeact.apps.api.charts import style_charts
    from codeact.apps.api.connect import connect
    from codeact.apps.api.load import load, load_all, load_relation, load_stack
    from codeact.apps.api.report import report
    from codeact.apps.api.report_result import Report
    from codeact.apps.api.saved_runs import export, replay
    from codeact.apps.api.work_folder import WorkFolder

__all__ = [
    "Agent",
    "Analyst",
    "Answer",
    "Attempt",
    "CodeactError",
    "InputError",
    "ModelError",
    "ReadingWarning",
    "Report",
    "Run",
    "SandboxError",
    "Strategy",
    "Team",
    "WorkFolder",
    "ask",
    "connect",
    "export",
    "load",
    "load_all",
    "load_relation",
    "load_stack",
    "replay",
    "report",
    "style_charts",
]

# Each name is imported from its module on first use, so that `codeact --help` need not wait.
_LAZY = {
    "Analyst": "apps.api.analyst",
    "ask": "apps.api.analyst",
    "Answer": "apps.api.answer",
    "connect": "apps.api.connect",
    "load": "apps.api.load",
    "load_all": "apps.api.load",
    "load_relation": "apps.api.load",
    "load_stack": "apps.api.load",
    "export": "apps.api.saved_runs",
    "replay": "apps.api.saved_runs",
    "report": "apps.api.report",
    "Report": "apps.api.report_result",
    "style_charts": "apps.api.charts",
    "WorkFolder": "apps.api.work_folder",
    "Agent": "agent.strategies",
    "Strategy": "agent.strategies",
    "Team": "agent.strategies",
    "Attempt": "agent.run",
    "Run": "agent.run",
}


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Register the magics. IPython calls this for `%load_ext codeact`."""
    import_module("codeact.apps.notebook").load(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    import_module("codeact.apps.notebook").unload(shell)


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'codeact' has no attribute {name!r}")
    return getattr(import_module(f"codeact.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
