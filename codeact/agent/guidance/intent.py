"""What a question asks to have done with the columns that it names."""

from dataclasses import dataclass, field

from codeact.agent.guidance.columns import Column


@dataclass(frozen=True)
class DatePart:
    """A part of a column of dates, such as its month."""

    unit: str
    column: Column


@dataclass
class Intent:
    """The operations that a question asks for, and the role of each column in them."""

    outline: str
    cues: set[str]
    """The features by which worked examples are chosen, as `examples.toml` names them."""
    aggregate: str | None = None
    """The pandas method that aggregates, such as "mean"."""
    is_most: bool | None = None
    count: int | None = None
    """The 3 of "the top three", or of "the third highest"."""
    figure: float | None = None
    """Any other number that no filter has taken."""
    subject: Column | DatePart | None = None
    """The column whose values are the answer, or are counted."""
    group: Column | DatePart | None = None
    measure: Column | None = None
    other: Column | None = None
    """A further column that the question names."""
    unmatched: dict[str, range] = field(default_factory=dict)
    """The words that stand where the "subject" or the "measure" does, and name no column."""
