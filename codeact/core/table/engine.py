"""The interface of the systems that hold a table which is no DataFrame."""

from typing import Protocol


class Engine(Protocol):
    """A SQL system, as prompts, checks and exports need to know it. It holds no connection."""

    name: str
    """The word by which a saved run knows the engine."""
    dialect: str
    """The name of its SQL, such as "Spark SQL"."""
    location: str
    """Where its tables lie, in words for the user."""
    is_remote: bool
    """Whether its tables lie outside the sandbox, so that the host runs their queries."""

    def quote(self, name: str) -> str:
        """Return the name of a table or column as a quoted SQL identifier."""
