"""Prints the word `local` if a question would go to the embedded model. `make demo` runs it."""

import contextlib

from codeact.core.errors import CodeactError
from codeact.core.settings.layers import resolve_settings
from codeact.models.choose import is_embedded

with contextlib.suppress(CodeactError):  # The question itself will report faulty settings.
    settings = resolve_settings()
    models = (settings.model, *settings.roles.values())
    if any(is_embedded(settings.endpoint_of(model)) for model in models):
        print("local")
