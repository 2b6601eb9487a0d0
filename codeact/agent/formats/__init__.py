"""How a plan is written: instructions for the model, and a parser for its replies."""

from collections.abc import Callable
from typing import Protocol

from codeact.agent.formats.actions import Action
from codeact.agent.formats.code import CodeFormat
from codeact.agent.formats.json_plan import JsonSyntax
from codeact.agent.formats.steps import StepFormat
from codeact.agent.formats.text_plan import TextSyntax
from codeact.agent.formats.toolbox import Toolbox
from codeact.agent.formats.xml_plan import XmlSyntax
from codeact.models.reply import Draft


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
