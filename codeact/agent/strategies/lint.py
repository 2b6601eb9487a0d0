"""Checks cells with ruff, for the critic of `reflect`. Ruff reads the code, and runs none of it."""

import json
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from codeact.core.threads import in_thread
from codeact.review.grounding import Entry

MAX_FINDINGS = 10
SECONDS = 10
# These rules find likely faults, and leave style alone. A cell may use the names of an earlier
# one, and may end in a bare expression.
_SELECTED = "F,B,PLE,E711,E712,E722,PLR0124,PLR0133,PLW0127,PLW0128,S110"
_IGNORED = "F401,F403,F405,F704,F811,F821,PLE1142,B007,B018,B905"


async def findings(cells: Sequence[Entry]) -> list[str] | None:
    """Return what ruff finds, or None without the extra `lint`."""
    if not find_spec("ruff"):
        return None
    ran = [cell for cell in cells if not cell.result.error]
    found = await in_thread(lambda: [f"cell {c.number}, {f}" for c in ran for f in _check(c.code)])
    return found[:MAX_FINDINGS]


def _check(code: str) -> list[str]:
    options = ("--isolated", "--no-cache", "--ignore-noqa", "--output-format", "json")
    rules = ("--select", _SELECTED, "--ignore", _IGNORED)
    command = (sys.executable, "-P", "-m", "ruff", "check", *options, *rules, "-")
    try:
        done = subprocess.run(command, input=code.encode(), capture_output=True, timeout=SECONDS)
        reports = json.loads(done.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ["ruff could not check it"]
    return [
        f"line {report['location']['row']}: {report['code']} {report['message']}"
        for report in reports
        if report["code"] != "invalid-syntax"  # The cell has run, so this is IPython's syntax.
    ]
