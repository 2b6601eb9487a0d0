"""Where a model is served, and which key goes there. A key never leaves its own address."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

OPENAI_URL = "https://api.openai.com/v1"
COMMON_KEY = "OPENAI_API_KEY"


@dataclass(frozen=True)
class Place:
    model: str | None = None
    base_url: str | None = field(default=None, repr=False)
    key_variable: str | None = COMMON_KEY
    name: str | None = None
    """Of the named model whose own endpoint this is."""
    key_owner: str | None = None
    """The named model to whose address the file ties the common key, which so is not sent here."""

    @property
    def key(self) -> str | None:
        return os.environ.get(self.key_variable or "", "").strip() or None

    def setting(self, option: str) -> str:
        """What to change, for an error's next step."""
        return f"models.{self.name}.{option} in the settings file" if self.name else f"--{option}"

    @property
    def key_advice(self) -> str:
        if self.key_owner:
            return (
                f"The settings file keeps {COMMON_KEY} for the model {self.key_owner}, so name "
                "this one there too, with a base-url and an api-key-env"
            )
        if self.key_variable:
            return f"Check {self.key_variable}"
        return f"Name its variable as {self.setting('api-key-env')}"


@dataclass(frozen=True)
class Places:
    models: Mapping[str, Place] = field(default_factory=dict)
    moved: str | None = None
    """The named model whose address the user has overridden."""

    def of(self, model: str | None, base_url: str | None) -> Place:
        """`base_url` is the common endpoint's, which serves each model that has none of its own."""
        if named := self.models.get(model or ""):
            if named.base_url and (model != self.moved or _is_same(named.base_url, base_url)):
                return named
            model = named.model
        owners = [p for p in self.models.values() if p.base_url and p.key_variable == COMMON_KEY]
        if owners and not any(_is_same(owner.base_url, base_url) for owner in owners):
            return Place(model, base_url, None, key_owner=owners[0].name)
        return Place(model, base_url)


def host_of(url: str) -> str | None:
    """The part of an address that is safe to show: a path or a user name may be a secret."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.netloc.rpartition("@")[2]
    return None


def _is_same(one: str | None, other: str | None) -> bool:
    """The path counts, since a gateway serves several endpoints on one host."""
    return (one or OPENAI_URL).rstrip("/") == (other or OPENAI_URL).rstrip("/")
