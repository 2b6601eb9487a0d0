import os
from pathlib import Path


def write_config(text):
    """The settings file of this test's own user."""
    path = Path(os.environ["XDG_CONFIG_HOME"], "codeact", "config.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
