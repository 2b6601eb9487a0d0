"""Where codeact's own files lie."""

from pathlib import Path

import platformdirs

from codeact.errors import InputError


def shipped(name: str) -> Path:
    """`sandbox` or `datasets`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    inside = package / f"_{name}"
    return inside if inside.is_dir() else package.parent / name


def cache(name: str) -> Path:
    """A folder in the user's cache that nobody else can read."""
    folder = platformdirs.user_cache_path("codeact") / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {folder} ({error.strerror}). Set XDG_CACHE_HOME to a writable folder."
        ) from error
    return folder
