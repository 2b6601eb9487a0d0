"""`sql` for code that runs outside the sandbox, as `sandbox/cell.py` has it inside."""

from collections.abc import Mapping, Sequence

from codeact.core.settings.databases import NAMED
from codeact.core.table.engine import Engine

VARIABLE = "CODEACT_DATABASE"
SQL_SOURCE = """def sql(query):
    import sys

    caller = sys._getframe(1)
    return _databases.sql(query, {**caller.f_globals, **caller.f_locals, **tables})"""


def connecting(databases: Mapping[str, Engine], taken: Sequence[str], timeout: float) -> list[str]:
    """Return the lines that open databases, which are given by what a saved run calls them.

    A server's address comes from the environment, so that the code holds no secret.
    """
    servers = [name for name, engine in databases.items() if engine.is_remote]
    arguments = []
    for name in databases:
        if name not in servers:
            arguments.append(repr(name))
            continue
        variable = VARIABLE + (f"_{servers.index(name) + 1}" if servers.index(name) else "")
        unset = f"sys.exit({f'Set {variable} to the whole address of {name}.'!r})"
        otherwise = repr(name) if name.startswith(NAMED) else unset
        arguments.append(f"os.environ.get({variable!r}) or {otherwise}")
    if not databases:
        return ["_databases = codeact.connect()"]
    arguments += [f"taken={[*taken]!r}"] if taken else []
    arguments += [f"timeout={timeout:g}"] if servers else []
    return [
        *(["import os", "import sys", ""] if servers else []),
        "_databases = codeact.connect(",
        *(f"    {argument}," for argument in arguments),
        ")",
        "describe_tables = _databases.describe_tables",
    ]
