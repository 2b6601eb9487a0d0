"""What all the runs of one question share."""

from collections.abc import Mapping
from dataclasses import dataclass

from codeact.agent.guidance import Guide
from codeact.agent.prompting.briefing import Briefing
from codeact.agent.run.budget import Budget
from codeact.agent.run.cells import CellRunner
from codeact.agent.run.clarifying import Clarifier
from codeact.agent.run.scope import Scope
from codeact.core.events import Event
from codeact.core.settings.options import Settings
from codeact.models.model import Model


@dataclass(frozen=True)
class QuestionContext:
    question: str
    settings: Settings
    model: Model
    role_models: Mapping[str, Model]
    briefing: Briefing
    guide: Guide
    cells: CellRunner
    clarifier: Clarifier
    scope: Scope
    budget: Budget
    warnings: list[str]
    """The warnings for the user, who gets each once however often it is added."""

    def emit(self, event: Event) -> None:
        self.scope.emit(event)

    def warn(self, text: str) -> None:
        self.warnings.append(text)
