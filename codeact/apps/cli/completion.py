"""Shell completion. The scripts only pass the typed words here, so they never grow stale.

click finds the candidates. Its own scripts cannot offer paths beside values, nor complete inside
`--model=a,b` or `critic=NAME`, so the scripts in shells/ take their place.
"""

import contextlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
from click.shell_completion import ShellComplete

from codeact.apps.cli.options import offering
from codeact.core.errors import check_choice

SHELLS = ("bash", "zsh", "fish")


@click.command()
@click.argument("shell", help="bash, zsh or fish.", shell_complete=offering(SHELLS))
def completion(shell: str) -> None:
    """Print the script that lets Tab complete codeact's commands.

    \b
    # bash
    echo 'eval "$(codeact completion bash)"' >> ~/.bashrc
    # zsh, after compinit
    echo 'eval "$(codeact completion zsh)"' >> ~/.zshrc
    # fish
    codeact completion fish > ~/.config/fish/completions/codeact.fish
    """
    check_choice("shell", shell, SHELLS)
    print((Path(__file__).parent / "shells" / f"codeact.{shell}").read_text("utf-8"), end="")


@click.command("__complete", hidden=True, context_settings={"allow_interspersed_args": False})
@click.argument("shell")
@click.argument("typed", nargs=-1)
@click.pass_context
def complete(context: click.Context, shell: str, typed: tuple[str, ...]) -> None:
    """Print the lines that a script reads: which paths to add, the lead, and then each value."""
    # bash also splits words at = and :, so it sends its line, and the part that it will replace.
    words = _split(typed[0])[1:] if shell == "bash" else typed
    *before, word = words or [""]
    found = _candidates(context.find_root().command, before, word)
    print(found.paths, found.lead.replace("\n", " "), sep="\n")
    for value, description in found.values.items():
        if shell == "bash":
            print((found.lead + value)[len(word.removesuffix(typed[1])) :])
        else:
            print(f"{value}\t{description}".rstrip())


@dataclass(frozen=True)
class _Candidates:
    lead: str
    """The start of the word, which stays: `--model=a,` of `--model=a,b`."""
    values: dict[str, str]
    """What may follow the lead, with descriptions."""
    paths: str
    """Which paths may follow the lead: files, folders or none."""


def _candidates(program: click.Command, before: Sequence[str], word: str) -> _Candidates:
    items = ShellComplete(program, {}, "codeact", "").get_completions([*before], word)
    kinds = {item.type for item in items}
    paths = "files" if "file" in kinds else "folders" if "dir" in kinds else "none"
    flag, equals, value = word.partition("=")
    if not (equals and flag.startswith("--")):
        flag, equals, value = "", "", word
    # A path may hold a comma or an equals sign. Elsewhere they end the parts that are done.
    done = re.sub(r"[^,=]*\Z", "", value) if paths == "none" else ""
    values = {
        # A description's first sentence is all that fits beside a name.
        item.value.removeprefix(done): re.split(r"\.(?: |$)", item.help or "")[0]
        for item in items
        if item.type == "plain"
    }
    return _Candidates(flag + equals + done, values, paths)


def _split(line: str) -> list[str]:
    """Return a line's words. The last may be empty, or inside quotes that are still open."""
    for closing in ("", '"', "'"):
        with contextlib.suppress(ValueError):
            *words, last = shlex.split(f"{line}\0{closing}")
            return [*words, last.removesuffix("\0")]
    return []
