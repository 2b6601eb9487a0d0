"""Finds a model's weights as one GGUF file: on this machine, or once from the Hugging Face hub."""

import contextlib
import hashlib
import io
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from codeact.core import paths
from codeact.core.errors import ModelError, one_line
from codeact.core.events import Emit, Notice, Progress
from codeact.core.network import bypass_proxy_if_local

# The default is the first of these that is on disk, or else that the hub serves, at this revision.
# Qwen3 leads in its makers' published tests of code, and SmolLM3 comes as a ready file or as
# safetensors. SmolLM2 is much weaker. All are licensed under Apache 2.0.
REVISIONS = {
    "unsloth/Qwen3-4B-Instruct-2507-GGUF": "a06e946bb6b655725eafa393f4a9745d460374c9",
    "ggml-org/SmolLM3-3B-GGUF": "4965cb60b150737b68a0408c36aeefb65078f894",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
}
DEFAULTS = tuple(REVISIONS)
# Among a repository's GGUF files, the best trade of size against quality comes first.
QUANTISATIONS = ("q4_k_m", "q8_0", "")
_BESIDE_SAFETENSORS = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
)


class _NotServed(ModelError):
    """The hub answered, and does not offer this model."""


def on_disk(name: str | None) -> tuple[str, Path] | None:
    """Return the model's name and file, if nothing is left to download or convert."""
    for candidate in (name,) if name else DEFAULTS:
        if (path := _location(candidate)).is_file():
            return candidate, path
    return None


def obtain(name: str | None, emit: Emit) -> tuple[str, Path]:
    """Return the model's name and file, after downloading and converting it if need be."""
    import fcntl  # Windows has none, and must still be able to run `doctor`.

    if found := on_disk(name):
        return found
    with (paths.cache("models") / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another codeact may be fetching the same model.
        if found := on_disk(name):
            return found
        *preferred, last = (name,) if name else DEFAULTS
        for candidate in preferred:
            try:
                return candidate, _prepare(candidate, emit)
            except _NotServed:
                emit(Notice(f"The hub does not serve {candidate}, so the next model is tried."))
        return last, _prepare(last, emit)


def _location(name: str) -> Path:
    local = Path(name).expanduser()
    if local.is_file():
        return local
    identity = name
    if local.is_dir():
        if chosen := _best_gguf([path.name for path in local.iterdir()]):
            return local / chosen
        files = [(path, path.stat().st_mtime_ns) for path in sorted(local.resolve().glob("*.*"))]
        identity = repr(files)
    digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
    return paths.cache("models") / f"{local.name}-{digest}.gguf"


def _best_gguf(files: list[str]) -> str | None:
    whole = [
        file
        for file in sorted(files)
        if file.endswith(".gguf") and not re.search(r"mmproj|imatrix|-\d+-of-\d+", file)
    ]
    return next((file for kind in QUANTISATIONS for file in whole if kind in file.lower()), None)


def _prepare(name: str, emit: Emit) -> Path:
    from codeact.models.embedded.convert import convert

    target, source = _location(name), Path(name).expanduser()
    if not source.is_dir():
        source = _download(name, emit)
    if source.is_dir():
        convert(source, target, emit)
    else:
        target.unlink(missing_ok=True)
        target.symlink_to(source)
    return target


def _download(name: str, emit: Emit) -> Path:
    """Download a model to the hub's cache, and return its GGUF file or its safetensors' folder."""
    import huggingface_hub as hub

    from codeact.models.embedded.convert import check_architecture

    parts = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.gguf))?", name)
    if not parts or parts[1].endswith(".gguf"):
        raise ModelError(f"There is no model at {name}. Give a path, or a hub name as OWNER/NAME.")
    repository = parts[1]
    bypass_proxy_if_local(os.environ.get("HF_ENDPOINT"))
    with _hub_errors(name):
        info = hub.model_info(repository, revision=REVISIONS.get(name), timeout=30)
        listed = [file.rfilename for file in info.siblings or []]
        weights = [file for file in listed if re.fullmatch(r"model[\d\w-]*\.safetensors", file)]
        if gguf := parts[2] or _best_gguf(listed):
            files = [gguf]
        elif weights and "config.json" in listed:
            # Refuse what cannot be converted before gigabytes are fetched.
            silent = _progress_class(lambda done: None)
            config = hub.hf_hub_download(
                repository, "config.json", revision=info.sha, tqdm_class=silent
            )
            check_architecture(Path(config))
            files = [*(file for file in _BESIDE_SAFETENSORS if file in listed), *weights]
        else:
            raise ModelError(f"{name} has no GGUF or safetensors weights. Choose another model.")

        urls = [hub.hf_hub_url(repository, file, revision=info.sha) for file in files]
        sizes = [hub.get_hf_file_metadata(url, timeout=60).size or 0 for url in urls]
        emit(Notice(f"Downloading {name} ({sum(sizes) / 1e9:.1f} GB) from the hub, once."))
        for number, file in enumerate(files):

            def report(done: float, before: int = sum(sizes[:number])) -> None:
                emit(Progress("Downloading", before + done, sum(sizes)))

            bar = _progress_class(report)
            path = hub.hf_hub_download(repository, file, revision=info.sha, tqdm_class=bar)
    return Path(path) if gguf else Path(path).parent


def _progress_class(report: Callable[[float], None]) -> Any:
    """Return a tqdm class that calls `report`, and draws nothing."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **{**options, "file": io.StringIO(), "disable": False})

        def display(self, *arguments: Any, **options: Any) -> None:
            report(self.n)

    return Bar


@contextlib.contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    from huggingface_hub.errors import HfHubHTTPError

    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # The hub's client, its HTTP library and Xet share no base class.
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
        if status in (401, 403, 404):
            raise _NotServed(
                f"The hub does not serve {name} ({status}). Check the name; a gated model needs "
                "HF_TOKEN, and a model of an endpoint needs --base-url."
            ) from error
        raise ModelError(
            f"Cannot download {name} ({one_line(error)}). Check the connection and the disk, "
            "or pass a GGUF file as --model."
        ) from error
