"""The table of options. The commands, `%ask`, chat's `/load`, the settings file and the keywords
of the Python functions all derive from it.

To add an option, give it a row in `GROUPS`, a field in `Settings`, and a type among the keywords
at the end of this file. What only one command takes is a plain click option in that command's file.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import InitVar, dataclass, field, fields
from typing import Any

from codeact.core.cell_tools import TOOL_SETS
from codeact.core.errors import InputError
from codeact.core.settings import option_types
from codeact.core.settings.endpoints import Endpoint, Endpoints
from codeact.core.settings.option_types import COUNT, PATH, SWITCH, OptionType, one_of, text
from codeact.core.settings.read_options import (
    DATE_ORDERS,
    HIDDEN_ROWS,
    ReadingKeywords,
    ReadOptions,
)
from codeact.core.settings.strategies import STRATEGIES

SANDBOXES = ("auto", "docker", "bubblewrap", "none")
PLAN_FORMATS = ("code", "json", "xml", "text")
STRATEGY_STEPS = 30
"""The default of --max-steps for a strategy with several roles."""
REPORT_STEPS, REPORT_TOKENS, REPORT_REVISIONS = 80, 500_000, 2


@dataclass(frozen=True)
class Option:
    """One row of the table."""

    flag: str
    """As click declares it: `--keep/--no-keep` is a switch that can also be turned off."""
    type: OptionType
    commands: Collection[str]
    help: str
    keyword: str = ""
    """Its name in Python, where that differs from the flag."""
    variable: str | None = None
    """The environment variable that sets it."""
    in_file: bool = True
    """False for a setting that describes one file or one run, and would do harm as a default."""

    @property
    def key(self) -> str:
        """The flag without its dashes, which is the key in the settings file."""
        return self.flag.partition("/")[0].removeprefix("--")

    @property
    def name(self) -> str:
        """The keyword in Python, and the field of `Settings` if there is one."""
        return self.keyword or self.key.replace("-", "_")

    @property
    def default(self) -> Any:
        return getattr(Settings, self.name, None)


# Each set names the commands that take an option. "%ask" is the magic, and "/load" is chat's.
_ASK = {"ask", "chat", "%ask"}
_RECORDS = _ASK | {"report"}
_ANSWERS = _ASK | {"compare"}
_CALLS_MODEL = _ASK | {"report", "compare"}
_RUNS_CODE = _CALLS_MODEL | {"replay"}
_READS = _RUNS_CODE | {"inspect", "/load"}

GROUPS = {
    "The run": [
        Option("--save", PATH, _RECORDS | {"replay"}, "Record the run in this file."),
        Option("--resume", option_types.RUN, {"chat", "report"}, "Go on from a run, or `last`."),
        Option("--keep/--no-keep", SWITCH, _RECORDS | {"replay"}, "Keep this run as `last`."),
        Option("--verify/--no-verify", SWITCH, _ASK, "Run the cells again in a clean sandbox."),
        Option("--confirm/--no-confirm", SWITCH, _ASK, "Wait for your word before each cell."),
    ],
    "Model": [
        Option(
            "--model",
            text("MODEL"),
            _CALLS_MODEL | {"doctor"},
            "A named model from your settings, or one of the endpoint's. To run here: embedded, "
            "a hub name or a path.",
            variable="CODEACT_MODEL",
        ),
        Option(
            "--base-url",
            text("URL"),
            _CALLS_MODEL | {"doctor"},
            "An OpenAI-compatible endpoint, whose key is in OPENAI_API_KEY.",
            variable="OPENAI_BASE_URL",
        ),
        Option("--role", option_types.ROLES, _CALLS_MODEL, "Another model for one role.", "roles"),
        Option(
            "--private/--no-private",
            SWITCH,
            _CALLS_MODEL,
            "Send names, types and counts, but no cell value.",
        ),
    ],
    "Method": [
        Option(
            "--strategy",
            OptionType("NAME", choices=STRATEGIES),
            _ANSWERS,
            "How the model is driven: one that `codeact strategies` lists, or MODULE:FUNCTION.",
        ),
        Option("--plan-format", one_of("NAME", PLAN_FORMATS), _ANSWERS, "code, json, xml or text."),
        Option(
            "--guide/--no-guide",
            SWITCH,
            _ANSWERS,
            "Help a small model with examples and checks. On for the embedded model.",
        ),
        Option(
            "--tools",
            one_of("SET", TOOL_SETS),
            _ANSWERS,
            "The tools of json, xml and text plans: basic or extended.",
        ),
        Option(
            "--tool",
            option_types.FUNCTIONS,
            _RUNS_CODE,
            "A function of yours that the model may call. It runs on this machine.",
        ),
        Option(
            "--search",
            text("NAME", ["tavily"]),
            _CALLS_MODEL,
            "Allow web search: tavily, whose key is in TAVILY_API_KEY, or MODULE:FUNCTION.",
        ),
        Option(
            "--max-steps",
            COUNT,
            _CALLS_MODEL,
            f"The most model calls for a question; {STRATEGY_STEPS} for a strategy other than act.",
        ),
        Option("--max-tokens", COUNT, _CALLS_MODEL, "The most tokens for a question, in and out."),
    ],
    "Sandbox": [
        Option(
            "--sandbox",
            one_of("NAME", SANDBOXES),
            _RUNS_CODE | {"doctor"},
            "auto, docker, bubblewrap, or none to run the model's code on this machine.",
            variable="CODEACT_SANDBOX",
        ),
        Option("--image", text("NAME"), _RUNS_CODE | {"doctor"}, "A Docker image of your own."),
        Option(
            "--package",
            option_types.PACKAGES,
            _RUNS_CODE | {"doctor"},
            "A package to add to the sandbox, as pip names it.",
            "packages",
        ),
        Option("--timeout", option_types.SECONDS, _RUNS_CODE, "The time limit of one cell."),
        Option("--memory", option_types.SIZE, _RUNS_CODE | {"inspect"}, "The memory limit."),
    ],
    "Reading the files": [
        Option("--sheet", option_types.NAMES, _READS, "Read only this sheet, by name or number."),
        Option(
            "--header-row",
            text("N", ["none"]),
            _READS,
            "The line of the column names, from 1; a range, as 3-4; or none.",
        ),
        Option(
            "--delimiter",
            text("CHAR", ["comma", "semicolon", "tab", "space", "pipe"]),
            _READS,
            "What separates cells: a character, tab or space.",
        ),
        Option(
            "--encoding",
            text("NAME", ["utf-8", "utf-16", "cp1252", "latin-1"]),
            _READS,
            "Such as utf-8 or cp1252.",
        ),
        Option("--date-order", text("ORDER", DATE_ORDERS), _READS, "dmy, mdy or ymd."),
        Option("--decimal", text("MARK", ["point", "comma"]), _READS, "point or comma."),
        Option(
            "--type",
            option_types.COLUMN_TYPES,
            _READS,
            "text, number, integer, date or boolean.",
            "types",
        ),
        Option("--raw", SWITCH, _READS, "Keep every cell as the text it was."),
        Option("--range", text("CELLS"), _READS, "Read only these cells, as A6:C42."),
        Option("--keep-totals", SWITCH, _READS, "Leave the rows of totals in the table."),
        Option("--hidden-rows", text("WAY", HIDDEN_ROWS), _READS, "keep or skip."),
        Option(
            "--for",
            option_types.PER_FILE,
            _READS,
            "One of the above for one file or sheet, as book.xlsx/Q1:range=A6:C42.",
            "per_file",
        ),
        Option(
            "--stack/--no-stack",
            SWITCH,
            _CALLS_MODEL | {"inspect"},
            "Make one table of like files or sheets.",
        ),
        Option(
            "--match",
            option_types.MATCHES,
            _RUNS_CODE | {"inspect"},
            "Take a renamed column for the old one. NAME=NAME says that one is right as it is.",
            "matches",
            in_file=False,
        ),
        Option(
            "--describe",
            PATH,
            _CALLS_MODEL | {"inspect"},
            "A text file that tells the model what the columns mean.",
            in_file=False,
        ),
        Option(
            "--definitions",
            PATH,
            _CALLS_MODEL | {"inspect"},
            "A Markdown file of your own definitions, read as well as any codeact.md.",
        ),
        Option(
            "--cache/--no-cache",
            SWITCH,
            _RECORDS | {"replay"},
            "Keep large files' tables for next time. The default is as --keep.",
        ),
        Option(
            "--engine",
            option_types.SPARK_ADDRESS,
            {"ask", "chat", "report", "replay", "inspect"},
            "Query Apache Spark. Each FILE is then a table, or a path, on that cluster.",
            in_file=False,
        ),
    ],
}
"""Every option, under its heading in the help."""
OPTIONS = {option.name: option for group in GROUPS.values() for option in group}


@dataclass(frozen=True)
class Settings:
    """The options' values, checked. `resolve_settings` makes them from what the user chose."""

    model: str | None = None
    base_url: str | None = None
    plan_format: str = "code"
    tools: str = "extended"
    strategy: str = "act"
    sandbox: str | None = None
    max_steps: int = 8
    max_tokens: int = 100_000
    timeout: float = 60
    memory: str = "4g"
    private: bool = False
    guide: bool | None = None
    """None leaves it to the model: the embedded one is guided."""
    verify: bool = False
    keep: bool = True
    cache: bool | None = None
    """None leaves it to `keep`."""
    engine: str | None = None
    """A Spark Connect address, which may hold a token."""
    reading: ReadOptions = field(default_factory=ReadOptions)
    stack: bool = True
    matches: Mapping[str, str] = field(default_factory=dict)
    """For each renamed column, the name that it has in other files or in a saved run."""
    describe: str | None = None
    definitions: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    """The model of each role that has its own."""
    image: str | None = None
    packages: tuple[str, ...] = ()
    endpoints: InitVar[Endpoints | None] = None
    """The named models. It is no field, since fields go into run files, and addresses must not."""

    def __post_init__(self, endpoints: Endpoints | None) -> None:
        # `dataclasses.replace` looks for it here.
        object.__setattr__(self, "endpoints", endpoints)
        for name, option in SETTINGS.items():
            try:
                if (value := getattr(self, name)) is not None:
                    object.__setattr__(self, name, option.type.checked(value))
            except ValueError as error:
                raise InputError(f"--{option.key} {error}") from None

    def endpoint_of(self, model: str | None) -> Endpoint:
        return self._endpoints.resolve(model, self.base_url)

    @property
    def named_models(self) -> Mapping[str, Endpoint]:
        return self._endpoints.models

    @property
    def _endpoints(self) -> Endpoints:
        return vars(self)["endpoints"] or Endpoints()

    @property
    def caches(self) -> bool:
        return self.keep if self.cache is None else self.cache

    @property
    def writes_code(self) -> bool:
        return self.plan_format == "code"

    def guides(self, is_small: bool) -> bool:
        """Whether the model gets guidance, as a small one does by default."""
        return self.writes_code and (is_small if self.guide is None else self.guide)

    @property
    def memory_bytes(self) -> int:
        return option_types.bytes_in(self.memory) or 0


SETTINGS = {one.name: OPTIONS[one.name] for one in fields(Settings) if one.name in OPTIONS}
"""The options that are fields of `Settings`. Commands hand the others to their work directly."""


# These classes only give editors and type checkers the keywords. The table decides what is taken.
class ReplayKeywords(ReadingKeywords, total=False):
    sandbox: str | None
    image: str | None
    packages: Iterable[str] | None
    timeout: float | None
    memory: str | None
    cache: bool | None
    engine: str | None
    keep: bool | None
    matches: Mapping[str, str] | None


class ReportKeywords(ReplayKeywords, total=False):
    model: str | None
    base_url: str | None
    roles: Mapping[str, str] | None
    private: bool | None
    max_steps: int | None
    max_tokens: int | None
    stack: bool | None
    describe: str | os.PathLike[str] | None
    definitions: str | os.PathLike[str] | None


class AskKeywords(ReportKeywords, total=False):
    plan_format: str | None
    guide: bool | None
    verify: bool | None
