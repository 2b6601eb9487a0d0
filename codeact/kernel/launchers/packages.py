"""The sandbox's libraries, and the user's packages, which are installed before it starts."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from codeact.core import paths
from codeact.core.errors import InputError, SandboxError, one_line
from codeact.core.progress import Notice, Tell

LIBRARIES = {
    **{name: name for name in ("chardet", "duckdb", "ipykernel", "jinja2", "lxml", "matplotlib")},
    **{name: name for name in ("numpy", "openpyxl", "pandas", "pyarrow", "scipy", "seaborn")},
    **{name: name for name in ("sqlglot", "statsmodels", "tabulate", "xlrd", "xlsxwriter")},
    "ipython": "IPython",
    "jupyter-client": "jupyter_client",
    "pillow": "PIL",
    "python-calamine": "python_calamine",
    "python-docx": "docx",
    "scikit-learn": "sklearn",
}
"""What cells can import in every sandbox, as each package's module. scikit-learn is an extra."""
_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
_VERSION = r" *(?:[=!~<>]=|[<>]) *\d[A-Za-z0-9.*+!]*"
_PACKAGE = re.compile(rf"{_NAME}(\[{_NAME}(, *{_NAME})*\])?({_VERSION}(,{_VERSION})*)?")
_ARCHIVE = re.compile(r"(?i)\.(whl|zip|tar|t?gz|t?bz2?|t?xz|t?lz|lzma)(\[|$)")


def requirements() -> str:
    """Return pins of the host's own versions, so that every launcher gives the same results."""
    from importlib.metadata import version

    names = sorted(name for name, module in LIBRARIES.items() if find_spec(module))
    return "".join(f"{name}=={version(name).partition('+')[0]}\n" for name in names)


def checked(packages: Sequence[str]) -> tuple[str, ...]:
    """Return the package names, and refuse options, paths and addresses, which pip would obey."""
    for package in packages:
        if not _PACKAGE.fullmatch(package) or _ARCHIVE.search(package):
            raise InputError(
                f"--package takes a name, such as xgboost or 'polars>=1.30', not {package!r}."
            )
    return tuple(sorted(set(packages)))


def not_installed(packages: Sequence[str], said: str) -> SandboxError:
    errors = re.findall(r"ERROR: (.*)", said)
    cause = next((error for error in errors if "Cannot install" in error), [said, *errors][-1])
    return SandboxError(
        f"{', '.join(packages)} could not be installed ({one_line(cause)}). Check the name and "
        "the network. A package needs a wheel, and must fit the sandbox's own libraries."
    )


class Packages:
    """The user's packages in a folder of the cache, for launchers on the host's interpreter."""

    def __init__(self, packages: Sequence[str]) -> None:
        self._packages = packages
        self.folder: Path | None = None
        """The folder, once the packages are installed in it."""

    def find(self) -> bool:
        """Look for the packages in the cache, and return whether nothing is left to install."""
        if self._packages and (place := self._place()).is_dir():
            self.folder = place
        return bool(self.folder or not self._packages)

    def install(self, tell: Tell) -> None:
        if self.find():
            return
        tell(Notice(f"Installing {', '.join(self._packages)}. This happens once."))
        folder = self._place()
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            target = self._fetch(Path(work))
            try:
                target.rename(folder)
            except OSError:
                if not folder.is_dir():  # Otherwise another codeact was first.
                    raise
        self.folder = folder

    def _place(self) -> Path:
        wanted = repr((sys.prefix, sys.version, requirements(), self._packages))
        return paths.cache("packages") / hashlib.sha256(wanted.encode()).hexdigest()[:16]

    def _fetch(self, work: Path) -> Path:
        """Install only what the host lacks: `--target` alone would fetch every dependency again."""
        (work / "kept.txt").write_text(requirements())
        plan = ("--dry-run", "--constraint", "kept.txt", "--report", "plan.json")
        self._pip(work, *plan, "--break-system-packages", "--", *self._packages)
        report = json.loads((work / "plan.json").read_text(encoding="utf-8"))
        lacking = ["{name}=={version}".format(**one["metadata"]) for one in report["install"]]
        (work / "site").mkdir()
        if lacking:
            self._pip(work, "--no-deps", "--no-user", "--target", "site", "--", *lacking)
        return work / "site"

    def _pip(self, work: Path, *arguments: str) -> None:
        wheels = os.environ.get("CODEACT_WHEELS")
        # Only wheels are taken, so that no package's code runs on the host while installing.
        command = [
            *(sys.executable, "-Pm", "pip", "install", "--quiet", "--no-input"),
            *("--disable-pip-version-check", "--only-binary", ":all:"),
            *(("--no-index", "--find-links", str(Path(wheels).absolute())) if wheels else ()),
            *arguments,
        ]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise not_installed(self._packages, done.stderr)
