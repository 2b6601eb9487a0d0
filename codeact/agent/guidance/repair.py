"""Repairs the near misses in a model's code, which saves a second call."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from codeact.agent.guidance.code import names_in
from codeact.agent.guidance.columns import Column, literal
from codeact.agent.guidance.english import stem
from codeact.core.syntax import parse_python

_ENDING_CALL = re.compile(r"\b(?:final_answer|cannot_answer)\(")
# Code that looks around, draws or writes has not forgotten its answer.
_IS_NO_ANSWER = re.compile(
    r"\.(?:head|info|describe|sample|plot|savefig|to_\w+|columns|dtypes)\b|plt\.|inplace"
    r"|print\(.*\.(?:shape|unique\(\))\)"
)
_OWN_NAMES = ("count", "mean", "median", "sum", "min", "max", "std", "size", "index", "proportion")
"""The names of the columns that pandas itself makes."""


def repair(code: str, columns: Sequence[Column], meant: Mapping[str, str]) -> tuple[str, list[str]]:
    """Return the repaired code, and each change. `meant` maps words to their columns' names."""
    done = []
    if not parse_python(code) and parse_python(f"{code})"):
        code, done = f"{code})", ["closed a bracket"]
    if not (tree := parse_python(code)) or "\r" in code:
        return code, []
    lines = [line.encode() for line in code.split("\n")]
    misses = sorted(
        _near_misses(tree, columns, meant), key=lambda m: (m[0].lineno, m[0].col_offset)
    )
    for node, right in reversed(misses):
        line = lines[node.lineno - 1]
        lines[node.lineno - 1] = (
            line[: node.col_offset] + literal(right).encode() + line[node.end_col_offset :]
        )
    done += dict.fromkeys(f"wrote {literal(right)} for {literal(n.value)}" for n, right in misses)
    code = b"\n".join(lines).decode()
    if (ended := _with_final_answer(code)) != code:
        done.append("added final_answer")
    return ended, done


def _near_misses(
    tree: ast.Module, columns: Sequence[Column], meant: Mapping[str, str]
) -> Iterator[tuple[ast.Constant, str]]:
    """Yield each name or value that differs from a real one in case or spacing, with that one."""
    if any(map(_blocks_repair, ast.walk(tree))):
        return
    names = {column.name: column for column in columns}
    for node in names_in(tree):
        typed = str(node.value)
        if typed in (*names, *_OWN_NAMES):
            continue
        linked = (meant[word] for word in meant if stem(_folded(word)) == stem(_folded(typed)))
        if right := _only_match(typed, [*names]) or next(linked, None):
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


def _blocks_repair(node: ast.AST) -> bool:
    """Return whether a node may make new names or values, or is an f-string with its own quotes."""
    is_stored = isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
    return is_stored or isinstance(node, ast.JoinedStr)


def _only_match(typed: str, real: Sequence[str]) -> str | None:
    alike = [one for one in real if _folded(one) == _folded(typed)]
    return alike[0] if len(alike) == 1 and alike[0] != typed else None


def _folded(text: str) -> str:
    return re.sub(r"[\s_]+", "", text).casefold()


def _with_final_answer(code: str) -> str:
    """Return the code with its last value passed to `final_answer`, if that was forgotten."""
    tree = parse_python(code)
    if not tree or not tree.body or _ENDING_CALL.search(code) or _IS_NO_ANSWER.search(code):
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
