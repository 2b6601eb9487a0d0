"""Runs statements as Python would. One of a kind that is not known here runs unfollowed."""

import ast
import inspect
import operator
from collections.abc import Sequence

from trails.expressions import OPERATIONS, Expressions
from trails.nodes import LOST
from trails.purity import bound_names, changed_names, reaches_out
from trails.rules.changing import store_attribute, store_item
from trails.rules.plain import items_of
from trails.traced import FRAMES, TYPED, Function, Traced, frames

_JUMPS = (ast.Return, ast.Break, ast.Continue)


class _Jump(BaseException):
    """A `return`, `break` or `continue` on its way to the statement that it ends."""

    def __init__(self, kind: type, value: Traced | None = None) -> None:
        self.kind, self.value = kind, value


class Interpreter(Expressions):
    def execute(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._execute(statement)

    def _execute(self, tree: ast.stmt) -> None:
        match tree:
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assign(targets, value):
                given = self.evaluate(value)
                for target in targets:
                    self.assign(target, given)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.evaluate(value))
            case ast.AugAssign(target, sign, value) if type(sign) in OPERATIONS:
                self._update(target, OPERATIONS[type(sign)], value)
            case ast.If() | ast.For() | ast.Try(finalbody=[]):
                self._steer(tree)
            case ast.Return(value):
                raise _Jump(ast.Return, self.evaluate(value or ast.Constant(None)))
            case ast.Break() | ast.Continue():
                raise _Jump(type(tree))
            case ast.FunctionDef(name, decorator_list=[]):
                self.run(tree)
                self.bind(name, Traced(self.values[name], Function(tree, self)))
            case ast.Import(names) | ast.ImportFrom(names=names):
                self.run(tree)
                for name in {alias.asname or alias.name for alias in names} & self.values.keys():
                    self.bind(name, Traced(self.values[name], TYPED))
            case _:
                self.unfollowed(tree)

    def assign(self, target: ast.expr, given: Traced) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, given)
            case ast.Subscript(owner, key):
                store_item(self.evaluate(owner), self.evaluate(key), given)
            case ast.Attribute(owner, name):
                store_attribute(self.evaluate(owner), name, given)
            case ast.Tuple(targets) | ast.List(targets):
                try:
                    items = items_of(given)
                except Exception:
                    given.lose()
                    items = [*map(Traced, given.value)]
                self._unpack(targets, items)

    def _unpack(self, targets: list[ast.expr], items: list[Traced]) -> None:
        for at, target in enumerate(targets):
            if isinstance(target, ast.Starred):
                end = len(items) - (len(targets) - at - 1)
                items[at:end] = [Traced([item.value for item in items[at:end]])]
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def _update(self, target: ast.expr, name: str, value: ast.expr) -> None:
        """Do `target += value` or its like, which changes a frame, list or array in place."""
        old, given = (
            self.evaluate(ast.parse(ast.unparse(target), mode="eval").body),
            self.evaluate(value),
        )
        new = self.operate(name, old, given)
        if getattr(operator, f"i{name.rstrip('_')}")(old.value, given.value) is old.value and (
            hasattr(old.value, "__setitem__") or isinstance(old.value, set)
        ):
            self.expose([old])
            is_kept = (
                isinstance(old.value, FRAMES) and new.has_shadow and new.value.equals(old.value)
            )
            if is_kept:
                frames.keep(old.value, new.shadow)
            new = old
        self.assign(target, new)

    def _steer(self, tree: ast.If | ast.For | ast.Try) -> None:
        """Run a branch or a loop. If the data steers it, what it types is no constant."""
        since = len(self.progress.decisions)
        try:
            if isinstance(tree, ast.If):
                self.execute(tree.body if self.decide(self.evaluate(tree.test)) else tree.orelse)
            elif isinstance(tree, ast.For):
                self._loop(tree)
            else:
                self._attempt(tree)
        finally:
            if len(self.progress.decisions) > since:
                touched = bound_names(tree) | changed_names(tree)
                counter = bound_names(tree.target) if isinstance(tree, ast.For) else set()
                for name in (touched - counter) & self.values.keys():
                    self.bind(name, self.steered(self.lookup(name), since))

    def _attempt(self, tree: ast.Try) -> None:
        try:
            self.execute(tree.body)
        except Exception as error:
            self.progress.decisions.append(LOST)
            for handler in tree.handlers:
                if not handler.type or isinstance(error, self.run(handler.type)):
                    self.bind(handler.name or "_error", Traced(error))
                    self.execute(handler.body)
                    return
            raise
        self.execute(tree.orelse)

    def _loop(self, tree: ast.For) -> None:
        if (items := self.loop_items(self.evaluate(tree.iter))) is None:
            self.unfollowed(tree)
            return
        for item in items:
            self.assign(tree.target, item)
            try:
                self.execute(tree.body)
            except _Jump as jump:
                if jump.kind is ast.Break:
                    return
                if jump.kind is ast.Return:
                    raise
        self.execute(tree.orelse)

    def enter(
        self, function: Function, given: list[Traced], named: dict[str, Traced]
    ) -> Traced | None:
        tree = function.tree
        if reaches_out(tree) or tree.args.vararg or tree.args.kwarg or _hides_a_jump(tree):
            return None
        scope, since = function.scope.inner(), len(self.progress.decisions)
        empty = ast.copy_location(ast.Lambda(tree.args, ast.Constant(None)), tree)
        signature = inspect.signature(function.scope.run(ast.fix_missing_locations(empty)))
        bound = signature.bind(*given, **named).arguments
        for name, parameter in signature.parameters.items():
            default = parameter.default
            is_literal = all(isinstance(one, ast.Constant) for one in tree.args.defaults)
            scope.bind(
                name, bound.get(name) or (Traced(default, TYPED) if is_literal else Traced(default))
            )
        try:
            scope.execute(
                tree.body if isinstance(tree, ast.FunctionDef) else [ast.Return(tree.body)]
            )
            result = Traced(None, TYPED)
        except _Jump as jump:
            result = jump.value or Traced(None)
        if len(self.progress.decisions) > since:  # The function may have skipped a change.
            for name in changed_names(tree) & scope.values.keys():
                self.steered(scope.lookup(name), since)
        return self.steered(result, since)


def _hides_a_jump(tree: ast.AST) -> bool:
    """Whether a `return` may lie in a statement that runs unfollowed, and so could not get out."""
    holders = (node for node in ast.walk(tree) if isinstance(node, ast.stmt) and node is not tree)
    return any(
        isinstance(inner, _JUMPS)
        for holder in holders
        if not isinstance(holder, (ast.If, *_JUMPS))
        for inner in ast.walk(holder)
    )
