"""Ask questions about tables. A model writes Python, and a sandbox runs it."""

from importlib import import_module
from typing import TYPE_CHECKING

from codeact.errors import CodeactError, InputError, ModelError, ReadingWarning, SandboxError

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from codeact.analyst import Analyst, ask
    from codeact.answer import Answer
    from codeact.loading import load, load_all, load_relation
    from codeact.reporting import Report, report
    from codeact.run import Attempt, Run
    from codeact.stored import export, replay
    from codeact.strategies import Agent, Strategy, Team
    from codeact.styling import style_charts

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
    "ask",
    "export",
    "load",
    "load_all",
    "load_relation",
    "replay",
    "report",
    "style_charts",
]

# Imported on first use, so that `codeact --help` does not pay for them.
_LAZY = {
    "Analyst": "analyst",
    "ask": "analyst",
    "Answer": "answer",
    "load": "loading",
    "load_all": "loading",
    "load_relation": "loading",
    "export": "stored",
    "replay": "stored",
    "report": "reporting",
    "Report": "reporting",
    "style_charts": "styling",
    "Agent": "strategies",
    "Strategy": "strategies",
    "Team": "strategies",
    "Attempt": "run",
    "Run": "run",
}


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """What `%load_ext codeact` calls."""
    import_module("codeact.magics").load(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    import_module("codeact.magics").unload(shell)


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'codeact' has no attribute {name!r}")
    return getattr(import_module(f"codeact.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
