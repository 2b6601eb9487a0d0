"""The values for Tab that depend on the user's settings, or on what is typed."""

from codeact.config.choices import STRATEGIES, roles_of
from codeact.errors import InputError


def models(typed: str) -> list[str]:
    from codeact.config.file import read_config

    try:
        return [*read_config().models, "embedded"]
    except InputError:  # the command itself will say what is wrong
        return ["embedded"]


def roles(typed: str) -> list[str]:
    return models(typed) if "=" in typed else [f"{role}=" for role in roles_of(STRATEGIES)]
