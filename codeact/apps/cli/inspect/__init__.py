"""`codeact inspect`: how files are read, for a person, as JSON, or as clean CSV."""

import contextlib
import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from codeact.apps.cli.options import Command, files_argument, json_option, table_options
from codeact.apps.cli.output import say, to_stdout
from codeact.core.errors import InputError
from codeact.core.settings.layers import take_read_options
from codeact.core.settings.options import Settings
from codeact.core.text import listed, quoted

if TYPE_CHECKING:
    from codeact.core.table.record import Table


@click.command(cls=Command, params=table_options("inspect", memory={"help": "As for ask."}))
@files_argument()
@click.option("--table", "name", metavar="NAME", help="Show only this table.")
@click.option("--csv", "as_csv", is_flag=True, help="Print one table as clean CSV.")
@json_option
def inspect(
    files: tuple[str, ...], name: str | None, as_csv: bool, as_json: bool, **options: Any
) -> None:
    """Show how files are read, with no model and no sandbox.

    \b
    # See the columns, their types, and what was changed
    codeact inspect sales.xlsx
    # Correct a guess
    codeact inspect orders.csv --date-order dmy --type postcode=text
    # Turn a messy sheet into clean CSV
    codeact inspect report.xlsx --sheet March --csv > march.csv
    """
    if as_json and as_csv:
        raise InputError("--json and --csv exclude each other. Choose one.")
    if as_csv and options["engine"]:
        raise InputError("--csv would bring the whole table from the cluster. Leave it out.")
    reading = take_read_options(options)
    given = {name: value for name, value in options.items() if value is not None}
    settings = Settings(reading=reading, cache=False, **given)

    from codeact.agent.definitions import DefinitionFiles
    from codeact.apps.cli.inspect.csv_output import write_csv
    from codeact.apps.cli.inspect.views import as_record, show_tables
    from codeact.tables import pick_table
    from codeact.tables.open import Loader

    definition_files = DefinitionFiles(settings)
    with contextlib.ExitStack() as opened:

        def read(chosen: Settings) -> "list[Table]":
            loader = opened.enter_context(contextlib.closing(Loader(chosen)))
            loader.reads_whole = as_csv
            return loader.read(files, {}, reading, for_model=False)

        tables = read(settings)
        is_unknown = name is not None and all(table.name != name for table in tables)
        if is_unknown and any(table.origin.stacked for table in tables):  # It may name a member.
            tables += read(replace(settings, stack=False))
        chosen, others = pick_table(tables, name)
        if as_csv and chosen.is_remote:
            raise InputError("--csv would bring the whole table from the server. Leave it out.")
        if name and chosen.catalog:
            chosen = chosen.catalog.surveyed()
        shown = tables if name is None else [chosen]
        with to_stdout():
            if as_csv:
                for warning in chosen.warnings:
                    say(f"Warning: {warning}")
                if others:
                    written, left = quoted(chosen.name), listed([*map(quoted, others)])
                    say(f"Warning: {written} is written, but not {left}. Choose with --table.")
                write_csv(chosen, reading.raw)
            elif as_json:
                records = [*map(as_record, shown)]
                warnings = [warning for table in shown for warning in table.warnings]
                print(json.dumps({"tables": records, "warnings": warnings, "error": None}))
            else:
                defined = definition_files.read(tables)
                fiscal = f"\n({defined.fiscal_year.in_words})" if defined.fiscal_year else ""
                show_tables(shown, defined.words + fiscal)
