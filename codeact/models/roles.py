"""The models of the roles that have their own."""

import asyncio
import functools
from dataclasses import replace

from codeact.core.events import Emit, Notice
from codeact.core.settings.options import Settings
from codeact.core.threads import in_thread
from codeact.models.choose import model_for
from codeact.models.model import Model, describe_model


class RoleModels:
    """Finds, starts and closes the models that `--role` names. Roles may share one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._by_name: dict[str, Model] = {}
        self.by_role: dict[str, Model] = {}

    async def start(self, main: Model, emit: Emit) -> None:
        """Start every model now, so that a wrong name shows before any call is paid for."""
        settings = self._settings
        endpoint = settings.endpoint_of(settings.model)
        for role, name in settings.roles.items():
            # The same name at another endpoint is another model.
            if settings.endpoint_of(name) in (endpoint, replace(endpoint, model=main.name)):
                self.by_role[role] = main
                continue
            if name not in self._by_name:
                find = functools.partial(model_for, settings, name)
                self._by_name[name] = await in_thread(find)
            await self._by_name[name].start(emit)
            if role not in self.by_role:
                self.by_role[role] = self._by_name[name]
                emit(introduce(f"Model of the {role}", self.by_role[role], settings))

    async def close(self) -> None:
        await asyncio.gather(*(model.close() for model in self._by_name.values()))


def introduce(title: str, model: Model, settings: Settings) -> Notice:
    """Return the notice that names a further model, and where the data goes for it."""
    return Notice(f"{title}: {describe_model(model.name, model.host, settings.private)}")
