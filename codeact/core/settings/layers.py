"""Flags and keywords lie over the environment, which lies over the file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from codeact.core.settings.choices import roles_of, strategies_in
from codeact.core.settings.endpoints import Places
from codeact.core.settings.file import Config

VARIABLES = {"model": "CODEACT_MODEL", "base_url": "OPENAI_BASE_URL", "sandbox": "CODEACT_SANDBOX"}
FILE, FLAG = "file", "flag"


@dataclass(frozen=True)
class InEffect:
    values: dict[str, Any]
    origins: dict[str, str]
    """Of each value: `FLAG`, `FILE`, or a variable's name."""
    places: Places


def in_effect(given: Mapping[str, Any], config: Config) -> InEffect:
    """In `given`, None is nothing. What nobody has chosen is left out."""
    values, origins = dict(config.values), dict.fromkeys(config.values, FILE)
    for name, variable in VARIABLES.items():
        if value := os.environ.get(variable, "").strip():
            values[name], origins[name] = value, variable
    for name, chosen in given.items():
        if name in VARIABLES and chosen is not None:
            chosen = str(chosen).strip() or None
        if chosen is not None:
            values[name], origins[name] = chosen, FLAG

    # A default that does not fit what was asked for steps aside, where a flag would be an error.
    if origins.get("image") == FILE and values.get("sandbox") in ("bubblewrap", "none"):
        del values["image"], origins["image"]
    if origins.get("guide") == FILE and values.get("plan_format", "code") != "code":
        del values["guide"], origins["guide"]
    roles = given.get("roles") or {}
    if "roles" in config.values and isinstance(roles, Mapping):
        values["roles"] = {**_fitting_roles(values.get("strategy", ""), config), **roles}
    # OPENAI_BASE_URL is often set for other programs, and must not draw a named model's data away.
    moved = values.get("model") if origins.get("base_url") == FLAG else None
    return InEffect(values, origins, Places(config.models, moved))


def _fitting_roles(strategy: str, config: Config) -> dict[str, str]:
    is_own = ":" in strategy and strategy == config.values.get("strategy")
    known = roles_of(strategies_in(strategy))
    return {role: m for role, m in config.values["roles"].items() if is_own or role in known}
