from importlib.util import find_spec

import pytest

from codeact.models.embedded import weights

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def small(tmp_path_factory, unavailable):
    """Its GGUF file, and the events of fetching it."""
    if not find_spec("llama_cpp"):
        unavailable("the extra `local` is not installed")
    events = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("models")))
        _, path = weights.obtain(SMALL, events.append)
        assert weights.on_disk(SMALL) == (SMALL, path)
    return path, events
