"""Where codeact's own files lie."""

import builtins
import functools
import importlib.util
import shutil
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import platformdirs

from codeact.core.errors import InputError


def shipped(name: str) -> Path:
    """Return `sandbox` or `datasets`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    inside = package / f"_{name}"
    return inside if inside.is_dir() else package.parent / name


@functools.cache
def sandbox_module(name: str) -> ModuleType:
    """Import one of the sandbox's files on the host. It may import the others by name."""
    path = shipped("sandbox") / f"{name}.py"
    spec = importlib.util.spec_from_file_location(f"codeact._sandbox.{name}", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": _import_in_sandbox}
    sys.modules[spec.name] = module  # Dataclasses look for their module there.
    spec.loader.exec_module(module)
    return module


def _import_in_sandbox(name: str, *rest: Any, **keywords: Any) -> ModuleType:
    if (shipped("sandbox") / f"{name}.py").is_file():
        return sandbox_module(name)
    return __import__(name, *rest, **keywords)


def cache(name: str) -> Path:
    """Return a folder in the user's cache that nobody else can read."""
    folder = platformdirs.user_cache_path("codeact") / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {folder} ({error.strerror}). Set XDG_CACHE_HOME to a writable folder."
        ) from error
    return folder


def stamp(file: Path) -> str | None:
    """Return a text that changes with any write, even a backdated one; None for a missing file."""
    try:
        now = file.stat()
    except OSError:
        return None
    return f"{now.st_dev}-{now.st_ino}-{now.st_size}-{now.st_mtime_ns}-{now.st_ctime_ns}"


def link(file: Path, to: Path) -> None:
    """Make a hard link to a file, or a copy where the file system has no links."""
    try:
        to.hardlink_to(file)
    except OSError:
        shutil.copy2(file, to)
