"""Works out an expression as Python would, and its trail with it."""

import ast
import contextlib
import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import LOST, Combined, Lost
from trails.rules import checked, follow
from trails.rules.call import Call, require
from trails.rules.computing import elementwise
from trails.rules.marks import is_drawing, marks_of
from trails.rules.plain import attribute, item, items_of, listing, mapping, written
from trails.scope import MAX_EXPRESSIONS, Variables
from trails.traced import FRAMES, TYPED, Function, Items, Traced, frames, together
from trails.words import OPERATORS

OPERATIONS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.Invert: "invert",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Not: "not_",
}


class Helper:
    """A function that the tracer puts in a cell's namespace. It takes and gives traced values."""

    def __init__(self, function: Callable[..., Traced | None]) -> None:
        self.function = function

    def __call__(self, *given: Any, **named: Any) -> Any:
        """Serve a call from code that is not followed."""
        result = self.function(*map(Traced, given), **{n: Traced(v) for n, v in named.items()})
        return result.value if result else None


class Expressions(Variables):
    def evaluate(self, tree: ast.expr) -> Traced:
        self.progress.shown.expressions += 1
        match tree:
            case ast.Constant(value):
                return Traced(value, TYPED)
            case ast.Name(name):
                return self.lookup(name)
            case ast.Attribute(value, name):
                return self._attribute(self.evaluate(value), name)
            case ast.Subscript(value, key):
                return self.item(self.evaluate(value), self.evaluate(key))
            case ast.Slice():
                ends = [
                    self.evaluate(end or ast.Constant(None))
                    for end in (tree.lower, tree.upper, tree.step)
                ]
                return self._worked_out(slice(*(end.value for end in ends)), ends)
            case ast.Call():
                return self._call(tree)
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in OPERATIONS
            ):
                return self.operate(
                    OPERATIONS[type(sign)], self.evaluate(left), self.evaluate(right)
                )
            case ast.UnaryOp(sign, operand):
                return self.operate(OPERATIONS[type(sign)], self.evaluate(operand))
            case ast.Compare(
                left, [ast.In() | ast.NotIn() | ast.Is() | ast.IsNot() as sign], [right]
            ):
                return self._membership(sign, self.evaluate(left), self.evaluate(right))
            case ast.BoolOp(sign, operands):
                return self._either(isinstance(sign, ast.Or), operands)
            case ast.IfExp(condition, first, second):
                since = len(self.progress.decisions)
                chosen = first if self.decide(self.evaluate(condition)) else second
                return self.steered(self.evaluate(chosen), since)
            case ast.List(items) | ast.Tuple(items):
                return listing(self._each(items), list if isinstance(tree, ast.List) else tuple)
            case ast.Dict(keys, values) if all(keys):
                return mapping(
                    [
                        (self.evaluate(k), self.evaluate(v))
                        for k, v in zip(keys, values, strict=True)
                        if k
                    ]
                )
            case ast.JoinedStr(values):
                parts = [self.evaluate(value) for value in values]
                return written("".join(part.value for part in parts), parts)
            case ast.FormattedValue(value, conversion, layout):
                shown, how = self.evaluate(value), self.evaluate(layout).value if layout else ""
                convert = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(conversion)
                return written(
                    format(convert(shown.value) if convert else shown.value, how), [shown]
                )
            case ast.Lambda():
                return Traced(self.run(tree), Function(tree, self))
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                with contextlib.suppress(Lost):
                    return self._comprehension(tree)
        return self.unfollowed(tree)

    def like(self, expression: str, **names: Any) -> Traced:
        scope = self.inner()
        scope.values.update(pd=pd, np=np, len=len, list=list)
        for name, value in {"len": len, "list": list, **names}.items():
            is_traced = isinstance(value, Traced)
            scope.bind(name, value if is_traced else Traced(value, TYPED))
        return scope.evaluate(_parsed(expression))  # type: ignore[no-any-return]

    def assign(self, target: ast.expr, given: Traced) -> None:
        raise NotImplementedError

    def enter(
        self, function: Function, given: list[Traced], named: dict[str, Traced]
    ) -> Traced | None:
        """Follow a call of one of the code's own functions, or return None if it cannot be."""
        raise NotImplementedError

    def loop_items(self, given: Traced) -> list[Traced] | None:
        """Return the items of a loop that can be followed. How many there are is a decision."""
        if self.progress.shown.expressions > MAX_EXPRESSIONS:
            return None
        try:
            items = items_of(given)
        except Exception:
            return None
        if not given.is_typed and (given.has_shadow or not isinstance(given.value, pd.DataFrame)):
            self.progress.decisions.append(LOST)
        return items

    def _each(self, trees: list[ast.expr]) -> list[Traced]:
        found: list[Traced] = []
        for tree in trees:
            if not isinstance(tree, ast.Starred):
                found.append(self.evaluate(tree))
            elif (items := self.loop_items(given := self.evaluate(tree.value))) is None:
                given.lose()
                found += map(Traced, given.value)
            else:
                found += items
        return found

    def _attribute(self, owner: Traced, name: str) -> Traced:
        result = getattr(owner.value, name)
        if callable(result) and getattr(result, "__self__", None) is owner.value:
            if isinstance(owner.value, str) and owner.is_typed:
                return Traced(result, TYPED)
            if isinstance(owner.value, dict) and name == "get":
                twin = self.like("lambda key: owner.get(key)", owner=owner)
                return Traced(result, twin.trail)
            owner.lose()  # Whoever gets this method can change its owner.
            return Traced(result)
        return _attempt(result, lambda: attribute(owner, name, result))

    def item(self, owner: Traced, key: Traced) -> Traced:
        if isinstance(key.trail, Function) and hasattr(owner.trail, "owner"):
            key = self.like("function(rows)", function=key, rows=owner.trail.owner)
        result = owner.value[key.value]
        found = _attempt(result, lambda: item(owner, key, result))
        if found.is_lost and found not in owner.held:
            self.expose([owner, key])
        return found

    def operate(self, name: str, *operands: Traced) -> Traced:
        values = [operand.value for operand in operands]
        result = getattr(operator, name)(*values)
        if isinstance(result, str) and isinstance(values[0], str):
            return written(result, [*operands])
        if isinstance(result, list | tuple | set) and not all(one.is_typed for one in operands):
            return _attempt(result, lambda: _joined(name, result, operands))
        return _attempt(result, lambda: elementwise(result, operands, OPERATORS[name], name))

    def _worked_out(self, result: Any, operands: list[Traced], template: str = "") -> Traced:
        if all(operand.is_typed for operand in operands):
            return Traced(result, TYPED)
        nodes = [operand.node for operand in operands]
        return Traced(result, Combined(template, nodes) if template else together(nodes))

    def _membership(self, sign: ast.cmpop, left: Traced, right: Traced) -> Traced:
        if isinstance(sign, ast.Is | ast.IsNot):
            result, words = left.value is right.value, "is"
        else:
            result, words = left.value in right.value, "is among"
            if isinstance(right.value, FRAMES):  # It looks among the labels.
                right = self._attribute(right, "index" if right.value.ndim == 1 else "columns")
        if isinstance(sign, ast.NotIn | ast.IsNot):
            result, words = not result, words.replace("is", "is not")
        return self._worked_out(result, [left, right], f"{{0}} {words} {{1}}")

    def _either(self, is_or: bool, trees: list[ast.expr]) -> Traced:
        seen = []
        for tree in trees:
            seen.append(last := self.evaluate(tree))
            if tree is not trees[-1] and bool(last.value) == is_or:
                break
        if len(seen) == 1 or not (last.is_typed or isinstance(last.value, bool | np.bool_)):
            return last
        template = (" or " if is_or else " and ").join(f"{{{at}}}" for at in range(len(seen)))
        return self._worked_out(last.value, seen, template)

    def _comprehension(self, tree: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Traced:
        since, scope = len(self.progress.decisions), self.inner()
        if isinstance(tree, ast.DictComp):
            rounds = scope._rounds(tree.generators)
            result = mapping(
                [(scope.evaluate(tree.key), scope.evaluate(tree.value)) for _ in rounds]
            )
        else:
            result = listing([scope.evaluate(tree.elt) for _ in scope._rounds(tree.generators)])
        return self.steered(result, since)

    def _rounds(self, loops: list[ast.comprehension]) -> Iterator[None]:
        if not loops:
            yield
            return
        if (items := self.loop_items(self.evaluate(loops[0].iter))) is None:
            raise Lost
        for one in items:
            self.assign(loops[0].target, one)
            if all(self.decide(self.evaluate(condition)) for condition in loops[0].ifs):
                yield from self._rounds(loops[1:])

    def _call(self, tree: ast.Call) -> Traced:
        if isinstance(tree.func, ast.Name) and tree.func.id in ("next", "eval", "exec", "locals"):
            return self.unfollowed(tree)  # A generator here is a list, which has no next item.
        if isinstance(tree.func, ast.Attribute):
            owner, name = self.evaluate(tree.func.value), tree.func.attr
            function = getattr(owner.value, name)
        else:
            owner, name = self.evaluate(tree.func), ""
            function = owner.value
        given, named = self._each(tree.args), dict[str, Traced]()
        for keyword in tree.keywords:
            one = self.evaluate(keyword.value)
            named |= {keyword.arg: one} if keyword.arg else _keywords(one)
        if isinstance(function, Helper):
            self.progress.caller = self.values
            return function.function(*given, **named) or Traced(None, TYPED)
        is_own = not name and isinstance(owner.trail, Function)
        if is_own and (entered := self.enter(owner.trail, given, named)):
            return entered
        if isinstance(owner.value, FRAMES) and "inplace" in named and named["inplace"].value:
            return self._in_place(owner, name, given, named)
        return self._follow(name, function, owner, given, named)

    def _follow(
        self, name: str, function: Any, owner: Traced, given: list[Traced], named: dict[str, Traced]
    ) -> Traced:
        values = {keyword: one.value for keyword, one in named.items()}
        try:
            result = self.invoke(function, [one.value for one in given], values)
        except BaseException:
            self.expose([owner, *given, *named.values()])
            raise
        call = Call(name, function, owner, given, named, result, self)
        if is_drawing(call):
            with contextlib.suppress(Exception):
                self.progress.shown.marks += marks_of(call)
            return Traced(result)
        try:
            return follow(call)
        except Exception:
            self.expose([owner, *call.arguments])
            return Traced(result)

    def _in_place(
        self, owner: Traced, name: str, given: list[Traced], named: dict[str, Traced]
    ) -> Traced:
        """Follow a method's twin that makes a copy, and give the frame the copy's trail."""
        method = getattr(owner.value, name)
        others = {keyword: one for keyword, one in named.items() if keyword != "inplace"}
        twin = self._follow(name, method, owner, given, others)
        self.invoke(method, [one.value for one in given], {n: v.value for n, v in named.items()})
        frames.doubt()
        if twin.has_shadow and twin.value.equals(owner.value):
            frames.keep(owner.value, twin.shadow)
        return Traced(None, TYPED)


def _attempt(result: Any, trail: Callable[[], Any]) -> Traced:
    try:
        return checked(result, trail())
    except Exception:
        return Traced(result)


def _keywords(given: Traced) -> dict[str, Traced]:
    if isinstance(given.trail, Items):
        return dict(zip(given.value, given.trail.values, strict=True))
    return {name: Traced(value) for name, value in given.value.items()}


def _joined(name: str, result: Any, operands: tuple[Traced, ...]) -> Items:
    require(name == "add")
    return Items([one for operand in operands for one in items_of(operand)])


@functools.cache
def _parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body
