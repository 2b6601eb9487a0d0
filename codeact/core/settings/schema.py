"""What the settings file may hold: a pydantic model, made from the table of options.

No fault quotes a value, since that may be a secret.
"""

import functools
import json
import re
from collections.abc import Callable, Collection
from typing import Annotated, Any, Self

import pydantic
from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field
from pydantic_core import ErrorDetails

from codeact.core.settings.endpoints import OPENAI_URL, Endpoint, host_of
from codeact.core.settings.option_types import one_of
from codeact.core.settings.options import OPTIONS, SETTINGS, Option
from codeact.core.settings.strategies import REPORT, STRATEGIES, roles_of
from codeact.core.text import closest

FILE_OPTIONS = {option.key: option for option in SETTINGS.values() if option.in_file}

_SECRET_NAME = re.compile(r"(.*-)?(api-?key|key|token|secret|password|authorization)")
_SECRET = re.compile(r"(sk|gsk|xai|pplx|nvapi|hf)[-_](?=.*[A-Za-z0-9]{20})[\w-]+|AIza[\w-]{30,}")
_VARIABLE = re.compile(r"(?![A-Z0-9]{24})[A-Z_][A-Z0-9_]*")
_NO_KEYS = (
    "Keys do not go in this file: put it in an environment variable, and name that under "
    '[models.NAME], as api-key-env = "WORK_API_KEY".'
)


# Each validator raises a ValueError whose text follows the key's name.
def _texts(value: Any) -> Any:
    """Return the value with its texts stripped, unless one is empty, garbled or a secret."""
    if isinstance(value, list):
        return [*map(_texts, value)]
    if isinstance(value, dict):
        return {key: _texts(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if not value.strip():
        raise ValueError("is empty. Give it a value, or remove it.")
    if "\ufffd" in value:
        raise ValueError("holds characters of an unknown encoding. Save the file as UTF-8.")
    if _SECRET.fullmatch(value.strip()):
        raise ValueError(f"seems to hold a key. {_NO_KEYS}")
    return value.strip()


def _url(value: str) -> str:
    if not host_of(value):
        raise ValueError('takes an address, such as "http://localhost:11434/v1".')
    return value


def _strategy(value: str) -> Any:
    if ":" not in value:
        return one_of("NAME", STRATEGIES).checked(value)
    # A module would be looked for in the working folder too, which may come from anyone.
    if not value.rpartition(":")[0].endswith(".py"):
        raise ValueError('takes one of your own by its file, as "~/flows/audit.py:audit".')
    return value


def _variable(value: object) -> str:
    if isinstance(value, str) and value.startswith("$"):
        raise ValueError("takes a variable's name. Leave out the $.")
    if not isinstance(value, str) or not _VARIABLE.fullmatch(value):
        raise ValueError(
            "takes the name of an environment variable in capitals, such as "
            '"WORK_API_KEY", and never the key itself.'
        )
    return value


def _params(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("takes a table, such as { temperature = 0.2 }.")
    if taken := sorted(value.keys() & {"model", "messages", "n", "tools"}):
        raise ValueError(f"cannot hold {taken[0]}, which codeact decides. Remove it.")
    if misspelt := next((name for name in value if "-" in name), None):
        raise ValueError(f"takes the endpoint's own names. Write {misspelt.replace('-', '_')}.")
    for name in ("options", "response_format"):
        if not isinstance(value.get(name, {}), dict):
            raise ValueError(f"takes a table as {name}.")
    try:
        sent = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("holds a date, inf or nan, which no request can carry.") from None
    if any(_SECRET.fullmatch(text) for text in sent.split('"')):
        raise ValueError(f"seems to hold a key. {_NO_KEYS}")
    return value


def _model_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name) or name == "embedded":
        raise ValueError("needs another name: of letters, digits, - and ., and not embedded.")
    return name


def _key(written: str) -> str:
    """Return the usual spelling of a key. Python's keywords are taken too."""
    return OPTIONS[written].key if written in OPTIONS else written.replace("_", "-")


class _Table(BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid",
        strict=True,
        hide_input_in_errors=True,
        alias_generator=pydantic.AliasGenerator(
            validation_alias=lambda name: AliasChoices(_key(name), name)
        ),
    )


class _NamedModel(_Table):
    model: Annotated[str, AfterValidator(_texts)]
    base_url: Annotated[str, AfterValidator(_texts), AfterValidator(_url)] | None = None
    api_key_env: Annotated[str, BeforeValidator(_variable)] | None = None
    params: Annotated[dict[str, Any], BeforeValidator(_params)] = Field({})

    @pydantic.model_validator(mode="after")
    def _key_has_address(self) -> Self:
        if self.api_key_env and not self.base_url:
            raise ValueError(f'needs the base-url that its key is for, such as "{OPENAI_URL}".')
        return self


class _Models(_Table):
    models: dict[Annotated[str, AfterValidator(_model_name)], _NamedModel] = Field({})


_STRICTER_IN_FILE: dict[str, Callable[[Any], Any]] = {"base_url": _url, "strategy": _strategy}


def _field(option: Option) -> Any:
    check = _STRICTER_IN_FILE.get(option.name, option.type.checked)
    return Annotated[option.type.annotation, AfterValidator(_texts), AfterValidator(check)], None


_File = pydantic.create_model(
    "SettingsFile", __base__=_Models, **{one.name: _field(one) for one in FILE_OPTIONS.values()}
)


def validate(table: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Endpoint], list[str]]:
    """Return the file's defaults by keyword, its named models, and its faults."""
    faults = _role_faults(table)
    try:
        file = _File.model_validate(table)
    except pydantic.ValidationError as refusal:
        return {}, {}, [*faults, *_faults(table, refusal.errors(include_input=False))]
    values = {name: value for name, value in file if name in file.model_fields_set - {"models"}}
    models = {
        name: Endpoint(one.model, one.base_url, one.api_key_env, name, params=one.params)
        for name, one in file.models.items()
    }
    return values, models, faults


def _role_faults(table: dict[str, Any]) -> list[str]:
    """Return the faults of unknown roles, whose data would else go to the main model in silence."""
    roles = table.get("role", table.get("roles"))
    known, faults = roles_of([*STRATEGIES, REPORT]), []
    for role in roles if isinstance(roles, dict) else ():
        if stray := _stray(f"role.{role}", _key(role)):
            faults.append(stray)
        elif role not in known and ":" not in str(table.get("strategy")):
            faults.append(f"role.{role} is no strategy's role. {_instead(role, known)}")
    return faults


def _faults(table: dict[str, Any], errors: list[ErrorDetails]) -> list[str]:
    """Return one fault for each setting and each named model that pydantic refused."""
    faults: dict[tuple[str, ...], str] = {}
    order: list[str | int] = [*table]
    # A missing key comes last, since a mistyped one is the likelier cause.
    for error in sorted(errors, key=lambda e: (order.index(e["loc"][0]), e["type"] == "missing")):
        path = tuple(str(part) for part in error["loc"] if part != "[key]")
        if path[0] != "models":  # The rest of the path points into the setting's value.
            path = path[:1]
        faults.setdefault(path[:2], _fault(table, path, error))
    return [*faults.values()]


def _fault(table: dict[str, Any], path: tuple[str, ...], error: ErrorDetails) -> str:
    """Put one of pydantic's errors into words that say how to mend the file."""
    where, parent = ".".join(path), functools.reduce(dict.__getitem__, path[:-1], table)
    if error["type"] == "value_error":
        return f"{where} {error['ctx']['error']}"
    if error["type"] == "extra_forbidden":
        return _unknown_key(parent, path)
    if error["type"] == "missing":
        return f'{".".join(path[:-1])} needs model = "NAME", as its endpoint knows it.'
    if where == "models":
        return "models holds a table for each, as [models.NAME]. Did you mean model?"
    if len(path) == 2:
        return f'{where} must be a table: write [{where}], and below it model = "NAME".'
    if where == "model" and isinstance(table[where], dict):
        return "model takes a text in quotes. Did you mean [models.NAME]?"
    wanted = FILE_OPTIONS[_key(path[-1])].type
    quotes = "with no quotes" if wanted.annotation in (bool, int, float) else "in quotes"
    return f"{where} takes {wanted.expects}, {quotes}."


def _unknown_key(parent: dict[str, Any], path: tuple[str, ...]) -> str:
    """Return the fault of a key that its table does not take, with what was probably meant."""
    *tables, written = path
    key, shown = _key(written), ".".join([*tables, written[:40]])
    known = [*map(_key, (_NamedModel if tables else _File).model_fields)]
    is_table = isinstance(parent[written], dict)
    if key in known and key != written and key in parent:
        return f"{key} is given twice, once as {written}. Remove one."
    if _SECRET.fullmatch(written):
        return f"a line begins with a key. {_NO_KEYS}"
    if _SECRET_NAME.fullmatch(key.lower()) and closest(key, FILE_OPTIONS) != "max-tokens":
        return f"{shown} is no setting. {_NO_KEYS}"
    if tables:
        if key in ("temperature", "top-p", "seed", "reasoning-effort", "num-ctx"):
            return f"{shown} goes in params, as params = {{ {key.replace('-', '_')} = ... }}."
        if stray := _stray(shown, key):
            return stray
        if is_table and not closest(key, ["params"]):
            name = path[1]
            return f'models.{name} has a dot in its name. Write [models."{name}.{written}"].'
    elif key == "api-key-env":
        return f"{shown} goes with a base-url, under [models.NAME]. Move it there."
    elif any(key == option.key for option in OPTIONS.values()):
        return f"{shown} is for one command alone, and has no default. Give it as --{key}."
    elif any(option.flag.endswith(f"/--{key}") for option in FILE_OPTIONS.values()):
        return f"{shown} is no setting. Write {key.removeprefix('no-')} = false."
    elif is_table and closest(key, ["databases"]):
        return f"[{shown}] is no table of this file. Did you mean [databases.NAME]?"
    elif is_table and not closest(key, ["models", "role"]):
        return f"[{shown}] is no table of this file. Defaults go at the top, under none."
    return f"{shown} is no setting. {_instead(key, known)}"


def _stray(shown: str, key: str) -> str | None:
    """Return the fault of a default that stands below a heading, and so inside that table."""
    if key in FILE_OPTIONS or key == "version":
        return f"{shown} is in a table. Move {key} to the top, above the first [table]."
    return None


def _instead(given: str, known: Collection[str]) -> str:
    meant = closest(given, known)
    return f"Did you mean {meant}?" if meant else f"Choose from: {', '.join(known)}."
