"""How a plan is written: instructions for the model, and a parser for its replies."""

from collections.abc import Callable
from typing import Protocol

from codeact.actions import Action, Draft
from codeact.formats.code import CodeFormat
from codeact.formats.json_plan import JsonSyntax
from codeact.formats.steps import StepFormat
from codeact.formats.text_plan import TextSyntax
from codeact.formats.xml_plan import XmlSyntax
from codeact.tools import Toolbox


class Format(Protocol):
    def instructions(self) -> str: ...

    def draft(self, reply: str) -> Draft: ...

    def parse(self, reply: str, truncated: bool) -> Action:
        """`truncated` says that the reply hit a length limit."""


FORMATS: dict[str, Callable[[Toolbox], Format]] = {
    "code": lambda _: CodeFormat(),
    "json": lambda toolbox: StepFormat(JsonSyntax(toolbox), toolbox),
    "xml": lambda toolbox: StepFormat(XmlSyntax(), toolbox),
    "text": lambda toolbox: StepFormat(TextSyntax(toolbox), toolbox),
}
