"""A plan in any format as tasks: a statement each, with the names that it reads and makes."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from codeact.agent.formats.actions import Plan, Step, Steps
from codeact.agent.formats.binding import MAX_STEPS, BadStep, cells_for, step_of
from codeact.agent.formats.toolbox import Toolbox
from codeact.core.syntax import parse_python

_RESULT = re.compile(r"E\d+")
_STRING = r"""(?P<prefix>[fF]?)(?P<mark>"{3}|'{3}|"|')(?:\\.|(?!(?P=mark))[^\\])*+(?P=mark)"""
_TOKEN = re.compile(rf"{_STRING}|#(?P<name>E\d+)\b|#[^\n]*", re.DOTALL)
_OPENING = re.compile(r"""([-=(\[{,+*/<>&|%@~]|["']:|\b(in|and|or|not|if|else|is))$""")
_MENTIONS = {"E": re.compile(r"#E(\d+)\b"), "step_": re.compile(r"(?<!\$)\$(\d+)\b")}
# To learn a tool's arguments they are worked out once more, so they must change nothing.
_PURE = {
    *("str", "int", "float", "list", "len", "round", "sorted", "abs", "join", "tolist", "to_dict"),
    *("item", "sum", "mean", "median", "min", "max", "idxmin", "idxmax", "unique", "head", "tail"),
}


def llm(question: str, inputs: Any = None) -> Any:
    """Asks a language model, about earlier results if you pass them."""


@dataclass(frozen=True)
class Task:
    name: str
    code: str
    shown: str
    """The task as a model should read it."""
    reads: frozenset[str] = frozenset()
    makes: str | None = None
    is_barrier: bool = True
    """Whether the task may change anything, and so keeps its place among all the others."""
    tool: str | None = None
    """The name of the host's tool, or `llm`, if the task is one call of it."""
    call: str = ""
    inputs: tuple[str, ...] = ()
    """The expressions whose values `llm` must see."""
    problem: str = ""
    """Why the task cannot run."""

    def needs(self, earlier: "Task") -> bool:
        if self.is_barrier or earlier.is_barrier:
            return True
        return earlier.makes in {*self.reads, self.makes} - {None} or self.makes in earlier.reads

    @property
    def cell(self) -> str:
        return f"{self.code}\nprint(preview({self.makes}))" if self.makes else self.code


def with_results_named(code: str) -> str:
    """`#E1` becomes the variable `E1`, unless it is in a text or begins a comment."""
    position, parts = 0, []
    while token := _TOKEN.search(code, position):
        parts.append(code[position : token.start()])
        text, position = token[0], token.end()
        if token["name"]:
            before = code[: token.start()].rpartition("\n")[2].strip()
            follows = _OPENING.search(before)
            if follows or (not before and re.match(r" *[=,]|[.\[]\S|\s*[])]", code[position:])):
                text = token["name"]
            else:
                position += len(rest := code[position:].partition("\n")[0])
                text += rest
        elif token["prefix"]:
            text = re.sub(r"\{#(E\d+)\b", r"{\1", text)
        parts.append(text)
    return "".join(parts) + code[position:]


def with_steps_named(reply: str, known: str) -> str:
    """`#E1` becomes `$1`, unless it is a value that the model has seen, as a colour may be."""

    def named(found: re.Match[str]) -> str:
        return found[0] if re.search(rf"{found[0]}\b", known) else f"${found[1]}"

    return re.sub(r"#E(\d{1,3})\b", named, reply)


def tasks_in(plan: Plan, toolbox: Toolbox, made: Collection[str], is_whole: bool) -> list[Task]:
    """A plan's tasks; or, while it is still being written, those that are sure to be complete.

    `made` names the results of earlier plans.
    """
    known, tasks = {*made}, list[Task]()
    if isinstance(plan, Steps):
        parts = _steps(plan.steps if is_whole else plan.steps[:-1], toolbox, known)
    else:
        parts = _statements(with_results_named(plan.code), toolbox, is_whole)
    for task in parts:
        # Only earlier results can be named, so no plan has a cycle.
        if absent := sorted(name for name in task.reads - known if _RESULT.fullmatch(name)):
            task = replace(task, problem=f"{absent[0]} is the result of no earlier task.")
        if task.makes in ("print", "preview"):
            task = replace(task, problem=f"Cells use the name {task.makes}. Choose another.")
        if len(tasks) == MAX_STEPS:
            return [*tasks, replace(task, problem=f"A plan may have {MAX_STEPS} tasks.")]
        known.update(re.findall(r"\bE\d+\b", task.code) if task.is_barrier else [task.makes or ""])
        tasks.append(task)
    return tasks


def _statements(code: str, toolbox: Toolbox, is_whole: bool) -> Iterator[Task]:
    if (tree := parse_python(code)) is None:
        if is_whole:  # The kernel will say what is wrong with the code.
            yield Task("plan", code, code)
        return
    nodes, lines, end = tree.body, code.split("\n"), 0
    if nodes and not is_whole and (hasattr(nodes[-1], "body") or isinstance(nodes[-1], ast.Match)):
        nodes.pop()
    for node in nodes:
        above = lines[end : node.lineno - 1]  # These are its comments and decorators.
        source = "\n".join([*above, ast.get_source_segment(code, node) or ""]).strip()
        end = node.end_lineno or end
        yield _task(node, source, toolbox, "E")


def _steps(steps: Sequence[Step], toolbox: Toolbox, known: set[str]) -> Iterator[Task]:
    for step in steps:
        name = f"${step.number}"
        try:
            earlier = [(f"{result} = ", False, True) for result in known]
            (cell,) = cells_for([step], toolbox, earlier)
        except BadStep as error:
            result, shown = f"step_{step.number}", f"{name} = {step.tool}(…)"
            yield Task(name, "", shown, makes=result, is_barrier=False, problem=str(error))
            continue
        source = cell if step_of(cell) is None else cell.rpartition("\n")[0]
        task = _task(ast.parse(source).body[0], source, toolbox, "step_")
        shown = re.sub(r"\bstep_(\d+)", r"$\1", source)
        yield replace(task, name=name if task.makes else task.name, shown=shown)


def _task(node: ast.stmt, source: str, toolbox: Toolbox, prefix: str) -> Task:
    names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
    reads = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    asks = "llm" in toolbox.by_name and toolbox.by_name["llm"].function is llm
    match node:
        case ast.Assign([ast.Name(made)], value):
            task = Task(made, source, source, frozenset(reads), made, is_barrier=False)
        case ast.Expr(ast.Call(ast.Name("print")) as value):
            task = Task("print", source, source, frozenset(reads), is_barrier=False)
        case _:
            name = "answer" if reads & {"final_answer", "cannot_answer"} else "statement"
            reads -= {name.id for name in names if not isinstance(name.ctx, ast.Load)}
            task, value = Task(name, source, source, frozenset(reads)), ast.Constant(None)
    called = getattr(value.func, "id", None) if task.makes and isinstance(value, ast.Call) else None
    call = ast.unparse(value)
    if asks and called == "llm":
        mentioned = {prefix + number for number in _MENTIONS[prefix].findall(call)}
        inputs = tuple(dict.fromkeys([*sorted(mentioned), *_inputs(value)]))
        return replace(task, reads=task.reads | mentioned, tool="llm", call=call, inputs=inputs)
    if asks and "llm" in reads:
        return replace(task, problem="A call of llm must be a task of its own: NAME = llm(...).")
    inner = [part for part in ast.walk(value) if isinstance(part, ast.Call) and part is not value]
    is_pure = all(ast.unparse(one.func).rpartition(".")[2] in _PURE for one in inner)
    if is_pure and any(tool.name == called for tool in toolbox.own):
        return replace(task, tool=called, call=call)
    return task


def _inputs(call: ast.AST) -> Iterator[str]:
    """The source of each argument that is more than a constant."""
    parts = (
        [*call.args, *call.keywords] if isinstance(call, ast.Call) else ast.iter_child_nodes(call)
    )
    for part in parts:
        if isinstance(part, ast.keyword | ast.List | ast.Tuple):
            yield from _inputs(part)
        elif any(isinstance(inner, ast.Name) for inner in ast.walk(part)):
            yield ast.unparse(part)
