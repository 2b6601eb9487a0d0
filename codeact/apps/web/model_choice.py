"""Which model answers, and whether it may see values. All conversations share the one model."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel

from codeact.apps.web.folders import read_stored, web_folder, write_stored
from codeact.apps.web.job import Job
from codeact.core.errors import InputError, ModelError, check_choice, hide_passwords
from codeact.core.events import Emit
from codeact.core.settings.endpoints import OPENAI_URL, Endpoint, Endpoints, host_of
from codeact.core.settings.options import Settings
from codeact.core.threads import in_thread
from codeact.models.choose import model_for
from codeact.models.embedded import weights
from codeact.models.model import Model

_TYPED = "the model that was chosen in the browser"
"""The name under which a typed endpoint stands among the named models."""


class Choice(BaseModel):
    """A model that the user picked in the browser."""

    kind: Literal["embedded", "named", "endpoint"]
    name: str = ""
    address: str = ""


class Preferences(BaseModel):
    """What outlasts a restart. A key never does."""

    version: Literal[1] = 1
    private: bool = False
    model: Choice | None = None
    needs_key: bool = False


class ModelChoice:
    def __init__(self, settings: Settings, touch: Callable[[bool], object]) -> None:
        """`settings` are those of the command line, whose model wins over an earlier choice."""
        self._path = web_folder() / "preferences.json"
        self.preferences = read_stored(self._path, Preferences) or Preferences()
        self.settings = replace(settings, private=settings.private or self.preferences.private)
        self.job = Job(touch)
        self.model: Model | None = None
        self.can_embed = bool(find_spec("llama_cpp"))
        self._starting = asyncio.Lock()

    async def find(self) -> None:
        """Take up the model that is set up already, if any. Nothing is downloaded or sent."""
        settings, earlier = self.settings, self.preferences.model
        endpoint = settings.endpoint_of(settings.model)
        if not (endpoint.model or endpoint.base_url or endpoint.key):
            if earlier and earlier.kind != "embedded":
                if self.preferences.needs_key:
                    return
                settings = self._with(earlier, "")
            elif not (self.can_embed and (found := weights.on_disk(None))):
                return
            else:
                settings = replace(settings, model=f"embedded:{found[0]}")
        self.model = await in_thread(lambda: model_for(settings))
        self.settings = replace(settings, private=self.settings.private)

    async def choose(self, choice: Choice, key: str) -> None:
        """Get a model ready and try it. Only one that works takes the place of the last."""
        settings = self._with(choice, key)
        model = await in_thread(lambda: model_for(settings))
        try:
            await model.start(self.job.listener())
            await model.check()
        except BaseException:
            await model.close()
            raise
        await self.close()
        self.model, self.settings = model, replace(settings, private=self.settings.private)
        holds_secret = hide_passwords(choice.address) != choice.address
        self.preferences.model = None if holds_secret else choice
        self.preferences.needs_key = bool(key)
        write_stored(self._path, self.preferences)

    def set_private(self, private: bool) -> None:
        self.settings = replace(self.settings, private=private)
        self.preferences.private = private
        write_stored(self._path, self.preferences)

    async def started(self, emit: Emit) -> Model:
        if not self.model:
            problem = self.job.problem
            raise ModelError(problem.text if problem else "No model is chosen yet.")
        async with self._starting:
            await self.model.start(emit)
        return self.model

    async def close(self) -> None:
        if self.model:
            await self.model.close()

    def _with(self, choice: Choice, key: str) -> Settings:
        """Return the settings for a choice. A typed address gets the typed key, and no other."""
        settings, named = self.settings, self.settings.named_models
        if choice.kind == "embedded":
            return replace(settings, model="embedded")
        if choice.kind == "named":
            check_choice("model", choice.name, named.keys() - {_TYPED})
            return replace(settings, model=choice.name)
        if not host_of(choice.address):
            raise InputError("The address must be one such as http://localhost:11434/v1.")
        if choice.name.partition(":")[0] == "embedded":  # What follows it could be a path.
            raise InputError("Give the name that the service has for its model.")
        if not (key.isascii() and key.isprintable()):
            raise InputError("The key holds characters that no key has. Copy it again.")
        typed = Endpoint(
            choice.name or None,
            choice.address,
            key_variable=None,
            url_variable="the address",
            why_no_key="Enter the service's key",
            typed_key=key or None,
        )
        return replace(settings, model=_TYPED, endpoints=Endpoints({**named, _TYPED: typed}))

    @property
    def offered(self) -> Choice | None:
        """What the form starts from. A key that is typed there is meant for the model in use."""
        earlier = self.preferences.model
        if not (self.model and self.model.host) or (
            earlier and earlier.kind == "named" and earlier.name == self.settings.model
        ):
            return earlier
        whole = urlsplit(self.settings.endpoint_of(self.settings.model).base_url or OPENAI_URL)
        address = f"{whole.scheme}://{whole.netloc.rpartition('@')[2]}{whole.path}"
        return Choice(kind="endpoint", name=self.model.name, address=address)

    @property
    def names(self) -> list[str]:
        """The models of the settings file."""
        return [name for name in self.settings.named_models if name != _TYPED]
