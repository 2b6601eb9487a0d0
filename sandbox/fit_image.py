"""Runs once, in the build of `Dockerfile.layer`: checks the image, and notes what it has."""

import compileall
import shlex
import sys
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).parent
NEEDED = {"ipykernel": (6, 29), "pandas": (2, 2), "pyarrow": (21, 0)}


def main() -> None:
    if sys.hexversion < 0x030B0000:
        sys.exit("ERROR: its Python is " + sys.version.split()[0])
    found = {one.metadata["Name"].lower(): one.version for one in metadata.distributions()}
    for name, oldest in NEEDED.items():
        if name not in found:
            sys.exit(f"ERROR: it has no {name}")
        if tuple(map(int, found[name].split(".")[:2])) < oldest:
            sys.exit(f"ERROR: its {name} is {found[name]}")
    kept = (
        f"{name}=={metadata.version(name)}\n" for name in found if name not in ("pip", "setuptools")
    )
    (HERE / "kept.txt").write_text("".join(kept))
    # A cell's PATH is not the image's, so python3 is looked up now.
    (HERE / "start.sh").write_text(f'exec {shlex.quote(sys.executable)} -I {HERE}/bridge.py "$@"\n')
    compileall.compile_dir(HERE, quiet=2)


if __name__ == "__main__":
    main()
