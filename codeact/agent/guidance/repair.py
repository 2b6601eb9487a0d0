"""Mends the near misses in a model's code that need no second call."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from codeact.agent.guidance.code import names_in
from codeact.agent.guidance.columns import Column, literal
from codeact.agent.guidance.english import stem
from codeact.core.syntax import parsed

_ENDS = re.compile(r"\b(?:final_answer|cannot_answer)\(")
# Code that looks around, draws or writes has not forgotten its answer.
_IS_NO_ANSWER = re.compile(
    r"\.(?:head|info|describe|sample|plot|savefig|to_\w+|columns|dtypes)\b|plt\.|inplace"
    r"|print\(.*\.(?:shape|unique\(\))\)"
)
_OF_PANDAS = ("count", "mean", "median", "sum", "min", "max", "std", "size", "index", "proportion")
"""The names of the columns that it makes."""


def mend(code: str, columns: Sequence[Column], meant: Mapping[str, str]) -> tuple[str, list[str]]:
    """The code, and what was done to it. `meant` has the columns that words are linked to."""
    done = []
    if not parsed(code) and parsed(f"{code})"):
        code, done = f"{code})", ["closed a bracket"]
    if not (tree := parsed(code)) or "\r" in code:
        return code, []
    lines = [line.encode() for line in code.split("\n")]
    misses = sorted(_misses(tree, columns, meant), key=lambda m: (m[0].lineno, m[0].col_offset))
    for node, right in reversed(misses):
        line = lines[node.lineno - 1]
        lines[node.lineno - 1] = (
            line[: node.col_offset] + literal(right).encode() + line[node.end_col_offset :]
        )
    done += dict.fromkeys(f"wrote {literal(right)} for {literal(n.value)}" for n, right in misses)
    code = b"\n".join(lines).decode()
    if (ended := _ended(code)) != code:
        done.append("added final_answer")
    return ended, done


def _misses(
    tree: ast.Module, columns: Sequence[Column], meant: Mapping[str, str]
) -> Iterator[tuple[ast.Constant, str]]:
    """Names and values that differ from just one real one, and only in case or spacing."""
    if any(map(_changes_what_is_real, ast.walk(tree))):
        return
    names = {column.name: column for column in columns}
    for node in names_in(tree):
        typed = str(node.value)
        linked = (
            name for word, name in meant.items() if stem(_folded(word)) == stem(_folded(typed))
        )
        if typed not in (*names, *_OF_PANDAS) and (
            right := _only_match(typed, [*names]) or next(linked, None)
        ):
            yield node, right
    for test in (node for node in ast.walk(tree) if isinstance(node, ast.Compare)):
        match test:
            case ast.Compare(
                ast.Subscript(slice=ast.Constant(str(name))),
                [ast.Eq() | ast.NotEq()],
                [ast.Constant(str(value)) as node],
            ) if column := names.get(_only_match(name, [*names]) or name):
                if (right := _only_match(value, column.values)) and node.lineno == node.end_lineno:
                    yield node, right


def _changes_what_is_real(node: ast.AST) -> bool:
    """After such code a name or a value may well be another. An f-string has its own quotes."""
    is_stored = isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
    return is_stored or isinstance(node, ast.JoinedStr)


def _only_match(typed: str, real: Sequence[str]) -> str | None:
    alike = [one for one in real if _folded(one) == _folded(typed)]
    return alike[0] if len(alike) == 1 and alike[0] != typed else None


def _folded(text: str) -> str:
    return re.sub(r"[\s_]+", "", text).casefold()


def _ended(code: str) -> str:
    tree = parsed(code)
    if not tree or not tree.body or _ENDS.search(code) or _IS_NO_ANSWER.search(code):
        return code
    *earlier, last = tree.body
    before = code.split("\n")[: last.lineno - 1]
    if last.col_offset or any("print(" in ast.unparse(statement) for statement in earlier):
        return code
    match last:
        case ast.Assign([ast.Name(name)]) if name not in ("df", "final_answer"):
            return f"{code}\nfinal_answer({name})"
        case ast.Expr(ast.Call(ast.Name("print"), [value], [])) | ast.Assign(
            [ast.Name("final_answer")], value
        ):
            pass
        case ast.Expr(value) if not ast.unparse(value).startswith("print("):
            pass
        case _:
            return code
    return "\n".join([*before, f"final_answer({ast.get_source_segment(code, value)})"])
