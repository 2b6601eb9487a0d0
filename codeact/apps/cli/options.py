"""The options that commands share. One whose key is a field of `Settings` goes there by itself."""

from collections.abc import Sequence

from codeact.apps.cli import offers
from codeact.apps.cli.grammar import Option
from codeact.core.cell_tools import TOOL_SETS
from codeact.core.errors import InputError
from codeact.core.settings.choices import STRATEGIES
from codeact.core.settings.options import PLAN_FORMATS, SANDBOXES, STRATEGY_STEPS, Settings
from codeact.core.settings.read_options import DATE_ORDERS, TYPES


def switch(flag: str, help: str, is_negatable: bool = False) -> Option:
    return Option(flag, "", help, bool, is_negatable=is_negatable)


def _roles(given: Sequence[str]) -> dict[str, str]:
    return {role.strip(): name.strip() for role, _, name in (one.partition("=") for one in given)}


def _types(given: Sequence[str]) -> dict[str, str]:
    if odd := [pair for pair in given if "=" not in pair]:
        raise InputError(f"--type takes a column and its type, as postcode=text, not {odd[0]!r}.")
    return dict(pair.rpartition("=")[::2] for pair in given)


MODEL = Option(
    "--model",
    "NAME",
    "A named model from your settings, or one of the endpoint's. To run here: embedded, a hub "
    "name or a path. Or set CODEACT_MODEL.",
    offer=offers.models,
)
BASE_URL = Option(
    "--base-url",
    "URL",
    "An OpenAI-compatible endpoint, whose key is in OPENAI_API_KEY. Or set OPENAI_BASE_URL.",
)
ROLE = Option(
    "--role",
    "ROLE=MODEL",
    "Another model for one of a strategy's roles.",
    to="roles",
    convert=_roles,
    is_repeated=True,
    offer=offers.roles,
)
PRIVATE = switch("--private", "Send names, types and counts, but no cell value.", True)
DESCRIBE = Option(
    "--describe", "PATH", "A text file that tells the model what the columns mean.", paths="files"
)

STRATEGY = Option(
    "--strategy",
    "NAME",
    "How the model is driven: one that `codeact strategies` lists, or MODULE:FUNCTION.",
    default=Settings.strategy,
    offer=STRATEGIES,
)
GUIDE = switch(
    "--guide", "Help a small model with examples and checks. On for the embedded model.", True
)
PLAN_FORMAT = Option(
    "--plan-format",
    "NAME",
    "code, json, xml or text.",
    default=Settings.plan_format,
    offer=PLAN_FORMATS,
)
TOOLS = Option(
    "--tools",
    "SET",
    "The tools of json, xml and text plans: basic or extended.",
    default=Settings.tools,
    offer=TOOL_SETS,
)
TOOL = Option(
    "--tool",
    "MODULE:FUNCTION",
    "A function of yours that the model may call. It runs on this machine.",
    is_repeated=True,
    paths="files",
)
SEARCH = Option(
    "--search",
    "NAME",
    "Allow web search: tavily, whose key is in TAVILY_API_KEY, or MODULE:FUNCTION.",
    offer=["tavily"],
)
MAX_STEPS = Option(
    "--max-steps",
    "N",
    "The most model calls for a question, over all roles.",
    int,
    default=f"{Settings.max_steps} for act, else {STRATEGY_STEPS}",
)
MAX_TOKENS = Option(
    "--max-tokens",
    "N",
    "The most tokens for a question, in and out.",
    int,
    default=Settings.max_tokens,
)

SANDBOX = Option(
    "--sandbox",
    "NAME",
    "auto, docker, bubblewrap, or none to run the model's code on this machine. "
    "Or set CODEACT_SANDBOX.",
    default="auto",
    offer=SANDBOXES,
)
IMAGE = Option("--image", "NAME", "A Docker image of your own, in the place of codeact's.")
PACKAGE = Option(
    "--package",
    "NAME",
    "A package to add to the sandbox, as pip names it.",
    to="packages",
    is_repeated=True,
)
TIMEOUT = Option(
    "--timeout", "SECONDS", "The time limit of one cell.", float, default=Settings.timeout
)
MEMORY = Option("--memory", "SIZE", "The memory limit.", default=Settings.memory)
ENGINE = Option(
    "--engine",
    "sc://HOST:PORT",
    "Query Apache Spark. Each FILE is then a table, or a path, on that cluster.",
)
CACHE = switch("--cache", "Keep large files' tables for next time. The default is as --keep.", True)

CONFIRM = switch("--confirm", "Show each cell, and wait for run, edit or stop.")
VERIFY = switch("--verify", "Run the cells again in a clean sandbox, and compare.", True)
KEEP = switch("--keep", "Keep this run as `last`, which is the default.", True)
SAVE = Option("--save", "PATH", "Record the run in this file.", paths="files")
JSON = switch("--json", "Print one JSON object.")

READING = (
    Option("--sheet", "NAME", "Read only this sheet, by name or number.", is_repeated=True),
    Option(
        "--header-row",
        "N",
        "The line of the column names, from 1; a range, as 3-4; or none.",
        offer=["none"],
    ),
    Option(
        "--delimiter",
        "CHAR",
        "What separates cells: a character, tab or space.",
        offer=["comma", "semicolon", "tab", "space", "pipe"],
    ),
    Option(
        "--encoding",
        "NAME",
        "Such as utf-8 or cp1252.",
        offer=["utf-8", "utf-16", "cp1252", "latin-1"],
    ),
    Option("--date-order", "ORDER", "dmy, mdy or ymd.", offer=DATE_ORDERS),
    Option("--decimal", "MARK", "point or comma.", offer=["point", "comma"]),
    Option(
        "--type",
        "COLUMN=TYPE",
        "text, number, integer, date or boolean.",
        to="types",
        convert=_types,
        is_repeated=True,
        offer=lambda typed: TYPES if "=" in typed else (),
    ),
)
RAW = switch("--raw", "Keep every cell as the text it was.")
