"""The options of a conversation, checked once, for the command line and Python alike."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from codeact.errors import InputError, check_choice
from codeact.reading import Reading

SANDBOXES = ("auto", "docker", "bubblewrap", "none")
MIN_MEMORY = 512 * 2**20
STRATEGY_STEPS = 30
"""The default of --max-steps where a strategy has several roles."""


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
    verify: bool = False
    keep: bool = True
    reading: Reading = field(default_factory=Reading)
    describe: str | None = None
    """The path of a file that says what the columns mean."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The models of the roles that have their own."""
    image: str | None = None
    """The user's own Docker image."""
    packages: tuple[str, ...] = ()
    """More for the sandbox, as pip names them."""

    @classmethod
    def chosen(cls, **given: Any) -> Self:
        """What the user gave, where None is nothing, over the defaults."""
        values = {name: value for name, value in given.items() if value is not None}
        values.setdefault("max_steps", steps_for(None, [values.get("strategy", cls.strategy)]))
        return cls(**values)

    def __post_init__(self) -> None:
        for name, variable in (
            ("model", "CODEACT_MODEL"),
            ("base_url", "OPENAI_BASE_URL"),
            ("sandbox", "CODEACT_SANDBOX"),
        ):
            given = getattr(self, name) or os.environ.get(variable, "")
            object.__setattr__(self, name, str(given).strip() or None)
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
        if self.memory_bytes < MIN_MEMORY:
            raise InputError(f"--memory {self.memory} is too little for pandas. Give 512m or more.")

    @property
    def writes_code(self) -> bool:
        return self.plan_format == "code"

    @property
    def memory_bytes(self) -> int:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?", str(self.memory).strip().lower())
        if not size:
            raise InputError(f"--memory takes a size such as 512m or 4g, not {self.memory!r}.")
        return int(float(size[1]) * 1024 ** " kmgt".index(size[2] or " "))


def steps_for(given: int | None, strategies: Iterable[str]) -> int:
    if given is not None:
        return given
    return Settings.max_steps if {*strategies} == {Settings.strategy} else STRATEGY_STEPS
