"""`codeact export`: a saved run as a file to hand on."""

from pathlib import Path

import click

from codeact.apps.cli.options import offering, run_argument
from codeact.apps.cli.output import say


@click.command()
@run_argument
@click.argument(
    "out",
    help="Its ending picks the format, such as .ipynb, .py, .html, .docx or .xlsx.",
    shell_complete=offering(paths="files"),
)
@click.option("--force", is_flag=True, help="Replace OUT, whatever it holds.")
@click.option("--work", is_flag=True, help="Of a report: every draft and review, not the report.")
@click.option("--clean", is_flag=True, help="A copy to send on: the answers, with no code.")
def export(run: str, out: str, force: bool, work: bool, clean: bool) -> None:
    """Write a run as a notebook, a script, a page or a document.

    \b
    # A notebook that runs from top to bottom
    codeact export last analysis.ipynb
    # A page to send to a colleague
    codeact export margin.jsonl margin.html --clean
    # Each figure's rows, with a formula that gives it again
    codeact export last check.xlsx
    """
    from codeact.core.threads import blocking
    from codeact.workflows.export import export_saved

    for warning in blocking(export_saved(run, Path(out), force, work, clean)):
        say(f"Warning: {warning}")
    say(f"Wrote {out}")
