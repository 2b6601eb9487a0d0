"""The child process that holds the model. It opens no port, and ends when its stdin closes.

Each line in is a request, a `system` message to read ahead, or null to cut the current reply short.
Each line out has the counts of a reply's tokens so far, and `text` with its `rival`, until one with
`finish`. Tokens are written one by one: at four bits, checking guessed ones in a batch is slower.
"""

import codecs
import json
import os
import platform
import queue
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
import psutil
from llama_cpp.llama_chat_format import Jinja2ChatFormatter
from llama_cpp.llama_grammar import LlamaGrammar, SchemaConverter

from codeact.models.embedded.prompt_cache import PromptCache

NICENESS = 10
ALL_LAYERS = -1
CONTEXT_TOKENS = 8192
REPLY_TOKENS = 512
MAX_STRING_CHARS = 500
"""A small model may loop inside a JSON string until the reply is cut, so strings are bounded."""
# The likeliest reply is taken, unless a variant is wanted or the model starts to repeat itself.
TEMPERATURE = 0.8
SWITCHES = ("/no_think", "/system_override")
"""Where a template knows these, they turn off its reasoning, and its line with today's date."""


def thread_count() -> int:
    """Return the number of threads: one for each real core, as hyperthreads slow llama.cpp."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    cores = min(allowed, max(2, psutil.cpu_count(logical=False) or allowed), 16)
    chosen = os.environ.get("CODEACT_THREADS", "")
    return int(chosen) if chosen.isdecimal() and int(chosen) else cores


def has_apple_gpu() -> bool:
    """Whether Metal can hold the model. On Apple's own chips, it shares the machine's memory."""
    return (sys.platform, platform.machine()) == ("darwin", "arm64")


class _Converter(SchemaConverter):
    def _format_literal(self, literal: str) -> str:
        """Escape backslashes, which the binding leaves as they are and llama.cpp crashes on."""
        return json.dumps(literal, ensure_ascii=False)

    def _generate_constant_rule(self, value: object) -> str:
        return self._format_literal(json.dumps(value, ensure_ascii=False))


def _grammar(schema: dict[str, Any]) -> LlamaGrammar | None:
    """Return a schema's grammar, or None if llama.cpp cannot follow it."""
    try:
        converter: Any = _Converter(  # type: ignore[no-untyped-call]
            prop_order={}, allow_fetch=False, dotall=False, raw_pattern=False
        )
        converter.visit(converter.resolve_refs(schema, "stdin"), "")
        rules = converter.format_grammar()
    except (AssertionError, KeyError, TypeError, ValueError):
        return None
    return LlamaGrammar.from_string(rules.replace("char*", f"char{{0,{MAX_STRING_CHARS}}}"))


class Engine:
    def __init__(self, path: str) -> None:
        self._model = model = llama_cpp.Llama(
            path,
            n_ctx=CONTEXT_TOKENS,
            n_threads=thread_count(),
            n_threads_batch=thread_count(),
            n_gpu_layers=ALL_LAYERS if has_apple_gpu() else 0,
            seed=0,
            verbose=False,
        )
        if "tokenizer.chat_template" not in model.metadata:
            raise ValueError("it has no chat template, so it is no instruction model")
        self._cache = PromptCache(model)
        self._vocabulary = llama_cpp.llama_model_get_vocab(model.model)
        self._context = min(CONTEXT_TOKENS, llama_cpp.llama_model_n_ctx_train(model.model))
        template = model.metadata["tokenizer.chat_template"]
        self._switches = "".join(switch for switch in SWITCHES if switch in template)
        self._template = Jinja2ChatFormatter(
            template,
            eos_token=self._spelling(model.token_eos()),
            bos_token=self._spelling(model.token_bos()),
        )

    def _spelling(self, token: int) -> str:
        return self._model.detokenize([token], special=True).decode() if token >= 0 else ""

    def _prompt(self, messages: list[Any]) -> str:
        # Text from a table must not pass for the template's own marks.
        safe: list[Any] = [{**m, "content": m["content"].replace("<|", "< |")} for m in messages]
        if self._switches:
            if safe[0]["role"] != "system":
                safe.insert(0, {"role": "system", "content": ""})
            safe[0]["content"] += self._switches
        return self._template(messages=safe, enable_thinking=False).prompt

    def _tokens(self, prompt: str) -> list[int]:
        return self._model.tokenize(prompt.encode(), add_bos=False, special=True)

    def read_ahead(self, system: str, folder: str | None) -> None:
        """Read a prompt up to its first question, which the mark stands in for."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": "\0"}]
        tokens = self._tokens(self._prompt(messages).rpartition("\0")[0])[:-1]
        if 0 < len(tokens) < self._context - REPLY_TOKENS:
            self._cache.switch_to(system)
            self._cache.read(tokens, Path(folder) if folder else None)

    def reply(self, request: dict[str, Any], cut: threading.Event) -> Iterator[dict[str, object]]:
        messages, schema, variant = request["messages"], request["schema"], request["variant"]
        prompt = self._prompt(messages)
        is_thinking = prompt.rstrip().endswith("<think>")  # The reply begins in reasoning.
        opening = "" if is_thinking else request["opening"]
        tokens = self._tokens(prompt + opening)
        if len(tokens) + REPLY_TOKENS > self._context:
            yield {"finish": "context"}
            return
        counts = {"prompt_tokens": len(tokens), "completion_tokens": 0}
        schema = None if is_thinking else schema
        if is_thinking or opening:
            yield {"text": opening or "<think>", **counts}
        self._cache.switch_to(messages[0]["content"])
        self._model.set_seed(len(tokens) + variant * CONTEXT_TOKENS)
        earlier = [message["content"] for message in messages if message["role"] == "assistant"]
        is_varied = variant or (earlier and earlier[-1] in earlier[:-1])
        grammar = _grammar(schema) if schema else None
        temperature = TEMPERATURE if is_varied and not grammar else 0
        # The last logits may be those of another reply to the same prompt.
        self._model.n_tokens = min(self._model.n_tokens, max(0, len(tokens) - 2))
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        finish = "length"
        for token in self._model.generate(tokens, temp=temperature, grammar=grammar):
            if cut.is_set() or llama_cpp.llama_vocab_is_eog(self._vocabulary, token):
                finish = "stop"
                break
            counts["completion_tokens"] += 1
            text = decoder.decode(self._model.detokenize([token]))
            yield {"text": text, **self._rival_of(token), **counts}
            if counts["completion_tokens"] == REPLY_TOKENS:
                break
        yield {"finish": finish, **counts}

    def _rival_of(self, token: int) -> dict[str, object]:
        """Return the likeliest other text in the place of the last token, and its probability."""
        pointer = llama_cpp.llama_get_logits_ith(self._model.ctx, -1)
        logits = np.ctypeslib.as_array(pointer, (self._model.n_vocab(),))
        odds = np.exp(logits - logits.max())
        total = odds.sum()
        odds[token] = 0
        rival = int(odds.argmax())
        text = self._model.detokenize([rival]).decode(errors="ignore")
        return {"rival": text, "chance": float(odds[rival] / total)}


def main() -> None:
    os.nice(NICENESS)
    link = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What llama.cpp prints must not go into the link.
    requests: queue.Queue[tuple[dict[str, Any], threading.Event]] = queue.Queue()

    def listen() -> None:
        cut = threading.Event()
        for line in sys.stdin:
            request = json.loads(line)
            if request is None:
                cut.set()
                continue
            if "messages" in request:
                cut = threading.Event()
            requests.put((request, cut))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        engine = Engine(sys.argv[1])
        while True:
            request, cut = requests.get()
            if "system" in request:
                engine.read_ahead(**request)
                continue
            for part in engine.reply(request, cut):
                print(json.dumps(part), file=link, flush=True)
    except Exception as error:
        print(json.dumps({"error": str(error)}), file=link, flush=True)
        os._exit(1)


if __name__ == "__main__":
    main()
