"""Arrow imports pandas to ask whether a list is a Series. That is a seventh of a question's time,
and most questions have no other need of pandas on the host."""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from typing import Any

import pyarrow as pa


def defer() -> None:
    """Arrow does without pandas until something else has imported it. Even then it no longer knows
    pandas' own scalars in a column of objects, so this is not for a process with others' code."""
    if "pandas" not in sys.modules:
        sys.meta_path.insert(0, watch := _Watch())
        pa.array([0])
        watch.is_hiding = False


class _Watch:
    is_hiding, _is_finding = True, False

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name != "pandas" or self._is_finding:
            return None
        if self.is_hiding:
            raise ImportError(name)
        self._is_finding = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        run = spec.loader.exec_module

        def run_and_tell_arrow(module: Any) -> None:
            run(module)
            pa.array([0]).to_pandas()

        spec.loader.exec_module = run_and_tell_arrow
        return spec  # type: ignore[no-any-return]
