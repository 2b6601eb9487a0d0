"""What the user has asked of a report, beside its topic and its tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from codeact.core.errors import InputError, check_choice
from codeact.core.settings.strategies import REPORT_ROLES
from codeact.kernel.tools import Search

MAX_REVISIONS = 20


@dataclass(frozen=True)
class Terms:
    max_revisions: int
    plain: bool | None = None
    """None for: if the writer's model is the embedded one."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    """By role: instructions in the place of its own."""
    search: Search | None = None

    def __post_init__(self) -> None:
        if type(self.max_revisions) is not int or not 0 <= self.max_revisions <= MAX_REVISIONS:
            raise InputError(
                f"--max-revisions takes a whole number from 0 to {MAX_REVISIONS}, "
                f"not {self.max_revisions!r}."
            )
        if not isinstance(self.prompts, Mapping):
            raise InputError("Give each prompt its role: prompts={'writer': 'You write ...'}.")
        for role, prompt in self.prompts.items():
            check_choice("role", role, REPORT_ROLES)
            if not isinstance(prompt, str) or not prompt.strip():
                raise InputError(f"The prompt of the {role} is empty. Give it as {role}=TEXT.")
