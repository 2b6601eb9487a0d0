"""Rewrites a sandbox's cell as statements for the body of a function."""

import ast
import re
from collections.abc import Iterator, Sequence

from codeact.core.syntax import parse_cell
from codeact.review.grounding.expressions import ENDINGS


def as_statements(code: str, returns: bool = False) -> str:
    """The cell's code, up to its answer. With `returns`, the function returns that answer.

    Otherwise an answer only ends the cell, as it does in the sandbox. Where `return` cannot stand
    in for `final_answer`, the code catches `Answered`, which the caller must define.
    """
    code = re.sub(r"\r\n?", "\n", code)
    if not (tree := parse_cell(code)):
        return code
    lines, ends = code.split("\n"), [at for at, node in enumerate(tree.body) if _is_ending(node)]
    statements = tree.body[: ends[0] + 1] if ends else tree.body
    nodes = [node for statement in statements for node in ast.walk(statement)]
    plain = [*_endings(statements)] if returns else [*filter(_is_ending, statements)]
    calls = [n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") in ENDINGS]
    edits: list[tuple[ast.stmt, str]] = [
        (node, f"nonlocal {', '.join(node.names)}")  # The cell's globals are now the function's.
        for node in nodes
        if isinstance(node, ast.Global)
    ]
    if len(calls) > len(plain):
        then = " as end:\n    return end.args[0]" if returns else ":\n    pass"
        return f"try:\n{indented(_edited(lines, edits))}\nexcept Answered{then}"
    if returns:
        edits += [(node, f"return {_value_of(node, code)}") for node in plain]
    elif plain:
        # A call in the answer still runs, since it may change something, as a random draw does.
        value = _value_of(plain[0], code)
        edits.append((plain[0], value if "(" in value else ""))
        lines = lines[: plain[0].end_lineno]
    return _edited(lines, edits).rstrip()


def without_writes(code: str) -> str:
    """The code without the calls that write to out/, where the user may have edited the files."""
    calls = (node for node in ast.walk(tree_of(code)) if isinstance(node, ast.Expr))
    writes = [
        node
        for node in calls
        if re.search(r"""\.(to_\w+|save\w*)\(f?'(\./)?out/""", ast.unparse(node))
    ]
    return _edited(code.split("\n"), [(node, "pass") for node in writes])


def indented(code: str) -> str:
    """The code one level deeper. Lines inside a string stay, since they are part of its value."""
    texts = (n for n in ast.walk(tree_of(code)) if isinstance(n, ast.Constant | ast.JoinedStr))
    inside = {at for node in texts for at in range(node.lineno, node.end_lineno or 0)}
    lines = enumerate(code.split("\n"))
    return "\n".join(line if at in inside or not line else f"    {line}" for at, line in lines)


def tree_of(code: str) -> ast.Module:
    return parse_cell(code) or ast.Module([], [])


def names_read(tree: ast.AST) -> set[str]:
    """The names that code reads, also inside a string: `query("x > @least")`, or SQL on a frame."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Load() | ast.Del()) | ast.AugAssign(ast.Name(name)):
                names.add(name)
            case ast.Constant(str(text)):
                names.update(re.findall(r"""(?i)(?:@|\b(?:from|join)\s+"?)(\w+)""", text))
                if re.search(r"(?i)\bselect\b", text):
                    names.update(re.findall(r"\w+", text))
    return names


def builds_on(code: str, earlier: str) -> bool:
    """Whether the code may read a variable that the earlier code made, or draw from its seed."""
    wanted: set[str] = set()
    for statement in reversed(tree_of(code).body):
        if isinstance(statement, ast.Assign | ast.Import | ast.ImportFrom):
            wanted -= _names_bound(statement)
        wanted |= names_read(statement)
    made = _names_bound(tree_of(earlier)) - {"df", "pd", "np"}
    return bool(made & {*wanted, "*"}) or "seed(" in earlier


def _names_bound(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.ClassDef(name):
                names.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                names.add(name)
            case ast.alias(name, asname):
                names.add(asname or name.partition(".")[0])
    return names


def _is_ending(node: ast.AST) -> bool:
    """Whether the node is a statement that calls `final_answer` or `cannot_answer` plainly."""
    match node:
        case ast.Expr(ast.Call(ast.Name(name), arguments, keywords)) if name in ENDINGS:
            is_spread = any(isinstance(one, ast.Starred) for one in arguments)
            return not is_spread and all(one.arg for one in keywords)
    return False


def _endings(nodes: Sequence[ast.AST]) -> Iterator[ast.stmt]:
    """The endings outside any function, for which `return` can stand in."""
    for node in nodes:
        if isinstance(node, ast.Expr) and _is_ending(node):
            yield node
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _endings([*ast.iter_child_nodes(node)])


def _value_of(ending: ast.stmt, code: str) -> str:
    """The source of the value that an ending is given."""
    assert isinstance(ending, ast.Expr) and isinstance(ending.value, ast.Call)
    call = ending.value
    values = [*call.args, *(one.value for one in call.keywords if one.arg != "note")]
    text = ast.get_source_segment(code, values[0]) or "" if values else "None"
    return text if parse_cell(f"_ = {text}") else f"({text})"


def _edited(lines: Sequence[str], edits: Sequence[tuple[ast.stmt, str]]) -> str:
    """The code with each statement replaced by its text. No text removes the rest of the line."""
    made = [line.encode() for line in lines]  # A node's column counts bytes.
    for node, text in sorted(edits, key=lambda e: (e[0].lineno, e[0].col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or 0) - 1
        after = made[last][node.end_col_offset :] if text else b""
        made[first : last + 1] = [made[first][: node.col_offset] + text.encode() + after]
    return b"\n".join(made).decode()
