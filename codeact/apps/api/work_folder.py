"""The folder in which an exported script or notebook runs its cells."""

import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from codeact.core.errors import InputError, one_line
from codeact.core.paths import stamp
from codeact.core.text import counted
from codeact.kernel.output_files import save_new


class WorkFolder:
    """A temporary stand-in for the sandbox's folder, with `data/` and `out/`.

    Files that cells write there reach the real `out/` as a question's do: whole, under a name that
    is free, and with spreadsheet formulas made text. `files` maps names in `data/` to paths.
    """

    def __init__(self, files: Mapping[str, str | os.PathLike[str]]) -> None:
        self._home = Path.cwd()
        self._temporary = tempfile.TemporaryDirectory(prefix="codeact-")
        self._root = Path(self._temporary.name)
        self._seen: dict[Path, str | None] = {}
        (self._root / "out").mkdir()
        for name, path in files.items():
            link = self._root / "data" / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(Path(path).absolute())

    def enter(self) -> None:
        """Work in the temporary folder until `leave`, or in a notebook until the cell ends."""
        os.chdir(self._root)
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if hasattr(shell, "kernel") and shell:

            def after_cell(result: object) -> None:
                shell.events.unregister("post_run_cell", after_cell)
                self.leave(has_failed=not getattr(result, "success", False))

            shell.events.register("post_run_cell", after_cell)

    def leave(self, has_failed: bool = False) -> None:
        """Go back, and hand the new files over. Those of code that failed may be unfinished."""
        os.chdir(self._home)
        for path in sorted(self._root.rglob("*")):
            if path.is_file() and not path.is_symlink() and self._seen.get(path) != stamp(path):
                self._seen[path] = stamp(path)
                if not has_failed:
                    self._hand_over(path)

    def _hand_over(self, path: Path) -> None:
        name = path.relative_to(self._root).as_posix().removeprefix("out/")
        wanted, content = self._home / "out" / name, path.read_bytes()
        try:
            if wanted.is_file() and wanted.read_bytes() == content:
                return
            written, formulas = save_new(wanted, content)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot write {wanted} ({one_line(error)}).") from error
        if written != wanted:
            print(f"out/{name} was taken, so the new file is {written.name}.", file=sys.stderr)
        if formulas:
            print(
                f"In {written.name}, {counted(formulas, 'formula')} became text.", file=sys.stderr
            )
