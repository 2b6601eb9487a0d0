"""Shows a replay's answers, each with what has changed since the saved run."""

from collections.abc import Callable

from codeact.apps.api.replay_result import NewAnswer, Replay
from codeact.apps.api.terminal import Terminal
from codeact.core.text import counted
from codeact.render import captions

MAX_CHANGES = 20


def show_replay(terminal: Terminal, done: Replay, say: Callable[[str], None] | None = None) -> None:
    """Print the remarks on each answer. `say` shows the answers themselves, before them."""
    is_several = len(done.answers) > 1
    for answer in done.answers:
        if say and is_several:
            gap = "" if answer is done.answers[0] else "\n"
            verdict = captions.VERDICTS.get(answer.status)
            say("\n".join(filter(None, (gap + answer.question, verdict, answer.formatted))))
        elif say:
            say(answer.formatted)
        elif is_several:
            terminal.line(answer.question, "bold")
        _show_changes(terminal, answer)
        terminal.remarks(answer, answer._transcript.number)
    terminal.handed_over(done.exports, [])
    if is_several and not done.is_whole:
        terminal.line("Not every answer can be trusted on this data.", "yellow")
    terminal.line(f"{sum(answer.seconds for answer in done.answers):.1f} s · no model", "dim")


def _show_changes(terminal: Terminal, answer: NewAnswer) -> None:
    if answer.changes:
        terminal.line("Since the saved run:", "cyan")
    for change in answer.changes[:MAX_CHANGES]:
        terminal.line(f"  {change}", "cyan")
    if rest := answer.changes[MAX_CHANGES:]:
        terminal.line(f"  And {counted(len(rest), 'more figure')}, which --json lists.", "cyan")
