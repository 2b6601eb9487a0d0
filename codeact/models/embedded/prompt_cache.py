"""Saves the model's state under one system message while it works under another."""

import ctypes

import llama_cpp

MAX_STATES = 2
MAX_BYTES = 2**29


class PromptCache:
    """The saved states, by system message, so that roles which take turns reread no prompt."""

    def __init__(self, model: llama_cpp.Llama) -> None:
        self._model = model
        self._system: str | None = None
        self._saved: dict[str, tuple[list[int], ctypes.Array[ctypes.c_uint8]]] = {}

    def switch_to(self, system: str) -> None:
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

    def _save(self, system: str) -> None:
        model = self._model
        if (size := llama_cpp.llama_state_seq_get_size(model.ctx, 0)) > MAX_BYTES:
            return
        while len(self._saved) >= MAX_STATES:
            del self._saved[next(iter(self._saved))]
        state = (ctypes.c_uint8 * size)()
        if llama_cpp.llama_state_seq_get_data(model.ctx, state, size, 0):
            self._saved[system] = model.input_ids[: model.n_tokens].tolist(), state
