from dataclasses import dataclass


@dataclass(frozen=True)
class Doubt:
    """Something that may be wrong with a cell or an answer, in words."""

    text: str
    without_values: str | None
    """The text for the model under `--private`, or None if even the fact would reveal a value. It
    quotes no code either, since the user may have edited that."""
