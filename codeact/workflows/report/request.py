"""What the user asks of a report, checked before any work starts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from codeact.agent.definitions import Search
from codeact.core.errors import InputError, check_choice
from codeact.core.settings.layers import resolve_settings
from codeact.core.settings.options import REPORT_STEPS, REPORT_TOKENS, Settings
from codeact.core.settings.strategies import REPORT, REPORT_ROLES
from codeact.kernel.tools import Searcher
from codeact.render.export.formats import DOCUMENTS, either
from codeact.tables import Source

MAX_REVISIONS = 20
AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class ReportRequest:
    topic: str | None
    files: Sequence[Source]
    frames: Mapping[str, Any] = field(default_factory=dict)
    out: Sequence[AnyPath] = ()
    max_revisions: int | None = None
    plain: bool | None = None
    """With None, the report is a plain one if the writer's model is small."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    search: Searcher | None = None
    resume: AnyPath | None = None
    save: AnyPath | None = None
    google_doc: bool = False
    force: bool = False
    definitions: Search | None = None
    """Where the definitions lie, if not only beside the files."""
    clean: bool = False

    def __post_init__(self) -> None:
        most = self.max_revisions
        if most is not None and (type(most) is not int or not 0 <= most <= MAX_REVISIONS):
            raise InputError(
                f"--max-revisions takes a whole number from 0 to {MAX_REVISIONS}, not {most!r}."
            )
        if not isinstance(self.prompts, Mapping):
            raise InputError("Give each prompt its role: prompts={'writer': 'You write ...'}.")
        for role, prompt in self.prompts.items():
            check_choice("role", role, REPORT_ROLES)
            if not isinstance(prompt, str) or not prompt.strip():
                raise InputError(f"The prompt of the {role} is empty. Give it as {role}=TEXT.")


def settings_for(**given: Any) -> Settings:
    """Return a report's settings. The file's strategy, format and limits are only for questions."""
    limits = {"max_steps": REPORT_STEPS, "max_tokens": REPORT_TOKENS}
    limits = {name: usual for name, usual in limits.items() if given.get(name) is None}
    fixed = {"strategy": REPORT, "plan_format": "code", "verify": False, "guide": False}
    settings = resolve_settings(**{**given, **limits, **fixed})
    for role in settings.roles:
        check_choice("role", role, REPORT_ROLES)
    return settings


def document_path(out: AnyPath) -> Path:
    path = Path(os.path.expanduser(out))  # noqa: PTH111
    if path.suffix.lower() not in DOCUMENTS:
        raise InputError(f"A report is written as {either(DOCUMENTS)}, and {path} is none of them.")
    return path
