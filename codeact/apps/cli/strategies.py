from codeact.agent.strategies import NAMES, Strategy
from codeact.apps.cli.output import ANSWERED, stdout_kept_clear, to_stdout
from codeact.core.text import printable


def show_strategies(name: str | None) -> int:
    with stdout_kept_clear():
        text = (
            Strategy(name).mermaid()
            if name
            else "\n".join(["strategy      roles", *map(_line, NAMES)])
        )
    with to_stdout():
        print(printable(text.rstrip()))
    return ANSWERED


def _line(name: str) -> str:
    return f"{name:<14}{', '.join(sorted(Strategy(name).roles or ()))}".rstrip()
