"""What `doctor` says of the settings: the file, each chosen value, and who chose it."""

from collections.abc import Iterator, Mapping
from typing import Any

from codeact.core.settings.endpoints import Place, host_of
from codeact.core.settings.file import Config
from codeact.core.settings.layers import FILE, FLAG, in_effect
from codeact.core.settings.options import Settings
from codeact.core.settings.schema import FILE_OPTIONS

Finding = tuple[str, str, str]
"""A verdict, a topic and a text."""


def findings(config: Config, options: Mapping[str, Any], settings: Settings) -> Iterator[Finding]:
    origins = in_effect(options, config).origins
    state = "" if config.exists else " does not exist; it may hold defaults and named models"
    yield "ok", "settings", f"{config.path}{state}"
    for key, option in FILE_OPTIONS.items():
        if origin := origins.get(name := option.name):
            source = {FILE: "the file", FLAG: f"--{key}"}.get(origin, origin)
            value = config.values[name] if name == "roles" else getattr(settings, name)
            yield "", "", f"{key} = {_shown(key, value)}  (from {source}{_remark(key, settings)})"
        elif name in config.values:
            yield "", "", f"{key} in the file is not used with the sandbox {settings.sandbox}"
    for name in config.models:
        place = settings.place_of(name)
        lacks_key = place.name and place.key_variable and not place.key
        yield "note" if lacks_key else "ok", "named model", f"{name} is {_described(place)}"


def _shown(key: str, value: object) -> str:
    if key == "base-url":
        return host_of(str(value)) or "no address"
    if isinstance(value, Mapping):
        value = tuple(f"{role}={model}" for role, model in value.items())
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def _remark(key: str, settings: Settings) -> str:
    place = settings.place_of(settings.model)
    return f"; {place.name} has its own" if key == "base-url" and place.name else ""


def _described(place: Place) -> str:
    at = f" at {host_of(place.base_url)}" if place.base_url else ""
    if not place.name:
        return f"{place.model}{at}"
    if not place.key_variable:
        return f"{place.model}{at}, with no key"
    unset = "" if place.key else ", which is not set"
    return f"{place.model}{at}, with the key in {place.key_variable}{unset}"
