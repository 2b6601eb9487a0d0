"""The choices with which the server was started."""

from dataclasses import dataclass
from pathlib import Path

from codeact.core.settings.options import Settings


@dataclass(frozen=True)
class Launch:
    """What the command line chose."""

    folders: list[Path]
    settings: Settings
    wait_seconds: float
    functions: list[str]
    search: str | None

    @property
    def has_model(self) -> bool:
        """Whether the user has chosen a model. The embedded one is never fetched unasked."""
        endpoint = self.settings.endpoint_of(self.settings.model)
        return bool(endpoint.model or endpoint.base_url or endpoint.key)
