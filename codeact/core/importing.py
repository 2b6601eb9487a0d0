"""Finds what the user named as `module:function`, or as `file.py:function`."""

import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

from codeact.core.errors import InputError, one_line


def imported(reference: str, option: str) -> Any:
    """Import and return what `reference` names. `option` is the flag to name in an error."""
    where, _, name = reference.rpartition(":")
    if not where or not name:
        raise InputError(
            f"{option} takes a module and a function, as rates:convert, not {reference!r}."
        )
    is_path = where.endswith(".py")
    folder = str(Path(where).expanduser().absolute().parent if is_path else Path.cwd())
    if is_path and not Path(where).expanduser().is_file():
        raise InputError(f"There is no file {where}, which {option} names.")
    if folder not in sys.path:
        sys.path.append(folder)  # It goes last, so that no stray file there shadows a library.
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(Path(where).stem if is_path else where)
    except (Exception, SystemExit) as error:
        cause = one_line(f"{type(error).__name__}: {error}")
        raise InputError(f"Cannot import {where} for {option} ({cause}).") from error
    found = getattr(module, "__file__", None) or module.__name__
    if is_path and Path(found).resolve() != Path(where).expanduser().resolve():
        raise InputError(
            f"{where}, which {option} names, has the name of another module ({found}). "
            "Rename the file."
        )
    if not hasattr(module, name):
        raise InputError(f"{found} has no function {name!r}, which {option} names.")
    return getattr(module, name)


def source_of(reference: str) -> str:
    """Return the source of a module that `imported` has found."""
    where = reference.rpartition(":")[0]
    module = sys.modules.get(Path(where).stem if where.endswith(".py") else where)
    try:
        return inspect.getsource(module) if module else ""
    except (OSError, TypeError):
        return ""
