"""The calls and tokens of one question, which all of its roles share."""

from dataclasses import dataclass

from codeact.settings import Settings


class LimitReached(Exception):
    """Ends a strategy from wherever it is."""


class OutOfBudget(LimitReached):
    def __init__(self, limit: str, last_fault: str) -> None:
        super().__init__(f"No answer within the limit of {limit}. {last_fault}".strip())
        self.limit = limit


class Stopped(LimitReached):
    """The user would not have a cell run."""


@dataclass
class Budget:
    """A call is paid for before it starts, so calls that overlap cannot overdraw it."""

    settings: Settings
    calls: int = 0
    tokens: int = 0

    @property
    def calls_left(self) -> float:
        return self.settings.max_steps - self.calls

    def take(self, prompt_tokens: int, last_fault: str) -> int:
        """Returns how many tokens the reply may have."""
        if self.calls_left <= 0:
            raise OutOfBudget(f"{self.calls} steps (--max-steps)", last_fault)
        if (room := self.settings.max_tokens - self.tokens - prompt_tokens) <= 0:
            raise OutOfBudget(f"{self.settings.max_tokens:,} tokens (--max-tokens)", last_fault)
        self.calls += 1
        self.tokens += prompt_tokens
        return room

    def give_back(self, prompt_tokens: int) -> None:
        self.calls -= 1
        self.tokens -= prompt_tokens
