"""The options of a conversation, checked once, for the command line and Python alike."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import InitVar, dataclass, field
from typing import Any, Self

from codeact.core.errors import InputError, check_choice
from codeact.core.settings.choices import MIN_MEMORY, SANDBOXES, bytes_in, strategies_in
from codeact.core.settings.endpoints import Place, Places
from codeact.core.settings.read_options import Reading

STRATEGY_STEPS = 30
"""The default of --max-steps where a strategy has several roles."""
REPORT_STEPS, REPORT_TOKENS, REPORT_REVISIONS = 80, 500_000, 2


@dataclass(frozen=True)
class Settings:
    model: str | None = None
    base_url: str | None = None
    plan_format: str = "code"
    tools: str = "extended"
    strategy: str = "act"
    sandbox: str | None = None
    max_steps: int = 8
    max_tokens: int = 100_000
    timeout: float = 60
    memory: str = "4g"
    private: bool = False
    guide: bool | None = None
    """None leaves it to the model: the embedded one is guided."""
    verify: bool = False
    keep: bool = True
    cache: bool | None = None
    """None leaves it to `keep`."""
    engine: str | None = None
    """A Spark Connect address, which may hold a token."""
    reading: Reading = field(default_factory=Reading)
    describe: str | None = None
    """The path of a file that says what the columns mean."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The models of the roles that have their own."""
    image: str | None = None
    """The user's own Docker image."""
    packages: tuple[str, ...] = ()
    """More for the sandbox, as pip names them."""
    places: InitVar[Places | None] = None
    """The named models. It is no field, since fields go into run files, and addresses must not."""

    @classmethod
    def chosen(cls, defaults: Mapping[str, Any] | None = None, /, **given: Any) -> Self:
        """What the user gave, where None is nothing, over the environment, file and defaults."""
        # Imported late, since `--help` shows the defaults and needs no file.
        from codeact.core.settings.file import read_config
        from codeact.core.settings.layers import in_effect

        effect = in_effect(given, read_config())
        values = {**(defaults or {}), **effect.values}
        if strategies_in(values.get("strategy", cls.strategy)) != [cls.strategy]:
            values.setdefault("max_steps", STRATEGY_STEPS)
        return cls(**values, places=effect.places)

    def __post_init__(self, places: Places | None) -> None:
        object.__setattr__(self, "places", places)  # where `dataclasses.replace` finds it
        object.__setattr__(self, "image", _image(self.image))
        object.__setattr__(self, "packages", _packages(self.packages))
        check_choice("sandbox", self.sandbox or "auto", SANDBOXES)
        for name in ("max_steps", "max_tokens", "timeout"):
            limit = getattr(self, name)
            if not isinstance(limit, int | float) or not 0 < limit < math.inf:
                option = name.replace("_", "-")
                raise InputError(f"--{option} must be a number above zero, not {limit!r}.")
        if not isinstance(self.roles, Mapping) or not all(
            isinstance(name, str) and name.strip() for pair in self.roles.items() for name in pair
        ):
            raise InputError("Give each role a model's name, as --role critic=NAME.")
        object.__setattr__(self, "roles", dict(self.roles))
        if self.engine is not None and not re.fullmatch(r"sc://[^/\s@]+(/\S*)?", str(self.engine)):
            raise InputError(
                "--engine takes a Spark Connect address, such as sc://localhost:15002."
            )
        if self.memory_bytes < MIN_MEMORY:
            raise InputError(f"--memory {self.memory} is too little for pandas. Give 512m or more.")

    def place_of(self, model: str | None) -> Place:
        return self.named.of(model, self.base_url)

    @property
    def named(self) -> Places:
        return vars(self)["places"] or Places()

    @property
    def caches(self) -> bool:
        return self.keep if self.cache is None else self.cache

    @property
    def writes_code(self) -> bool:
        return self.plan_format == "code"

    def guides(self, host: str | None) -> bool:
        """Whether a model that runs there gets guidance."""
        return self.writes_code and (host is None if self.guide is None else self.guide)

    @property
    def memory_bytes(self) -> int:
        if (size := bytes_in(self.memory)) is None:
            raise InputError(f"--memory takes a size such as 512m or 4g, not {self.memory!r}.")
        return size


def _image(given: object) -> str | None:
    """An empty name turns the file's image off."""
    if not isinstance(given, str | None):
        raise InputError(f"--image takes the name of a Docker image, not {given!r}.")
    return (given or "").strip() or None


def _packages(given: object) -> tuple[str, ...]:
    names = [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise InputError("Name each package as pip does: packages=['geopandas', 'shapely>=2'].")
    return tuple(dict.fromkeys(filter(None, (str(name).strip() for name in names))))
