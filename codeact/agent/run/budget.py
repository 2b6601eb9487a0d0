"""The calls and tokens of one question, which all of its roles share."""

from dataclasses import dataclass

from codeact.core.settings.options import Settings


class LimitReached(Exception):
    """A limit was reached. It ends a strategy from wherever it is raised."""

    @property
    def why(self) -> str:
        """The cause, worded for work that has a result all the same."""
        return str(self)


class OutOfBudget(LimitReached):
    def __init__(self, limit: str, last_fault: str) -> None:
        super().__init__(f"No answer within the limit of {limit}. {last_fault}".strip())
        self.limit = limit

    @property
    def why(self) -> str:
        return f"It reached the limit of {self.limit}."


class Stopped(LimitReached):
    """The user declined to run a cell."""


@dataclass
class Budget:
    """The calls and tokens that a question has used.

    A prompt is paid for at once and a reply as it grows, so calls that overlap cannot overdraw it.
    """

    settings: Settings
    calls: int = 0
    tokens: int = 0
    refusal: OutOfBudget | None = None
    """Why a call was last refused. A strategy may have gone on without that call."""

    @property
    def calls_left(self) -> float:
        return self.settings.max_steps - self.calls

    def take(self, prompt_tokens: int, last_fault: str) -> "Bill":
        """Pay for one call and its prompt, or raise `OutOfBudget`."""
        if self.calls_left <= 0:
            limit = f"{self.calls} steps (--max-steps)"
        elif self.tokens + prompt_tokens >= self.settings.max_tokens:
            limit = f"{self.settings.max_tokens:,} tokens (--max-tokens)"
        else:
            self.calls += 1
            self.tokens += prompt_tokens
            return Bill(self, prompt_tokens)
        self.refusal = OutOfBudget(limit, last_fault)
        raise self.refusal


class Bill:
    """What one call has taken so far."""

    def __init__(self, budget: Budget, prompt_tokens: int) -> None:
        self._budget = budget
        self._prompt = self._paid = prompt_tokens

    def afford(self, reply_tokens: int) -> bool:
        """Pay for the reply so far, and return whether it may go on."""
        self.settle(self._prompt + reply_tokens)
        return self._budget.tokens <= self._budget.settings.max_tokens

    def settle(self, tokens: int) -> None:
        self._budget.tokens += tokens - self._paid
        self._paid = tokens

    def cancel(self) -> None:
        self._budget.calls -= 1
        self.settle(0)
