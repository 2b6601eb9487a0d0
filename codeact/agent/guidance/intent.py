"""What a question asks to have done with the columns that it names."""

from dataclasses import dataclass, field

from codeact.agent.guidance.columns import Column


@dataclass(frozen=True)
class Part:
    """Of a date."""

    unit: str
    column: Column


@dataclass
class Intent:
    outline: str
    cues: set[str]
    how: str | None = None
    is_most: bool | None = None
    count: int | None = None
    """Of "the top three"; or the place, of "the third highest"."""
    figure: float | None = None
    """Another number, that no filter has taken."""
    subject: Column | Part | None = None
    """What the answer is, or is counted in."""
    group: Column | Part | None = None
    measure: Column | None = None
    other: Column | None = None
    """A further column."""
    unheard: dict[str, range] = field(default_factory=dict)
    """The words that stand where the "subject" or the "measure" does, and name no column."""
