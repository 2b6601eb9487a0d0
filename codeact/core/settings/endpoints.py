"""Where a model is served, and which key goes there. A key never leaves its own address."""

import contextlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

OPENAI_URL = "https://api.openai.com/v1"
COMMON_KEY = "OPENAI_API_KEY"
AZURE_TOKEN = "AZURE_OPENAI_AD_TOKEN"

# OpenAI's keys have a prefix for their kind, and the older ones hold "OpenAI" in base 64.
_OPENAI_KEY = re.compile(r"sk-((proj|svcacct|admin|None)-|.*T3BlbkFJ)")
_OPENAI_ADDRESS = re.compile(r"(?i)https://([a-z]+\.)?api\.openai\.com(:443)?(/|$)")


@dataclass(frozen=True)
class Endpoint:
    """A model's name, the address that serves it, and the variable that holds its key."""

    model: str | None = None
    base_url: str | None = field(default=None, repr=False)
    key_variable: str | None = COMMON_KEY
    name: str | None = None
    """The named model whose own endpoint this is."""
    url_variable: str | None = None
    """The variable that gave the address, if it is one of those that other tools use."""
    why_no_key: str | None = None
    """Why the common key is withheld from this address, and what the user can do about it."""
    is_azure: bool = False
    api_version: str | None = None
    """The version of Azure's dated API. Without one, its v1 API is used."""
    typed_key: str | None = field(default=None, repr=False)
    """A key that the user typed for this address. It is held in memory alone."""
    params: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    """What the user wants sent with each request, such as a temperature."""

    @property
    def key(self) -> str | None:
        return self.typed_key or _variable(self.key_variable or "")

    def setting(self, option: str) -> str:
        """Return where the user changes `option` for this endpoint, for an error's next step."""
        if self.name:
            return f"models.{self.name}.{option} in the settings file"
        return self.url_variable if option == "base-url" and self.url_variable else f"--{option}"

    @property
    def key_advice(self) -> str:
        """The next step when the key is missing or refused."""
        if self.key_variable:
            return f"Check {self.key_variable}"
        return self.why_no_key or f"Name its variable as {self.setting('api-key-env')}"


@dataclass(frozen=True)
class Endpoints:
    """The endpoints of the settings file, from which any model's endpoint is worked out."""

    models: Mapping[str, Endpoint] = field(default_factory=dict)
    overridden_model: str | None = None
    """The main model, if the command itself gives a base URL for it."""
    file_base_url: str | None = field(default=None, repr=False)

    def resolve(self, model: str | None, base_url: str | None) -> Endpoint:
        """Return a model's endpoint. `base_url` serves each model that has none of its own."""
        is_overridden = model == self.overridden_model
        if not (named := self.models.get(model or "")):
            return self._common(model, base_url, is_overridden)
        if named.base_url and (not is_overridden or _is_same(named.base_url, base_url)):
            return named
        return replace(self._common(named.model, base_url, is_overridden), params=named.params)

    def _common(self, model: str | None, base_url: str | None, is_overridden: bool) -> Endpoint:
        # llama.cpp and vLLM name their models by path, so the command may still send one there.
        if model and is_local_path(model) and not is_overridden:
            return Endpoint(model)
        endpoint = Endpoint(model, base_url) if base_url else _default_endpoint(model)
        if endpoint.key_variable == COMMON_KEY and (why := self._why_no_key(endpoint)):
            return replace(endpoint, key_variable=None, why_no_key=why)
        return endpoint

    def _why_no_key(self, endpoint: Endpoint) -> str | None:
        url = endpoint.base_url
        owners = [e for e in self.models.values() if e.base_url and e.key_variable == COMMON_KEY]
        if any(_is_same(owner.base_url, url) for owner in owners):
            return None
        if owners:
            return (
                f"The settings file keeps {COMMON_KEY} for the model {owners[0].name}, so name "
                "this one there too, with a base-url and an api-key-env"
            )
        if not url or _OPENAI_ADDRESS.match(url) or not _OPENAI_KEY.match(endpoint.key or ""):
            return None
        paired = (self.file_base_url, _variable("OPENAI_BASE_URL"), _variable("OPENAI_API_BASE"))
        if any(_is_same(other, url) for other in paired):
            return None
        return (
            f"{COMMON_KEY} holds one of OpenAI's own keys, so it was not sent. Set this server's "
            "key there, or give the address as OPENAI_BASE_URL if it is to have OpenAI's"
        )


def _default_endpoint(model: str | None) -> Endpoint:
    """Return OpenAI's endpoint, unless a variable of LiteLLM, LangChain or Azure names another."""
    if url := _variable("OPENAI_API_BASE"):
        if (_variable("OPENAI_API_TYPE") or "").lower().startswith("azure"):
            return _azure_endpoint(model, url, "OPENAI_API_BASE")
        return Endpoint(model, url, url_variable="OPENAI_API_BASE")
    # A deployment's name has no slash, so OWNER/NAME is still a model of the hub.
    if (url := _variable("AZURE_OPENAI_ENDPOINT")) and "/" not in (model or ""):
        return _azure_endpoint(model, url, "AZURE_OPENAI_ENDPOINT")
    return Endpoint(model)


def _azure_endpoint(model: str | None, url: str, url_variable: str) -> Endpoint:
    """Return a resource's endpoint, from the variables that OpenAI's SDK and LangChain read."""
    keys = filter(_variable, (AZURE_TOKEN, "AZURE_OPENAI_API_KEY", COMMON_KEY))
    # Azure's portal also shows the address with a path and a version after it.
    resource = re.split(r"(?<!/)/openai(?:/|$)|\?", url)[0].rstrip("/")
    in_url = re.search(r"[?&]api-version=([\w.-]+)", url)
    version = in_url[1] if in_url else _variable("OPENAI_API_VERSION")
    if "/openai/v1" in url or version in ("v1", "preview"):
        version = None
    return Endpoint(
        model,
        f"{resource}/openai" if version else f"{resource}/openai/v1",
        next(keys, "AZURE_OPENAI_API_KEY"),
        url_variable=url_variable,
        is_azure=True,
        api_version=version,
    )


def is_local_path(model: str) -> bool:
    """Return whether a model's name means weights on this machine, even if they are missing."""
    if model.startswith(("./", "../", "~/")):
        return True
    with contextlib.suppress(OSError, ValueError):
        path = Path(model)
        files = path.iterdir() if path.is_dir() else [path]
        return any(file.suffix in (".gguf", ".safetensors") and file.exists() for file in files)
    return False


def host_of(url: str) -> str | None:
    """Return the part of an address that is safe to show. A path or a user name may be a secret."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.netloc.rpartition("@")[2]
    return None


def _is_same(one: str | None, other: str | None) -> bool:
    """Compare two addresses with their paths, since a gateway has several endpoints on one host."""
    return (one or OPENAI_URL).rstrip("/") == (other or OPENAI_URL).rstrip("/")


def _variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None
