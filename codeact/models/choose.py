"""Decides between an endpoint and the embedded model."""

import re
from collections.abc import Iterable
from pathlib import Path

from codeact.core.errors import ModelError
from codeact.core.settings.choices import nearest
from codeact.core.settings.endpoints import OPENAI_URL, Place
from codeact.core.settings.options import Settings
from codeact.models.model import Model


def model_for(settings: Settings, name: str | None = None) -> Model:
    """With no `name`, the main model."""
    name, named = name or settings.model, settings.named.models
    return find_model(settings.place_of(name), () if name in named else named)


def find_model(place: Place, named: Iterable[str] = ()) -> Model:
    """`named` holds what the model's name may be a typo of."""
    name, key = place.model, place.key
    prefix, _, rest = (name or "").partition(":")
    if prefix == "embedded":
        return _embedded(rest or None)
    if place.name and place.key_variable and not key:
        raise ModelError(
            f"The model {place.name} takes its key from {place.key_variable}, which is not set. "
            f"Set it, or change {place.setting('api-key-env')}."
        )
    if not place.base_url:
        # OpenAI's names have no slash, so such a name never sends data there.
        if name and ("/" in name or name.endswith(".gguf") or (not key and Path(name).is_dir())):
            return _embedded(name)
        if not key and not name:
            return _embedded(None)
        # A typo of "local" must not send the data to OpenAI, whose names have a digit.
        if (meant := nearest(name or "", named)) and not (key and re.search(r"\d", name or "")):
            raise ModelError(
                f"No model is named {name!r}. Did you mean {meant}? "
                f"For one of OpenAI's, add --base-url {OPENAI_URL}."
            )
        if not key:
            fix = "Set OPENAI_API_KEY or --base-url, or name a local model as OWNER/NAME or a path."
            if place.key_owner:
                fix = f"{place.key_advice}."
            raise ModelError(f"Nothing says where the model {name!r} is served. {fix}")

    from codeact.models.endpoint import Endpoint

    return Endpoint(place)


def _embedded(name: str | None) -> Model:
    from codeact.models.embedded.model import Embedded

    return Embedded(name)
