"""Keeps what the model has read under one system message, while it works under another."""

import ctypes

import llama_cpp

KEPT = 2
MAX_BYTES = 2**29


class Shelf:
    def __init__(self, model: llama_cpp.Llama) -> None:
        self._model = model
        self._system: str | None = None
        self._kept: dict[str, tuple[list[int], ctypes.Array[ctypes.c_uint8]]] = {}

    def turn_to(self, system: str) -> None:
        if system == self._system:
            return
        wanted = self._kept.pop(system, None)
        if self._system is not None:
            self._keep(self._system)
        self._system, model = system, self._model
        if wanted:
            tokens, state = wanted
            is_restored = llama_cpp.llama_state_seq_set_data(model.ctx, state, len(state), 0)
            model.n_tokens = len(tokens) if is_restored else 0
            model.input_ids[: len(tokens)] = tokens

    def _keep(self, system: str) -> None:
        model = self._model
        if (size := llama_cpp.llama_state_seq_get_size(model.ctx, 0)) > MAX_BYTES:
            return
        while len(self._kept) >= KEPT:
            del self._kept[next(iter(self._kept))]
        state = (ctypes.c_uint8 * size)()
        if llama_cpp.llama_state_seq_get_data(model.ctx, state, size, 0):
            self._kept[system] = model.input_ids[: model.n_tokens].tolist(), state
