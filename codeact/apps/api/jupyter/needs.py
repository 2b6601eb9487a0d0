"""Which statements of earlier questions an answer's code builds on. In doubt, one is kept."""

import ast
import re
from collections.abc import Iterator, Sequence

_MUTATORS = {
    *("add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"),
    *("reverse", "setdefault", "sort", "update", "fill", "shuffle"),
    *("fit", "fit_predict", "fit_transform", "partial_fit", "set_params"),
    *("execute", "register", "sql"),
}
_GENERATORS = {"default_rng", "RandomState", "Random", "iter"}
"""Each use of what these return changes it."""
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef


def needed(earlier: Sequence[ast.Module], own: Sequence[ast.Module]) -> list[bool]:
    """For each of the earlier parts, whether it must run before the answer's own."""
    nodes = [node for part in (*earlier, *own) for node in ast.walk(part)]
    functions = [node for node in nodes if isinstance(node, _Function)]
    defined = {node.name for node in functions if not isinstance(node, ast.Lambda)}
    aliases, stateful = _aliases(nodes), _stateful(nodes)
    wanted: set[str] = set()
    # A function reads its names when it is called, whenever that is; `import *` may bind any.
    late = {"*"}
    kept = []
    for part in reversed([*earlier, *own]):
        changed = _changed(part, defined) | (names_read(part) & stateful)
        changed |= {other for name in changed for other in aliases.get(name, ())}
        is_kept = part in own or bool((_bound(part) | changed) & (wanted | late))
        if is_kept:
            wanted = (wanted - _surely_bound(part)) | names_read(part)
            inner = (node for node in ast.walk(part) if isinstance(node, _Function))
            late |= {name for node in inner for name in names_read(node) - _bound(node)}
        kept.append(is_kept)
    return kept[::-1][: len(earlier)]


def names_read(tree: ast.AST) -> set[str]:
    """Also from inside a text: `query("x > @least")`, or SQL on a frame."""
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


def _bound(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                names.add(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.alias(name, asname):
                names.add(asname or name.partition(".")[0])
    return names


def _surely_bound(part: ast.Module) -> set[str]:
    """`import a.b` is left out: it does not replace `import a.c`."""
    match part.body:
        case [ast.Assign(targets)]:
            return {name for target in targets for name in _bound(target)}
        case [ast.Import(names) | ast.ImportFrom(names=names)]:
            return {one.asname or one.name for one in names if one.asname or "." not in one.name}
        case [ast.FunctionDef(name)]:
            return {name}
    return set()


def _changed(part: ast.Module, defined: set[str]) -> set[str]:
    """The names whose objects it may change in place."""
    names = set()
    for node in ast.walk(part):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                names.add(_root(node))
            case ast.AugAssign(target):
                names.add(_root(target))
            case ast.Call(ast.Attribute(owner, method), arguments, keywords):
                if method in _MUTATORS or any(one.arg == "inplace" for one in keywords):
                    names.add(_root(owner))
                names |= {_root(one.value) for one in keywords if one.arg == "out"}
                if method in ("seed", "shuffle") or getattr(owner, "attr", "") == "random":
                    names |= {_root(owner), *map(_root, arguments)}
            case ast.Call(ast.Name(name)) if name in defined:
                names |= {*names_read(node), "df"}
    return names


def _stateful(nodes: Sequence[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        match node:
            case ast.Assign(targets, ast.Call(ast.Name(made) | ast.Attribute(attr=made))):
                names |= {name for one in targets for name in _bound(one) if made in _GENERATORS}
    return names


def _aliases(nodes: Sequence[ast.AST]) -> dict[str, set[str]]:
    """The names that may stand for one object, or for a part of the other."""
    groups: dict[str, set[str]] = {}
    for pair in ({"df", "tables"}, *_pairs(nodes)):
        group = pair.union(*(groups.get(name, ()) for name in pair))
        groups |= dict.fromkeys(group, group)
    return groups


def _pairs(nodes: Sequence[ast.AST]) -> Iterator[set[str]]:
    for node in nodes:
        match node:
            case ast.Assign(targets, value):
                parts = value.elts if isinstance(value, ast.Tuple | ast.List) else [value]
                parts = [*value.values] if isinstance(value, ast.Dict) else parts
                names = {name for target in targets for name in _bound(target)}
                for part in parts:
                    match part:
                        case ast.Name(name) | ast.Subscript(ast.Name(name), ast.Constant()):
                            yield {name, *names}
                if targets[1:]:
                    yield names
            case ast.For(target, over):
                yield _bound(target) | names_read(over)


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
