"""What `doctor` says of the settings: the file, each chosen value, and who chose it."""

from collections.abc import Iterator, Mapping
from typing import Any

from codeact.core.settings.endpoints import Endpoint, host_of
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
        endpoint = settings.endpoint_of(name)
        lacks_key = endpoint.name and endpoint.key_variable and not endpoint.key
        yield "note" if lacks_key else "ok", "named model", f"{name} is {_described(endpoint)}"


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
    endpoint = settings.endpoint_of(settings.model)
    return f"; {endpoint.name} has its own" if key == "base-url" and endpoint.name else ""


def _described(endpoint: Endpoint) -> str:
    at = f" at {host_of(endpoint.base_url)}" if endpoint.base_url else ""
    if not endpoint.name:
        return f"{endpoint.model}{at}"
    if not endpoint.key_variable:
        return f"{endpoint.model}{at}, with no key"
    unset = "" if endpoint.key else ", which is not set"
    return f"{endpoint.model}{at}, with the key in {endpoint.key_variable}{unset}"
