"""Puts a question with choices to the person at the terminal or the notebook."""

from collections.abc import Callable, Sequence

from codeact.agent.run import Clarify
from codeact.core.text import printable
from codeact.core.threads import in_thread

BlockingClarify = Callable[[str, Sequence[str]], str | None]


def awaitable(clarify: BlockingClarify) -> Clarify:
    return lambda question, choices: in_thread(lambda: clarify(question, choices))


def ask_to_choose(question: str, choices: Sequence[str], read: Callable[[str], str]) -> str | None:
    """Return the choice whose number was typed, or the words that were, or None for no reply."""
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    lines = [question, *(f"  {number}. {choice}" for number, choice in numbered.items())]
    lines.append(f"{f'Choose 1–{len(choices)}' if choices else 'Reply'}, or press Enter to skip: ")
    typed = read(printable("\n".join(lines))).strip()
    return numbered.get(typed.rstrip("."), typed) or None
