"""The way from a command's values into `Settings`."""

from dataclasses import fields
from typing import Any, cast

from codeact.apps.cli.grammar import Given
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import Reading, ReadingKeywords, checked_reading


def choices_in(given: Given) -> dict[str, Any]:
    """The keywords of `Settings.chosen`."""
    chosen = {field.name: given.get(field.name) for field in fields(Settings)}
    return chosen | {"reading": reading_in(given)}


def reading_in(given: Given) -> Reading:
    keywords = {name: given.get(name) for name in ReadingKeywords.__annotations__}
    return checked_reading(cast(ReadingKeywords, keywords))
