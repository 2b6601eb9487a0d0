"""Which trials a comparison runs, and the keys under which they are stored.

The keys name users' stored trials. If their ingredients changed, even in order or in type, every
stored trial would be paid for again. So a new ingredient is added only where it is set.
"""

import hashlib
import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from urllib.parse import urlsplit

from codeact.agent.strategies import Strategy
from codeact.agent.workspace import Workspace
from codeact.core.importing import source_of
from codeact.core.settings.endpoints import host_of
from codeact.core.settings.options import SETTINGS, Settings
from codeact.kernel.tools import HostTools
from codeact.models.model import Model
from codeact.tables.databases.sources import is_link, label_of
from codeact.workflows.compare.questions import EvalQuestion
from codeact.workflows.compare.trials import Trial

_LAYOUT = ("delimiter", "encoding", "header_lines", "sheets")
_READ_OPTIONS = (*_LAYOUT, "date_order", "decimal", "types", "raw")
_NEWER_READ_OPTIONS = ("range", "keep_totals", "hidden_rows", "per_file")
_RELEASED_SETTINGS = {
    *("model", "base_url", "plan_format", "tools", "strategy", "sandbox", "max_steps"),
    *("max_tokens", "timeout", "memory", "private", "guide", "verify", "keep", "cache"),
    *("engine", "describe", "roles", "image", "packages"),
}
"""The settings whose place in the keys is fixed. Any other enters them when it is set."""
Task = tuple[EvalQuestion, str, str, int]
"""A question, a plan format, a strategy and the number of the repeat."""


@dataclass(frozen=True)
class TrialPlan:
    questions: Sequence[EvalQuestion]
    plan_formats: Sequence[str]
    strategies: Mapping[str, Strategy]
    models: Sequence[str | None]
    repeats: int
    settings: Settings
    tools: HostTools
    tool_names: Sequence[str] = ()
    """The user's own tools and search, as MODULE:FUNCTION."""

    def tasks(self) -> list[Task]:
        """Return each model's tasks, with like prompts together for the sake of its cache."""
        groups: dict[tuple[str, ...], list[EvalQuestion]] = {}
        for question in self.questions:
            groups.setdefault(tuple(question.files), []).append(question)
        return [
            (question, plan_format, strategy, repeat)
            for group in groups.values()
            for plan_format, strategy in itertools.product(self.plan_formats, self.strategies)
            for repeat, question in itertools.product(range(1, self.repeats + 1), group)
        ]

    @property
    def key(self) -> str:
        """A hash of the whole plan, by which the same command finds its unfinished folder."""
        tasks = [
            (question.question, _without_secrets(question.files), *rest)
            for question, *rest in self.tasks()
        ]
        settings = self.settings
        return _hash(tasks, self.models, settings.tools, self._conditions(), settings.guide)

    def trial_key(self, trial: Trial, model: Model, workspace: Workspace) -> str:
        """Hash what a trial depends on. The right answer is left out, so mending it is free."""
        settings, question, variant = self.settings, trial.question, trial.variant
        files: list[object] = [(file.name, file.sha256) for file in workspace.record().files]
        # A server's rows have no hash, so its trials hold for as long as its columns do.
        files += [
            (table.origin.label, table.catalog.types if table.is_remote else table.origin.sha256)
            for table in workspace.tables
            if table.catalog
        ]
        reading = [getattr(settings.reading, name) for name in _READ_OPTIONS]
        # Options that are newer than the first release count only when they are set.
        newer = ((name, getattr(settings.reading, name)) for name in _NEWER_READ_OPTIONS)
        reading += [f"{name}={value}" for name, value in newer if value]
        tool_set = variant.plan_format != "code" and settings.tools
        asked = [question.id, question.question, astuple(variant), trial.repeat]
        asked += [_without_port(model.host), tool_set]
        if source := self.strategies[variant.strategy].source:
            asked.append(source)
        if model.name != variant.model:
            asked.append(model.name)
        if settings.guides(model.profile.is_small):
            asked.append("guided")
        return _hash(asked, [files, reading, workspace.meanings], self._conditions())

    def stamp(self, model: str | None) -> str:
        """Hash what the first release's keys left out: tools' code, endpoints' paths and params."""
        models = [model, *(name for _, name in sorted(self.settings.roles.items()))]
        addresses = (self.settings.endpoint_of(name).base_url or "" for name in models)
        paths = [urlsplit(address).path.rstrip("/") for address in addresses]
        params = filter(None, (self.settings.endpoint_of(name).params for name in models))
        return _hash([*map(source_of, self.tool_names)], paths, *params)

    def _conditions(self) -> list[object]:
        """Return the settings that can change any trial."""
        given = self.settings
        limits = [given.max_steps, given.max_tokens, float(given.timeout), given.memory_bytes]
        tools = [(tool.signature(typed=True), tool.purpose) for tool in self.tools.tools.values()]
        roles = itertools.starmap(self._role, sorted(given.roles.items()))
        sandbox = filter(None, (given.image, sorted(given.packages)))
        newer = [
            (name, getattr(given, name))
            for name in SETTINGS
            if name not in _RELEASED_SETTINGS and getattr(given, name) != getattr(Settings(), name)
        ]
        return [*limits, given.private, tools, *roles, *sandbox, *newer]

    def _role(self, role: str, model: str) -> tuple[str | None, ...]:
        """Describe a role's model. What a name in the settings stands for may have been edited."""
        if model not in self.settings.named_models:
            return role, model
        endpoint = self.settings.endpoint_of(model)
        return role, model, endpoint.model, _without_port(host_of(endpoint.base_url or ""))


def _without_secrets(sources: Sequence[str]) -> list[str]:
    return [label_of(source) if is_link(source) else source for source in sources]


def _without_port(host: str | None) -> str:
    return (host or "").rsplit(":", 1)[0]  # A local server's port may change between starts.


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:12]
