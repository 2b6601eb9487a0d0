"""The systems that hold a table which is no DataFrame."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Engine:
    """A SQL system, as prompts, checks and exports need to know it. It holds no connection."""

    name: str
    """The word by which a saved run knows the engine."""
    dialect: str
    """The name of its SQL, such as "Spark SQL"."""
    syntax: str
    """The name of that dialect in sqlglot."""
    location: str
    """Where its tables lie, in words for the user."""
    is_remote: bool = False
    """Whether its tables lie outside the sandbox, so that the host runs their queries."""
    max_rows: int | None = None
    """The most rows that a remote engine's result may have."""
    quote_mark: str = '"'
    day: str = "CAST({} AS DATE)"
    """The expression for the day of a date or a time."""
    advice: str = ""
    """What a model must know of the dialect, where a slip would give a wrong figure in silence."""

    def quote(self, *path: str) -> str:
        """Return a name, or a schema and a name, as quoted SQL."""
        mark = self.quote_mark
        return ".".join(mark + name.replace(mark, mark * 2) + mark for name in path)
