"""What the settings file may hold. No error quotes a value, since that may be a secret."""

import contextlib
import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from codeact.core.settings import choices
from codeact.core.settings.choices import nearest
from codeact.core.settings.endpoints import OPENAI_URL, Place, host_of

VERSION = 1

_SECRET_NAME = re.compile(r"(.*-)?(api-?key|key|token|secret|password|authorization)")
_SECRET = re.compile(r"(sk|gsk|xai|pplx|nvapi|hf)[-_](?=.*[A-Za-z0-9]{20})[\w-]+|AIza[\w-]{30,}")
_VARIABLE = re.compile(r"(?![A-Z0-9]{24})[A-Z_][A-Z0-9_]*")
_NO_KEYS = (
    "Keys do not go in this file: put it in an environment variable, and name that under "
    '[models.NAME], as api-key-env = "WORK_API_KEY".'
)
_SPELLINGS = {"packages": "package", "roles": "role"}
"""Python's keywords work too."""
_ONE_COMMAND = {
    *("answer", "concurrency", "confirm", "csv", "date-order", "decimal", "delimiter", "describe"),
    *("encoding", "force", "header-row", "json", "limit", "out", "price", "raw", "repeats"),
    *("google-doc", "max-revisions", "plain", "prompt", "resume", "save", "search", "sheet"),
    *("engine", "table", "tag", "tool", "type"),
}
"""Options that describe one file or one command, and would do harm as a default."""


class Slip(Exception):
    """What is wrong, and how to mend it."""


def _text(key: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Slip(f"{key} takes a text in quotes.")
    if "\ufffd" in value:
        raise Slip(f"{key} holds characters of an unknown encoding. Save the file as UTF-8.")
    if _SECRET.fullmatch(value.strip()):
        raise Slip(f"{key} seems to hold a key. {_NO_KEYS}")
    return value.strip()


def _choice(known: Collection[str]) -> Callable[[str, object], str]:
    def check(key: str, value: object) -> str:
        if isinstance(value, str) and value in known:
            return value
        meant = nearest(str(value), known)
        hint = f' Did you mean "{meant}"?' if meant else ""
        raise Slip(f"{key} takes one of {', '.join(known)}.{hint}")

    return check


def _url(key: str, value: object) -> str:
    if not host_of(url := _text(key, value)):
        raise Slip(f'{key} takes an address, such as "http://localhost:11434/v1".')
    return url


def _count(key: str, value: object) -> int:
    if type(value) is not int or value <= 0:
        raise Slip(f"{key} takes a whole number above zero, with no quotes.")
    return value


def _seconds(key: str, value: Any) -> float:
    if type(value) not in (int, float) or not 0 < value < 1e300:
        raise Slip(f"{key} takes a number of seconds above zero, with no quotes.")
    return float(value)


def _size(key: str, value: object) -> str:
    if (choices.bytes_in(value) or 0) < choices.MIN_MEMORY:
        raise Slip(f'{key} takes a size of 512m or more, such as "4g".')
    return str(value)


def _switch(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise Slip(f"{key} takes true or false, with no quotes.")
    return value


def _strategy(key: str, value: object) -> str:
    if not isinstance(value, str) or ":" not in value:
        return _choice(choices.STRATEGIES)(key, value)
    # A module would be looked for in the working folder too.
    if not value.rpartition(":")[0].endswith(".py"):
        raise Slip(f'{key} takes one of your own by its file, as "~/flows/audit.py:audit".')
    return _text(key, value)


def _packages(key: str, value: object) -> tuple[str, ...]:
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        raise Slip(f'{key} takes a list of names, such as ["geopandas", "shapely>=2"].')
    return tuple(_text(key, name) for name in names)


def _roles(key: str, value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise Slip(f'{key} takes a model for each role, such as {key}.critic = "NAME".')
    for role in value:
        _refuse_stray(f"{key}.{role}", _plain(role))
    return {role: _text(f"{key}.{role}", model) for role, model in value.items()}


def _variable(key: str, value: object) -> str:
    if isinstance(value, str) and value.startswith("$"):
        raise Slip(f"{key} takes a variable's name. Leave out the $.")
    if not isinstance(value, str) or not _VARIABLE.fullmatch(value):
        raise Slip(
            f"{key} takes the name of an environment variable in capitals, such as "
            '"WORK_API_KEY", and never the key itself.'
        )
    return value


KEYS: dict[str, Callable[[str, Any], Any]] = {
    "model": _text,
    "base-url": _url,
    "role": _roles,
    "private": _switch,
    "plan-format": _choice(choices.PLAN_FORMATS),
    "tools": _choice(choices.TOOL_SETS),
    "strategy": _strategy,
    "guide": _switch,
    "max-steps": _count,
    "max-tokens": _count,
    "sandbox": _choice(choices.SANDBOXES),
    "image": _text,
    "package": _packages,
    "timeout": _seconds,
    "memory": _size,
    "verify": _switch,
    "keep": _switch,
    "cache": _switch,
}
_MODEL_KEYS = {"model": _text, "base-url": _url, "api-key-env": _variable}


def field_of(key: str) -> str:
    """Its name in `Settings`."""
    return key.replace("-", "_") + "s" * (key in _SPELLINGS.values())


def checked(
    table: dict[str, Any], folder: Path
) -> tuple[dict[str, Any], dict[str, Place], list[str]]:
    """The defaults and the named models that are sound, and a fault for each that is not."""
    _check_version(table.pop("version", VERSION))
    values: dict[str, Any] = {}
    models: dict[str, Place] = {}
    faults: list[str] = []
    for written, value in table.items():
        with _noted(faults):
            key = _key(table, written, "", [*KEYS, "models", "version"])
            if key == "model" and isinstance(value, dict):
                raise Slip("model takes a text in quotes. Did you mean [models.NAME]?")
            if key != "models":
                values[field_of(key)] = KEYS[key](written, value)
                continue
            if not isinstance(value, dict):
                raise Slip("models holds a table for each, as [models.NAME]. Did you mean model?")
            for name, entry in value.items():
                with _noted(faults):
                    models[name] = _model(name, entry)
    if ":" in values.get("strategy", ""):
        values["strategy"] = str(folder / os.path.expanduser(values["strategy"]))  # noqa: PTH111
    else:  # only a strategy of the user's own may have other roles
        known = choices.roles_of([*choices.STRATEGIES, choices.REPORT])
        odd = (role for role in values.get("roles", ()) if role not in known)
        faults += [f"role.{role} is no strategy's role. {_instead(role, known)}" for role in odd]
    return values, models, faults


@contextlib.contextmanager
def _noted(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except Slip as slip:
        faults.append(str(slip))


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise Slip(f"version takes the number {VERSION}, with no quotes.")
    if version > VERSION:
        raise Slip(f"version is {version}, and this codeact reads {VERSION}. Upgrade codeact.")


def _model(name: str, table: object) -> Place:
    where = f"models.{name}"
    if not isinstance(table, dict):
        raise Slip(f'{where} must be a table: write [{where}], and below it model = "NAME".')
    if not re.fullmatch(r"\w[\w.-]*", name) or name == "embedded":
        raise Slip(f"{where} needs another name: of letters, digits, - and ., and not embedded.")
    given = {}
    for written, value in table.items():
        if isinstance(value, dict) and _plain(written) not in KEYS:
            raise Slip(f'{where} has a dot in its name. Write [models."{name}.{written}"].')
        key = _key(table, written, f"{where}.", _MODEL_KEYS)
        given[key] = _MODEL_KEYS[key](f"{where}.{written}", value)
    if "model" not in given:
        raise Slip(f'{where} needs model = "NAME", as its endpoint knows it.')
    if "api-key-env" in given and "base-url" not in given:
        raise Slip(f'{where} needs the base-url that its key is for; OpenAI\'s is "{OPENAI_URL}".')
    return Place(given["model"], given.get("base-url"), given.get("api-key-env"), name)


def _key(table: dict[str, Any], written: str, where: str, known: Collection[str]) -> str:
    """The usual spelling of one of the table's keys."""
    key, shown = _plain(written), where + written[:40]
    if key in known:
        if (first := next(other for other in table if _plain(other) == key)) != written:
            raise Slip(f"{shown} is given twice, once as {first}. Remove one.")
        return key
    if _SECRET.fullmatch(written):
        raise Slip(f"a line begins with a key. {_NO_KEYS}")
    if _SECRET_NAME.fullmatch(key.lower()) and nearest(key, KEYS) != "max-tokens":
        raise Slip(f"{shown} is no setting. {_NO_KEYS}")
    if where:
        _refuse_stray(shown, key)
    elif key == "api-key-env":
        raise Slip(f"{shown} goes with a base-url, under [models.NAME]. Move it there.")
    elif key in _ONE_COMMAND:
        raise Slip(f"{shown} is for one command alone, and has no default. Give it as --{key}.")
    elif key.startswith("no-") and KEYS.get(key[3:]) is _switch:
        raise Slip(f"{shown} is no setting. Write {key[3:]} = false.")
    elif isinstance(table[written], dict) and not nearest(key, ["models", "role"]):
        raise Slip(f"[{shown}] is no table of this file. Defaults go at the top, under none.")
    raise Slip(f"{shown} is no setting. {_instead(key, known)}")


def _refuse_stray(shown: str, key: str) -> None:
    """TOML puts whatever follows a table's heading into that table."""
    if key in KEYS or key == "version":
        raise Slip(f"{shown} is in a table. Move {key} to the top, above the first [table].")


def _plain(written: str) -> str:
    return _SPELLINGS.get(written, written.replace("_", "-"))


def _instead(given: str, known: Collection[str]) -> str:
    meant = nearest(given, known)
    return f"Did you mean {meant}?" if meant else f"Choose from: {', '.join(known)}."
