"""What codeact can do on each operating system."""

import sys

from codeact.core.errors import SandboxError


def require_unix() -> None:
    """Refuse on Windows, where files can be read but no sandbox can be driven."""
    if sys.platform == "win32":
        raise SandboxError(
            "On Windows, codeact can only inspect and load files. For the rest, run "
            "`wsl --install`, and install codeact in WSL."
        )
