import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["sales.csv", "--csv"], "Cannot write the output (No space left on device)."),
        (["sales.csv", "--json"], "Cannot write the output (No space left on device)."),
        (["gone.csv", "--json"], "gone.csv does not exist."),
    ],
)
def test_a_full_disk_under_stdout_is_one_line(sales, arguments, error):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "codeact", "inspect", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode in (1, 2)
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"Error: {error}")
