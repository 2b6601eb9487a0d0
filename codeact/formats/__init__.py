"""How a plan is written: instructions for the model, and a parser for its replies."""

from typing import Protocol

from codeact.actions import Action, Code, Draft
from codeact.formats.code import CodeFormat


class Format(Protocol):
    def instructions(self) -> str: ...

    def draft(self, reply: str) -> Draft: ...

    def parse(self, reply: str, truncated: bool) -> Action:
        """`truncated` says that the reply hit a length limit."""

    def write(self, action: Code) -> str:
        """The plan as the model should have written it, for the history."""


FORMATS: dict[str, Format] = {"code": CodeFormat()}
