"""Keeps what the model has read, so that it reads no long prompt twice."""

import contextlib
import ctypes
import hashlib
import os
from pathlib import Path

import llama_cpp

from codeact.core import paths

MAX_BYTES = 2**29
"""The room in memory for the states under other system messages."""


class PromptCache:
    """The model's states by system message, so that tables and roles can take turns."""

    def __init__(self, model: llama_cpp.Llama) -> None:
        self._model = model
        self._system: str | None = None
        self._saved: dict[str, tuple[list[int], ctypes.Array[ctypes.c_uint8]]] = {}

    def switch_to(self, system: str) -> None:
        """Go back to what was last read under this system message, if that was kept."""
        if system == self._system:
            return
        wanted = self._saved.pop(system, None)
        if self._system is not None:
            self._save(self._system)
        self._system, model = system, self._model
        if wanted:
            tokens, state = wanted
            is_restored = llama_cpp.llama_state_seq_set_data(model.ctx, state, len(state), 0)
            model.n_tokens = len(tokens) if is_restored else 0
            model.input_ids[: len(tokens)] = tokens

    def read(self, tokens: list[int], folder: Path | None) -> None:
        """Have the model read these tokens. With a folder, a later process need not read them."""
        model = self._model
        if model.n_tokens >= len(tokens) and model.input_ids[: len(tokens)].tolist() == tokens:
            return
        identity = llama_cpp.__version__, paths.stamp(Path(model.model_path)), tokens
        file = folder and folder / f"{hashlib.sha256(repr(identity).encode()).hexdigest()}.prompt"
        with contextlib.suppress(OSError):
            if file and self._load(file, tokens):
                file.touch()  # The cache removes what has been unused for longest.
                return
        next(model.generate(tokens, temp=0))
        if file:
            with contextlib.suppress(OSError):
                self._write(file, tokens)

    def _load(self, file: Path, tokens: list[int]) -> bool:
        if not file.exists():
            return False
        model, stored = self._model, (llama_cpp.llama_token * len(tokens))()
        count = ctypes.pointer(ctypes.c_size_t())
        size = llama_cpp.llama_state_seq_load_file(
            model.ctx, os.fsencode(file), 0, stored, len(stored), count
        )
        model.n_tokens = len(tokens) if size else 0
        model.input_ids[: len(tokens)] = tokens
        return bool(size)

    def _write(self, file: Path, tokens: list[int]) -> None:
        partial = file.with_suffix(f".{os.getpid()}.partial")
        stored = (llama_cpp.llama_token * len(tokens))(*tokens)
        name = os.fsencode(partial)
        if llama_cpp.llama_state_seq_save_file(self._model.ctx, name, 0, stored, len(stored)):
            partial.replace(file)
        partial.unlink(missing_ok=True)

    def _save(self, system: str) -> None:
        model = self._model
        if (size := llama_cpp.llama_state_seq_get_size(model.ctx, 0)) > MAX_BYTES:
            return
        while size + sum(len(state) for _, state in self._saved.values()) > MAX_BYTES:
            del self._saved[next(iter(self._saved))]
        state = (ctypes.c_uint8 * size)()
        if llama_cpp.llama_state_seq_get_data(model.ctx, state, size, 0):
            self._saved[system] = model.input_ids[: model.n_tokens].tolist(), state
