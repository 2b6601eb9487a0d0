"""`make` finds or installs a sandbox. The system's programs are stand-ins that log their calls."""

import os
import pty
import shutil
import subprocess

import pytest


@pytest.mark.parametrize(
    ("user", "typed", "installs"),
    [(0, None, True), (1000, "y", True), (1000, "n", False), (1000, None, False)],
)
def test_bubblewrap_is_installed_only_as_root_or_with_consent(
    root, tmp_path, user, typed, installs
):
    for name, body in {"id": f"echo {user}", "apt-get": 'echo "$@" >>log', "sudo": '"$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "sh").symlink_to(shutil.which("sh"))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    done = subprocess.run(
        ["sh", root / "scripts/ensure-sandbox.sh"],
        env={"PATH": str(tmp_path)},
        stdin=terminal if typed else subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    os.close(keyboard), os.close(terminal)
    assert (done.returncode == 0, (tmp_path / "log").exists()) == (installs, installs)
    assert "bubblewrap" in ((tmp_path / "log").read_text() if installs else done.stderr)
