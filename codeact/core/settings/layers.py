"""Combines the choices: flags and keywords win over the environment, and that over the file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from codeact.core.settings.endpoints import Endpoints
from codeact.core.settings.file import Config, read_config
from codeact.core.settings.options import OPTIONS, SETTINGS, STRATEGY_STEPS, Settings
from codeact.core.settings.read_options import ReadingKeywords, ReadOptions, checked_reading
from codeact.core.settings.strategies import roles_of, strategies_in
from codeact.core.text import closest

FILE, FLAG = "file", "flag"
READ_KEYWORDS = tuple(ReadingKeywords.__annotations__)


def resolve_settings(**given: Any) -> Settings:
    """Return the settings in effect. `given` holds options by keyword, where None is not given."""
    reading = take_read_options(given)
    effect = in_effect(given, read_config())
    values = {"reading": reading, **effect.values}
    if strategies_in(values.get("strategy", Settings.strategy)) != [Settings.strategy]:
        values.setdefault("max_steps", STRATEGY_STEPS)
    return Settings(**values, endpoints=effect.endpoints)


def take_read_options(given: dict[str, Any]) -> ReadOptions:
    """Remove the reading options from `given`, and return them checked."""
    keywords = {name: given.pop(name) for name in READ_KEYWORDS if name in given}
    return checked_reading(cast(ReadingKeywords, keywords))


def check_keywords(command: str, keywords: Mapping[str, object]) -> None:
    """Raise TypeError for a keyword that the Python function of this command does not take."""
    known = [name for name in (*SETTINGS, *READ_KEYWORDS) if command in OPTIONS[name].commands]
    for keyword in keywords:
        if keyword not in known:
            meant = closest(keyword, known)
            hint = f" Did you mean {meant!r}?" if meant else ""
            raise TypeError(f"{command} got an unexpected keyword argument {keyword!r}.{hint}")


@dataclass(frozen=True)
class InEffect:
    """The values that someone has chosen, by keyword. Built-in defaults are not among them."""

    values: dict[str, Any]
    origins: dict[str, str]
    """Who chose each value: `FLAG`, `FILE`, or an environment variable's name."""
    endpoints: Endpoints


def in_effect(given: Mapping[str, Any], config: Config) -> InEffect:
    """Lay the given options over the environment and the file."""
    values, origins = dict(config.values), dict.fromkeys(config.values, FILE)
    variables = {name: option.variable for name, option in OPTIONS.items() if option.variable}
    for name, variable in variables.items():
        if value := os.environ.get(variable, "").strip():
            values[name], origins[name] = value, variable
    for name, chosen in given.items():
        if name in variables and chosen is not None:  # As in a variable, empty means not set.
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
    overridden = values.get("model") if origins.get("base_url") == FLAG else None
    endpoints = Endpoints(config.models, overridden, config.values.get("base_url"))
    return InEffect(values, origins, endpoints)


def _fitting_roles(strategy: str, config: Config) -> dict[str, str]:
    """Return the file's roles that this strategy has. The file's own strategy gets them all."""
    is_own = ":" in strategy and strategy == config.values.get("strategy")
    known = roles_of(strategies_in(strategy))
    return {role: m for role, m in config.values["roles"].items() if is_own or role in known}
