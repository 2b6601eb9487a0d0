"""The verbs with which a strategy drives the loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeVar, overload

from codeact.agent import prompts
from codeact.agent.guidance import Guide
from codeact.agent.prompting.history import History
from codeact.agent.run import loop
from codeact.agent.run.attempt import Attempt
from codeact.agent.run.branch import Branch
from codeact.agent.run.context import QuestionContext
from codeact.agent.run.decisions import decide
from codeact.agent.run.scope import Span
from codeact.agent.run.state import RunState, SharedBranch
from codeact.core.events import Opened

T = TypeVar("T")


@dataclass(frozen=True)
class Label:
    """How the trace shows a child or a fork."""

    name: str
    kind: Literal["role", "node", "task"] = "role"
    after: Sequence[int] = ()
    """The spans whose work it builds on."""
    under: "Run | None" = None
    """The run that it belongs to, if that is not the one from which it was made."""


class Run:
    """What a strategy is given. `async with` a child or a fork makes one span of its calls.

    `state` and `context` are for the built-in strategies, and are not public.
    """

    def __init__(self, state: RunState, owns_kernel: bool = False) -> None:
        self.question: str = state.question
        self.state, self.context = state, state.context
        self._owns_kernel = owns_kernel

    @classmethod
    def first(cls, context: QuestionContext, history: History, branch: Branch) -> Self:
        """The run with which a question begins."""
        context.scope.branches.append(branch)
        place = history, SharedBranch(branch), Span(context.scope)
        return cls(
            RunState(context, context.question, "analyst", context.model, *place, context.guide)
        )

    def say(self, text: str) -> None:
        """Tell the model something, with its next call."""
        self.state.history.add("user", str(text))

    async def step(self) -> Attempt | None:
        """Call the model once, and run its plan. Returns None while the question is still open."""
        return await loop.step(self.state)

    @overload
    async def ask(self, prompt: str) -> str: ...
    @overload
    async def ask(self, prompt: str, kind: type[T], *, history: History | None = None) -> T: ...
    async def ask(self, prompt: str, kind: Any = str, *, history: History | None = None) -> Any:
        """Ask for words, or a valid value of a type. Nothing runs, and no message is kept."""
        state = self.state
        history = (history or state.history).copy()
        # The role is named last, so that all roles' prompts start alike, for the model's cache.
        history.add("user", prompts.render("adviser", role=state.role))
        with state.span:
            return await decide(
                replace(state.caller, history=history), str(prompt), kind, state.role
            )

    def child(
        self, role: str, task: str = "", *, answers: bool | None = None, label: Label | None = None
    ) -> "Run":
        """A run on the same kernel, whose messages are the question and `task`.

        Its answers count as answers to the question if it has no task, unless `answers` is given.
        """
        history = self.state.history.copy()
        history.restart(str(task))
        state = self._below(role, history, label, not task if answers is None else answers)
        return Run(replace(state, is_newcomer=True))

    def fork(self, role: str, *, label: Label | None = None) -> "Run":
        """A run with a copy of the messages and of the kernel. `async with` frees its sandbox."""
        state, shared = self._below(role, self.state.history.copy(), label, True), self._forked()
        state = replace(
            state,
            shared=shared,
            variant=next(self.context.scope.variants),
            is_newcomer=self.state.is_newcomer,
            last_reviewer=self.state.reviewer.fork(shared.branch.ledger),
        )
        return Run(state, owns_kernel=True)

    def subquestion(self, question: str, history: History, label: Label) -> "Run":
        """A run on a copy of the kernel with a question of its own, which `history` asks."""
        state, shared = self._below(self.state.role, history, label, False), self._forked()
        # A model wrote this question, so its figures do not become evidence as the user's do.
        shared.branch.ledger.questions[-1] = question
        return Run(replace(state, question=question, shared=shared, variant=0), owns_kernel=True)

    async def __aenter__(self) -> Self:
        self.state.span.__enter__()
        if self._owns_kernel:
            self.state.branch.kernel.warm_up()
        return self

    async def __aexit__(self, *error: object) -> None:
        self.state.span.__exit__(*error)
        if self._owns_kernel and not self.state.span.depth:
            await self.state.branch.kernel.stop_sandbox()

    def _forked(self) -> SharedBranch:
        branch = self.state.branch.fork()
        self.context.scope.branches.append(branch)
        return SharedBranch(branch)

    def _below(self, role: str, history: History, label: Label | None, answers: bool) -> RunState:
        """The state of a new run on this one's kernel."""
        context, role = self.context, str(role)
        label = label or Label(role)
        parent, model = (label.under or self).state, context.role_models.get(role, self.state.model)
        is_main_model = model is context.model
        name = None if is_main_model else model.name
        opening = Opened(0, 0, label.name, kind=label.kind, after=tuple(label.after), model=name)
        context.scope.roles.add(role)
        return RunState(
            context,
            self.question,
            role,
            model,
            history,
            self.state.shared,
            Span(context.scope, parent.span, opening),
            # Guidance is about the whole question, and is meant for the main model.
            guide=parent.guide if answers and is_main_model else Guide(),
            answers_for=parent if answers else None,
            variant=self.state.variant,
        )
