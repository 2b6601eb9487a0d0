"""Keeps IPython from reading the question mark of `%ask ...?` as a request for help."""

import ast
import re
import tokenize
from typing import Any, Self

from IPython.core.inputtransformer2 import (
    TokenTransformBase,
    assemble_continued_line,
    find_end_of_continued_line,
)
from IPython.core.interactiveshell import InteractiveShell

_CALL = re.compile(r"%ask\s+\S")
_HELP = re.compile(r"get_ipython\(\)\.run_line_magic\('(pinfo2?|psearch)', '(.*)'\)")


class AskLine(TokenTransformBase):
    """Turns a `%ask` line into a call. It works on tokens, so `%ask` in a string is left alone."""

    priority = 0

    def __init__(self, start: tuple[int, int], magic: tuple[int, int]) -> None:
        # This transform starts where IPython's help transform does, and its priority then wins.
        super().__init__(start)  # type: ignore[no-untyped-call]
        self._row, self._column = magic[0] - 1, magic[1]

    @classmethod
    def find(cls, tokens_by_line: list[list[tokenize.TokenInfo]]) -> Self | None:
        for line in tokens_by_line:
            tokens = [one for one in line if one.type not in (tokenize.INDENT, tokenize.DEDENT)]
            for at, token in enumerate(tokens):
                is_placed = token.string == "%" and (at == 0 or tokens[at - 1].string == "=")
                if is_placed and _CALL.match(token.line, token.start[1]):
                    return cls(tokens[0].start, token.start)
                if token.string in ("%", "!"):  # This is another magic, or a shell command.
                    break
        return None

    def transform(self, lines: list[str]) -> list[str]:
        row, end = self._row, find_end_of_continued_line(lines, self._row)
        text = assemble_continued_line(lines, (row, self._column), end).removeprefix("%ask")
        call = f"get_ipython().run_line_magic('ask', {text.strip()!r})\n"
        return [*lines[:row], lines[row][: self._column] + call, *lines[end + 1 :]]


def install(shell: InteractiveShell) -> None:
    manager, history = shell.input_transformer_manager, shell.history_manager
    cell = history.input_hist_raw[-1] if history and history.input_hist_raw else ""
    misread = manager.transform_cell(cell)
    manager.token_transformers.append(AskLine)
    _mend_this_cell(shell, misread, manager.transform_cell(cell))


def uninstall(shell: InteractiveShell) -> None:
    shell.input_transformer_manager.token_transformers.remove(AskLine)


def _mend_this_cell(shell: InteractiveShell, misread: str, meant: str) -> None:
    """Make the questions work in the very cell that runs `%load_ext codeact`.

    IPython translated that cell before it ran, so its questions have become calls for help
    already. Until the cell ends, those calls do what was meant.
    """
    lines: dict[tuple[str, str], list[str]] = {}
    for wrong, right in zip(misread.splitlines(), meant.splitlines(), strict=False):
        if wrong != right and (found := _HELP.fullmatch(wrong.strip())):
            lines.setdefault((found[1], found[2]), []).append(right.strip())
    if not lines:
        return
    usual = shell.run_line_magic

    def run_line_magic(name: str, line: str, _stack_depth: int = 1) -> Any:
        if not (waiting := lines.get((name, line))):
            return usual(name, line, _stack_depth + 1)
        waiting.append(code := waiting.pop(0))  # The lines take turns, also in a loop.
        return shell.ev(code) if isinstance(ast.parse(code).body[0], ast.Expr) else shell.ex(code)

    def restore(_: object) -> None:
        del vars(shell)["run_line_magic"]
        shell.events.unregister("post_run_cell", restore)

    vars(shell)["run_line_magic"] = run_line_magic
    shell.events.register("post_run_cell", restore)
