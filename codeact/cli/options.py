"""Options that several commands share."""

from typing import Annotated

import typer

from codeact.errors import InputError
from codeact.reading import Reading, checked_reading
from codeact.settings import STRATEGY_STEPS, Settings


def option(name: str, metavar: str, help: str) -> object:
    return typer.Option(name, metavar=metavar, help=help)


def count(name: str, most: int | None, help: str) -> object:
    return typer.Option(name, metavar="N", min=1, max=most, help=help)


Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE",
        help="CSV and other delimited text, xlsx, xls, ods, Parquet or JSON; a folder of them; "
        "or - for standard input.",
    ),
]
Run = Annotated[
    str, typer.Argument(metavar="RUN", help="A file from --save, or `last` for the newest run.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Model = Annotated[
    str | None,
    option(
        "--model",
        "NAME",
        "A model of the endpoint; or, to run here, `embedded`, a hub name or a path. "
        "[env: CODEACT_MODEL]",
    ),
]
BaseUrl = Annotated[
    str | None,
    option(
        "--base-url",
        "URL",
        "An OpenAI-compatible endpoint; its key is OPENAI_API_KEY. [env: OPENAI_BASE_URL]",
    ),
]
Sandbox = Annotated[
    str | None,
    option(
        "--sandbox",
        "NAME",
        "auto (the default), docker, bubblewrap, or none to run the model's code on this "
        "machine. [env: CODEACT_SANDBOX]",
    ),
]
ToolSet = Annotated[
    str, option("--tools", "SET", "The tools of json, xml and text plans: basic or extended.")
]
Tools = Annotated[
    list[str] | None,
    option(
        "--tool",
        "MODULE:FUNCTION",
        "A function of yours, which the model may call. It runs on this machine. May be repeated.",
    ),
]
Roles = Annotated[
    list[str] | None,
    option("--role", "ROLE=MODEL", "Another model for one of a strategy's roles. May be repeated."),
]
MaxSteps = Annotated[
    int | None,
    option(
        "--max-steps",
        "N",
        "The most model calls for a question, over all roles.  "
        f"[default: {Settings.max_steps} for act, else {STRATEGY_STEPS}]",
    ),
]
MaxTokens = Annotated[
    int, option("--max-tokens", "N", "The most tokens for a question, in and out.")
]
Timeout = Annotated[float, option("--timeout", "SECONDS", "The time limit of one cell.")]
Memory = Annotated[str, option("--memory", "SIZE", "The sandbox's memory limit.")]
Private = Annotated[
    bool, typer.Option("--private", help="Send names, types and counts, but no cell value.")
]

Delimiter = Annotated[
    str | None, option("--delimiter", "CHAR", "What separates cells: a character, tab or space.")
]
Encoding = Annotated[str | None, option("--encoding", "NAME", "Such as utf-8 or cp1252.")]
HeaderRow = Annotated[
    str | None,
    option("--header-row", "N", "The line of the column names, from 1; a range, as 3-4; or none."),
]
Sheets = Annotated[
    list[str] | None,
    option("--sheet", "NAME", "Read only this sheet, by name or number. May be repeated."),
]
DateOrder = Annotated[str | None, option("--date-order", "ORDER", "dmy, mdy or ymd.")]
Decimal = Annotated[str | None, option("--decimal", "MARK", "point or comma.")]
Types = Annotated[
    list[str] | None,
    option("--type", "COLUMN=TYPE", "text, number, integer, date or boolean. May be repeated."),
]
Raw = Annotated[bool, typer.Option("--raw", help="Keep every cell as the text it was.")]
Describe = Annotated[
    str | None, option("--describe", "PATH", "A text file that tells the model what columns mean.")
]


def roles_from(given: Roles) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in given or ())
    return {role.strip(): model.strip() for role, _, model in pairs}


def reading_from(
    delimiter: Delimiter,
    encoding: Encoding,
    header_row: HeaderRow,
    sheets: Sheets,
    date_order: DateOrder,
    decimal: Decimal,
    types: Types,
    raw: Raw,
) -> Reading:
    if odd := [pair for pair in types or () if "=" not in pair]:
        raise InputError(f"--type takes a column and its type, as postcode=text, not {odd[0]!r}.")
    return checked_reading(
        {
            "delimiter": delimiter,
            "encoding": encoding,
            "header_row": header_row,
            "sheet": sheets,
            "date_order": date_order,
            "decimal": decimal,
            "types": dict(pair.rpartition("=")[::2] for pair in types or ()),
            "raw": raw,
        }
    )
