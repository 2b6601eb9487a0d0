"""The values for Tab that depend on the user's settings, or on what is typed."""

from codeact.core.settings.choices import REPORT_ROLES, STRATEGIES, roles_of


def models(typed: str) -> list[str]:
    from codeact.core.settings.file import examine_config

    return [*examine_config().models, "embedded"]


def roles(typed: str) -> list[str]:
    return models(typed) if "=" in typed else [f"{role}=" for role in roles_of(STRATEGIES)]


def report_roles(typed: str) -> list[str]:
    return models(typed) if "=" in typed else [f"{role}=" for role in REPORT_ROLES]
