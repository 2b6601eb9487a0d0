"""The calls and tokens of one question, which all of its roles share."""

from dataclasses import dataclass

from codeact.core.settings.options import Settings


class LimitReached(Exception):
    """Ends a strategy from wherever it is."""

    @property
    def why(self) -> str:
        """For work that has a result all the same."""
        return str(self)


class OutOfBudget(LimitReached):
    def __init__(self, limit: str, last_fault: str) -> None:
        super().__init__(f"No answer within the limit of {limit}. {last_fault}".strip())
        self.limit = limit

    @property
    def why(self) -> str:
        return f"It reached the limit of {self.limit}."


class Stopped(LimitReached):
    """The user would not have a cell run."""


@dataclass
class Budget:
    """A prompt is paid for at once and a reply as it grows, so overlaps cannot overdraw it."""

    settings: Settings
    calls: int = 0
    tokens: int = 0

    @property
    def calls_left(self) -> float:
        return self.settings.max_steps - self.calls

    def take(self, prompt_tokens: int, last_fault: str) -> "Bill":
        if self.calls_left <= 0:
            raise OutOfBudget(f"{self.calls} steps (--max-steps)", last_fault)
        if self.tokens + prompt_tokens >= self.settings.max_tokens:
            raise OutOfBudget(f"{self.settings.max_tokens:,} tokens (--max-tokens)", last_fault)
        self.calls += 1
        self.tokens += prompt_tokens
        return Bill(self, prompt_tokens)


class Bill:
    """What one call has taken so far."""

    def __init__(self, budget: Budget, prompt_tokens: int) -> None:
        self._budget = budget
        self._prompt = self._paid = prompt_tokens

    def afford(self, reply_tokens: int) -> bool:
        self.settle(self._prompt + reply_tokens)
        return self._budget.tokens <= self._budget.settings.max_tokens

    def settle(self, tokens: int) -> None:
        self._budget.tokens += tokens - self._paid
        self._paid = tokens

    def cancel(self) -> None:
        self._budget.calls -= 1
        self.settle(0)
