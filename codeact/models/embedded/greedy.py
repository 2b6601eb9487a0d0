"""Greedy decoding that checks a draft of several tokens in one pass over the weights."""

from collections import deque
from collections.abc import Iterator

import llama_cpp
import numpy as np

from codeact.models.embedded.drafts import LENGTHS, draft

REMEMBERED_TOKENS = 8192


class GreedyDecoder:
    def __init__(self, model: llama_cpp.Llama) -> None:
        self._model = model
        self._batch = llama_cpp.llama_batch_init(1 + max(LENGTHS), 0, 1)
        self._earlier: deque[int] = deque(maxlen=REMEMBERED_TOKENS)
        """The tokens of past replies, which feed the drafts and which the model never sees."""

    def generate(self, prompt: list[int]) -> Iterator[int]:
        """Yield the likeliest tokens, until the caller stops or the context is full."""
        model = self._model
        is_recurrent = llama_cpp.llama_model_is_recurrent(model.model)
        # The state of these models cannot be rolled back past a wrong guess.
        if is_recurrent or llama_cpp.llama_model_is_hybrid(model.model):
            yield from model.generate(prompt, temp=0)
            return
        known = [*self._earlier, *prompt]
        self._earlier.extend(prompt[-len(LENGTHS) :])  # This is what a reply's opening follows.
        # The last logits may be a draft's. Two tokens renew them, rounded as in any other batch.
        model.n_tokens = min(model.n_tokens, max(0, len(prompt) - 2))
        verified = [next(model.generate(prompt, temp=0))]  # This call reuses a shared prefix.
        while True:
            for token in verified:
                known.append(token)
                self._earlier.append(token)
                yield token
            if not (room := model.n_ctx() - model.n_tokens):
                return
            verified = self._verify([verified[-1], *draft(known)][:room])

    def _verify(self, tokens: list[int]) -> list[int]:
        """Return the model's choice after the first token, and after each guess that is right."""
        model, batch, start = self._model, self._batch, self._model.n_tokens
        batch.n_tokens = len(tokens)
        for i, token in enumerate(tokens):
            batch.token[i], batch.pos[i], batch.logits[i] = token, start + i, True
            batch.n_seq_id[i], batch.seq_id[i][0] = 1, 0
        if status := llama_cpp.llama_decode(model.ctx, batch):
            raise RuntimeError(f"llama_decode returned {status}")
        chosen: list[int] = []
        for i, token in enumerate(tokens):
            if chosen and chosen[-1] != token:
                break
            logits = llama_cpp.llama_get_logits_ith(model.ctx, i)
            chosen.append(int(np.ctypeslib.as_array(logits, (model.n_vocab(),)).argmax()))
        model.n_tokens = end = start + len(chosen)
        model.input_ids[start:end] = tokens[: len(chosen)]
        memory = llama_cpp.llama_get_memory(model.ctx)
        if not memory or not llama_cpp.llama_memory_seq_rm(memory, 0, end, -1):
            raise RuntimeError("its cache could not be rolled back")
        return chosen
