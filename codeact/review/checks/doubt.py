from dataclasses import dataclass


@dataclass(frozen=True)
class Doubt:
    text: str
    without_values: str | None
    """For the model under `--private`; None if even the fact would give a value away. It quotes no
    code either, which the user may have edited."""
