"""Decides between an endpoint and the embedded model, and refuses a name that has no clear home."""

import importlib
import re
from collections.abc import Iterable
from pathlib import Path

from codeact.core.errors import ModelError
from codeact.core.settings.endpoints import OPENAI_URL, Endpoint, is_local_path
from codeact.core.settings.options import Settings
from codeact.core.text import closest
from codeact.models.model import Model

# Ollama's names have a tag after a colon, where OpenAI's have a colon only if they are fine-tuned.
_NOT_OPENAIS = re.compile(
    r"(?i)(?!ft:).*(:|llama|qwen|qwq|gemma|gemini|claude|[mi][isx]{2}tral|(code|dev)stral|deepseek"
    r"|grok|kimi|smollm|granite|nemotron|minimax|gpt-oss|sonnet|\b(phi|glm|command|sonar|opus))"
)


def model_for(settings: Settings, name: str | None = None) -> Model:
    """Return the model of that name, or else the main model."""
    name, named = name or settings.model, settings.named_models
    return find_model(settings.endpoint_of(name), () if name in named else named)


def import_client(settings: Settings) -> None:
    """Import the SDK ahead of its use, unless the main model is the embedded one."""
    if not is_embedded(settings.endpoint_of(settings.model)):
        importlib.import_module("codeact.models.endpoint")


def find_model(endpoint: Endpoint, named: Iterable[str] = ()) -> Model:
    """Return an endpoint's model. `named` holds the names of which its own may be a typo.

    The imports are late, since the SDK's is slow: callers run this on a thread.
    """
    name = endpoint.model or ""
    prefix, _, rest = name.partition(":")
    if is_embedded(endpoint):
        if endpoint.params:
            raise ModelError(
                f"params are sent to an endpoint, and {name} is embedded. Remove them from the "
                "settings file, or give the model a base-url."
            )
        from codeact.models.embedded.model import EmbeddedModel

        return EmbeddedModel((rest if prefix == "embedded" else name) or None)
    if endpoint.name and endpoint.key_variable and not endpoint.key:
        raise ModelError(
            f"The model {endpoint.name} takes its key from {endpoint.key_variable}, which is not "
            f"set. Set it, or change {endpoint.setting('api-key-env')}."
        )
    if endpoint.is_azure and not name:
        raise ModelError(
            f"{endpoint.url_variable} is set, and Azure needs your deployment's name as --model. "
            f"For another model, give --model embedded, or --base-url {OPENAI_URL}."
        )
    if not endpoint.base_url:
        _check_meant_for_openai(endpoint, named)

    from codeact.models.endpoint import EndpointModel

    return EndpointModel(endpoint)


def is_embedded(endpoint: Endpoint) -> bool:
    name = endpoint.model
    if not name:
        # Unlike a local server, Azure is of no use without a key.
        return not endpoint.key and (endpoint.is_azure or not endpoint.base_url)
    if name.partition(":")[0] == "embedded":
        return True
    if endpoint.base_url:
        return False
    # OpenAI's names have no slash, so such a name never sends data there.
    is_folder = not endpoint.key and Path(name).is_dir()
    return "/" in name or name.endswith(".gguf") or is_local_path(name) or is_folder


def _check_meant_for_openai(endpoint: Endpoint, named: Iterable[str]) -> None:
    """Refuse a name that OpenAI would reject only after it had been sent the data."""
    name, key = endpoint.model or "", endpoint.key
    for_openai = f"For one of OpenAI's, add --base-url {OPENAI_URL}."
    # OpenAI's names have a digit, which a typo of "local" has not.
    if (meant := closest(name, named)) and not (key and re.search(r"\d", name)):
        raise ModelError(f"No model is named {name!r}. Did you mean {meant}? {for_openai}")
    nowhere = f"Nothing says where the model {name!r} is served."
    if not key:
        fix = "Set OPENAI_API_KEY or --base-url, or name a local model as OWNER/NAME or a path"
        raise ModelError(f"{nowhere} {endpoint.why_no_key or fix}.")
    if _NOT_OPENAIS.match(name):
        raise ModelError(f"{nowhere} Give its server as --base-url. {for_openai}")
