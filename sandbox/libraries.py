"""Fits libraries to the sandbox as a cell imports them, so that the boot pays for none."""

import contextlib
import importlib.abc
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec
from typing import Any

import relations
import sql_engines

DUCKDB_SHARE = 0.4
"""DuckDB's share of the sandbox's memory. The frames that it reads and returns need the rest."""
_NOT_INSTALLED = (
    "It is not installed, and no cell can install it: use another library, "
    "or the user can add it with --package."
)
_TOO_MUCH = (
    "Keep fewer groups or sorted rows at once, or use approx_quantile or approx_count_distinct, "
    "and say so."
)
_MODULE = re.compile(r"\w{1,100}", re.ASCII)

_waiting: dict[str, Callable[[Any], None]] = {}


def when_imported(name: str, adjust: Callable[[Any], None]) -> None:
    if name in sys.modules:
        adjust(sys.modules[name])
    else:
        _waiting[name] = adjust


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if not (adjust := _waiting.pop(name, None)):
            return None
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            _waiting[name] = adjust  # A failed import may be tried again.
        if spec is None:
            return None
        run = spec.loader.exec_module

        def run_and_adjust(module: Any) -> None:
            run(module)
            _waiting.pop(name, None)
            with contextlib.suppress(AttributeError):  # Another version still works, unadjusted.
                adjust(module)

        spec.loader.exec_module = run_and_adjust
        return spec  # type: ignore[no-any-return]


def install(shell: Any, memory: int) -> None:
    _refuse_pip(shell)
    sys.meta_path.insert(0, _Finder())
    when_imported("duckdb", lambda duckdb: _limit_duckdb(duckdb, memory))
    when_imported("joblib.parallel", _use_threads)


def _refuse_pip(shell: Any) -> None:
    """Answer `pip install` with one line: pip's own complaint is long, and invites retries."""
    system = shell.system

    def run(command: str) -> None:
        if re.search(r"\b(pip3?|conda) +install\b", command):
            print("[no package can be installed here]")
        else:
            system(command)

    shell.system = run
    for name in ("pip", "conda"):
        shell.register_magic_function(lambda line: run(f"pip {line}"), magic_name=name)


def _limit_duckdb(duckdb: Any, memory: int) -> None:
    """Keep DuckDB from sizing itself by the whole machine, and from fetching extensions."""
    limits = {
        "threads": os.environ["OMP_NUM_THREADS"],
        "memory_limit": f"{int(memory * DUCKDB_SHARE) // 2**20}MiB",
        "autoinstall_known_extensions": False,
    }
    connect = duckdb.connect

    def limited(
        database: Any = ":memory:", read_only: bool = False, config: dict[str, Any] | None = None
    ) -> Any:
        if database == ":default:":
            return connect(database)
        return connect(database, read_only, {**limits, **(config or {})})

    duckdb.connect = limited
    duckdb.set_default_connection(limited())


def _use_threads(parallel: Any) -> None:
    """Make joblib use threads. Processes would import everything anew, and die with their cell."""
    parallel.DEFAULT_BACKEND = "threading"


def plain(result: Any, depth: int = 0) -> object:
    """Return a library's result in a form that an answer can have."""
    if relations.is_relation(result):
        return sql_engines.fetched(result)
    if type(result).__module__.startswith("statsmodels.iolib."):
        return str(result)
    if isinstance(result, tuple) and hasattr(result, "_asdict"):  # SciPy's tests return these.
        return {name: part for name, part in result._asdict().items() if name[0] != "_"}
    if type(result) is dict and depth < 2:
        return {name: plain(part, depth + 1) for name, part in result.items()}
    return result


def missing_module(error: BaseException) -> str | None:
    """Return the name of the module whose absence caused an error, if one did."""
    # pandas words the lack of an optional library itself, and tells the reader to install it.
    for cause in (error, error.__cause__) if isinstance(error, ImportError) else ():
        if isinstance(cause, ModuleNotFoundError) and _MODULE.fullmatch(str(cause.name)):
            return cause.name
    return None


def explained(error: BaseException, message: str, tables: Mapping[str, object]) -> str:
    """Return an error's message, with the way out added where the sandbox is the cause."""
    if name := missing_module(error):
        return f"No module named {name!r}. {_NOT_INSTALLED}"
    if isinstance(error, OSError) and re.search("non-existent directory|Read-only file", message):
        return f"{message}. Write files to out/."
    if any(map(relations.is_relation, tables.values())):
        if message.startswith("Out of Memory"):
            return f"{message.splitlines()[0]}. {_TOO_MUCH}"
        if re.search("(?i)relation", message) and isinstance(error, TypeError | AttributeError):
            return f"{message}. A relation is no DataFrame: use sql(query)."
    unknown = re.match(r'Catalog Error: Table with name "?(.+?)"? does not exist', message)
    if unknown and relations.is_relation(tables.get(unknown[1])):
        return f"Only sql(query) knows {unknown[1]} by its name."
    if unknown and unknown[1] in tables:
        return f"SQL finds a frame by its variable: run `t = tables[{unknown[1]!r}]`, and query t."
    return message
