"""Decides between an endpoint and the embedded model."""

import os
from pathlib import Path

from codeact.errors import ModelError
from codeact.models.model import Model
from codeact.settings import Settings


def model_for(settings: Settings) -> Model:
    return find_model(settings.model, settings.base_url)


def find_model(name: str | None, base_url: str | None) -> Model:
    key = os.environ.get("OPENAI_API_KEY", "").strip() or None
    prefix, _, rest = (name or "").partition(":")
    if prefix == "embedded":
        return _embedded(rest or None)
    if not base_url:
        # OpenAI's names have no slash, so such a name never sends data there.
        if name and ("/" in name or name.endswith(".gguf") or (not key and Path(name).is_dir())):
            return _embedded(name)
        if not key and not name:
            return _embedded(None)
        if not key:
            raise ModelError(
                f"Nothing says where the model {name!r} is served. Set OPENAI_API_KEY or "
                "--base-url, or name a local model as OWNER/NAME or a path."
            )

    from codeact.models.endpoint import Endpoint

    return Endpoint(name, base_url, key)


def _embedded(name: str | None) -> Model:
    from codeact.models.embedded.model import Embedded

    return Embedded(name)
