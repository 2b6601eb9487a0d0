"""The messages that the model is sent, and how they are trimmed when they grow too long."""

import copy
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from codeact.agent import prompts
from codeact.core.events import Message
from codeact.models.reply import CHARS_PER_TOKEN, estimate_tokens

T = TypeVar("T")

EARLIER_SHARE = 0.1
"""The share of a question's tokens that earlier questions may take up in each of its calls."""
MIN_OUTPUT_CHARS = 200
MAX_FORGOTTEN_CHARS = 8000
"""The room for the user's words in questions that are left out: "from now on ..." still holds."""
MAX_QUESTIONS = 16
"""Beyond this, the older half is dropped at once, so that a cached prompt mostly stays valid."""
MAX_VARIABLE_CHARS = 2000
DESCRIBED_VARIABLES = 12
LAST_QUESTION_SHARES = 3
"""A follow-up needs the question before it, which may so take this many times the room."""
MIN_CONTEXT_TOKENS = 1000
"""No server's context is smaller, so a count or a shortfall below this shows nothing."""
SMALL_CONTEXT_TOKENS = 2048
"""The smallest context that a local server has by default."""
MAX_REPEATED_CHARS = 1000

_LEFT_OUT = "[left out to save room]"
_FORGOTTEN = "(Earlier questions are left out. Their variables remain.{})"
_REPEATED = "(You are working on this: {})\n\n{}"
_SKIPPED = "(Your first steps are left out. Their variables, and any changes to df, remain.)"


@dataclass(frozen=True)
class _Turn:
    role: Literal["user", "assistant"]
    text: str
    output: str = ""
    """The part of the text that may be trimmed: what a cell printed, or the words before a plan."""
    words: str = ""
    """For a question, the user's own words on one line."""
    stays: bool = False
    """Whether the turn is kept even if no reply follows."""
    task: str = ""
    """What a role is to do about the question."""

    def showing(self, output: str) -> "_Turn":
        return replace(self, text=self.text.replace(self.output, output, 1), output=output)


class History:
    """A conversation's messages: the system message, earlier questions, and the open question.

    The system message, which holds the profile, and the open question's words are never trimmed.
    """

    def __init__(self, system: str) -> None:
        self.system = system
        self._earlier: list[list[_Turn]] = []
        self._turns: list[_Turn] = []
        self._forgotten: str | None = None
        self._words_room = MAX_FORGOTTEN_CHARS
        self.lapsed: list[str] = []
        """The user's questions of which nothing is left. Whoever tells the user clears this."""
        self.variables: Mapping[str, str] = {}
        """A description of each variable as the question began, with the newest last."""
        self._untrimmed: tuple[list[list[_Turn]], str | None] = [], None
        self._limit: int | None = None
        """The most characters that may fit the model's context, once a prompt has not."""
        self._counted: tuple[int, int, int] | None = None
        """The size, the estimate and the count of the last prompt, if all was read and is kept."""

    def begin(
        self, prompt: str, words: str, room: int, output: str = "", stays: bool = False
    ) -> str | None:
        """Open a question, trim earlier ones to about `room` tokens, and name what was left out."""
        if any(turn.role == "assistant" or turn.stays for turn in self._turns):
            self._earlier.append(self._turns)
        self._turns = [_Turn("user", prompt, output, " ".join(words.split()), stays)]
        self._words_room = min(MAX_FORGOTTEN_CHARS, room * CHARS_PER_TOKEN)
        if len(self._earlier) > MAX_QUESTIONS:
            self._drop_questions()
            self._counted = None
        room, left_out = room * CHARS_PER_TOKEN, None
        while (size := sum(len(turn.text) for turns in self._earlier for turn in turns)) > room:
            may_go = len(self._earlier) > 1 or size > LAST_QUESTION_SHARES * room
            if not (more := self._drop_outputs() or (may_go and self._drop_questions())):
                break
            left_out, self._counted = more, None
        self._untrimmed = [list(turns) for turns in self._earlier], self._forgotten
        return left_out

    def rebrief(self, system: str) -> None:
        self.system, self._counted = system, None

    def copy(self) -> "History":
        other = copy.copy(self)
        other._earlier, other._turns = [list(turns) for turns in self._earlier], [*self._turns]
        return other

    def restart(self, task: str = "") -> None:
        """Drop the open question's steps. A `task` joins the question, and so is never trimmed."""
        first = self._turns[0]
        self._turns = [
            replace(first, text=f"{first.text}\n\n{task}".strip(), task=task or first.task)
        ]
        self._counted = None

    def add(self, role: Literal["user", "assistant"], text: str, output: str = "") -> None:
        self._turns.append(_Turn(role, text, output))

    def messages(self) -> tuple[Message, ...]:
        """One system message, then strictly alternating roles, as some chat templates demand."""
        messages = [Message("system", self.system)]
        asked = f" The user had asked:{self._forgotten}" if self._forgotten else ""
        note = [] if self._forgotten is None else [_Turn("user", _FORGOTTEN.format(asked))]
        if self._forgotten is not None and (variables := self._unseen_variables()):
            note.append(_Turn("user", variables))
        for turn in (turn for turns in (note, *self._earlier, self._turns) for turn in turns):
            before = f"{messages.pop().content}\n\n" if turn.role == messages[-1].role else ""
            messages.append(Message(turn.role, before + turn.text))
        return tuple(messages)

    def with_question_last(self, messages: tuple[Message, ...]) -> tuple[Message, ...]:
        """The messages with the words of the open question also in the last one.

        Ollama drops the oldest messages that do not fit, but never the system's or the last.
        """
        *before, last = messages
        first = self._turns[0] if self._turns else None
        if not (first and first.words) or first.text in last.content:
            return messages
        asked = "\n".join(_beginning(part) for part in (first.words, first.task) if part)
        return (*before, Message(last.role, _REPEATED.format(asked, last.content)))

    def fit(self) -> str | None:
        """Stay below a size that has proved too large. Returns what was left out."""
        left_out = None
        while self._limit and self._size() > self._limit and (more := self.drop_old()):
            left_out = more
        return left_out

    def make_room(self) -> str | None:
        """Trim after the model has refused a prompt as too long, and name what was left out.

        Returns None if nothing more can go. The earlier questions then come back.
        """
        self._limit = self._size() - 1
        left_out = self.drop_old() or self._cut_newest() or self._drop_words()
        if left_out is None:
            self._limit = None
            self._earlier, self._forgotten = self._untrimmed
        return left_out

    def expected_tokens(self, counted: int | None) -> int | None:
        """The prompt's likely count, if the server's is far short of it: Ollama drops what does
        not fit, and says nothing."""
        if not counted:
            return None
        expected = _fewest_tokens(self.messages())
        is_short = counted < 0.6 * expected and expected - counted >= MIN_CONTEXT_TOKENS
        if self._counted and counted >= MIN_CONTEXT_TOKENS:
            # Numbers take more tokens than the estimate allows for, so what was added tells more.
            last_size, last_expected, last_count = self._counted
            added = expected - last_expected
            if added > 100 and counted != last_count and counted - last_count < added / 2:
                is_short, expected = True, max(expected, last_count + added)
            if is_short:
                self._limit = last_size
        if not is_short:
            self._counted = self._size(), expected, counted
        return expected if is_short else None

    def drop_old(self) -> str | None:
        """Leave out the next thing that can go, but never the last step, and name it."""
        self._counted = None
        return self._drop_outputs() or self._drop_questions() or self._drop_steps()

    def _unseen_variables(self) -> str:
        """A note on the variables that no question in view assigns. It describes the newest."""
        kept = "\n".join(turn.text for turns in self._earlier for turn in turns)
        seen = set(re.findall(r"(?m)^(\w+) = ", kept))
        names = [name for name in self.variables if name not in seen]
        parts, room = [], MAX_VARIABLE_CHARS
        for at, name in enumerate(reversed(names)):
            is_described = at < DESCRIBED_VARIABLES and room > MAX_VARIABLE_CHARS / 2
            part = f"{name} ({self.variables[name]})" if is_described else name
            if (room := room - len(part) - 2) < 0:
                parts.append(f"and {len(names) - at} more, which dir() lists")
                break
            parts.append(part)
        return f"(Variables that exist, the newest first: {', '.join(parts)}.)" if parts else ""

    def _size(self) -> int:
        return sum(len(message.content) for message in self.messages())

    def _newest_step(self) -> int:
        replies = (at for at, turn in enumerate(self._turns) if turn.role == "assistant")
        return max(replies, default=1)

    def _drop_outputs(self) -> str | None:
        places = [(turns, at) for turns in self._earlier for at in range(len(turns))]
        places += [(self._turns, at) for at in range(self._newest_step())]
        long = [(turns, at) for turns, at in places if len(turns[at].output) > MIN_OUTPUT_CHARS]
        for turns, at in _older_half(long):
            turns[at] = turns[at].showing(_LEFT_OUT)
        return "old outputs" if long else None

    def _drop_questions(self) -> str | None:
        if not self._earlier:
            return None
        gone = _older_half(self._earlier)
        del self._earlier[: len(gone)]
        asked = "".join([self._forgotten or "", *(f"\n{t[0].words}" for t in gone if t[0].words)])
        self._forgotten = re.sub(r"\A[^\n]*", "", asked[max(0, len(asked) - self._words_room) :])
        self.lapsed += asked.removesuffix(self._forgotten).split("\n")[1:]
        return "earlier questions"

    def _drop_steps(self) -> str | None:
        _, *later = [at for at, t in enumerate(self._turns) if t.role == "assistant"] or [0]
        if not later:
            return None
        self._turns[1 : _older_half(later)[-1]] = [_Turn("user", _SKIPPED)]
        return "this question's first steps"

    def _cut_newest(self) -> str | None:
        at, turn = max(enumerate(self._turns), key=lambda pair: len(pair[1].output))
        if len(turn.output) <= MIN_OUTPUT_CHARS:
            return None
        mark = prompts.CUT if turn.role == "user" else "[…]"
        self._turns[at] = turn.showing(prompts.cut(turn.output, len(turn.output) // 2, mark))
        return "part of the last step"

    def _drop_words(self) -> str | None:
        if not (self._forgotten or (self._forgotten is not None and self.variables)):
            return None
        self.lapsed += (self._forgotten or "").split("\n")[1:]
        self._forgotten, self.variables = "", {}
        return "the words of earlier questions"


def _beginning(text: str) -> str:
    if len(text) <= MAX_REPEATED_CHARS:
        return text
    return text[:MAX_REPEATED_CHARS].rsplit(" ", 1)[0] + " …"


def may_exceed_small_context(messages: Sequence[Message]) -> bool:
    """Whether a prompt may be too long for a local server. Many models read digit by digit."""
    digits = sum(len(re.findall(r"\d", message.content)) for message in messages)
    return estimate_tokens(messages) + digits > SMALL_CONTEXT_TOKENS


def was_cut_to_fit(messages: Sequence[Message], counted: int) -> bool:
    """Whether a server's count shows that it cut into the profile or the last message.

    It then counts just its context, which is a power of two, and less than those two hold.
    """
    context: int = 2 ** round(math.log2(max(counted, SMALL_CONTEXT_TOKENS)))
    is_full = abs(counted - context) <= context // 200
    return is_full and _fewest_tokens([messages[0], messages[-1]]) > context


def _fewest_tokens(messages: Sequence[Message]) -> int:
    """A low estimate of a prompt's tokens. Padding and rules take few."""
    return sum(len(re.sub(r"(.)\1\1+", "  ", m.content)) for m in messages) // CHARS_PER_TOKEN


def room_for_earlier(max_tokens: int) -> int:
    return int(max_tokens * EARLIER_SHARE)


def _older_half(items: list[T]) -> list[T]:
    return items[: (len(items) + 1) // 2]
