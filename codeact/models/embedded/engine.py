"""The child process that holds the model. It opens no port, and ends when its stdin closes.

Each line in is a request, or null to cut the current reply short. Each line out has
the counts of tokens so far, and `text`, until one with `finish`.
"""

import codecs
import json
import os
import platform
import queue
import sys
import threading
from collections.abc import Iterator
from typing import Any

import llama_cpp
import psutil
from llama_cpp.llama_chat_format import Jinja2ChatFormatter
from llama_cpp.llama_grammar import LlamaGrammar, SchemaConverter

from codeact.models.embedded.greedy import GreedyDecoder
from codeact.models.embedded.prompt_cache import PromptCache

NICENESS = 10
ALL_LAYERS = -1
CONTEXT_TOKENS = 8192
REPLY_TOKENS = 512
MAX_STRING_CHARS = 500
"""A small model may loop inside a JSON string until the reply is cut, so strings are bounded."""
# The likeliest reply is taken, unless a variant is wanted or the model starts to repeat itself.
TEMPERATURE = 0.8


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
        self._greedy, self._cache = GreedyDecoder(model), PromptCache(model)
        self._vocabulary = llama_cpp.llama_model_get_vocab(model.model)
        self._context = min(CONTEXT_TOKENS, llama_cpp.llama_model_n_ctx_train(model.model))
        self._template = Jinja2ChatFormatter(
            model.metadata["tokenizer.chat_template"],
            eos_token=self._spelling(model.token_eos()),
            bos_token=self._spelling(model.token_bos()),
        )

    def _spelling(self, token: int) -> str:
        return self._model.detokenize([token], special=True).decode() if token >= 0 else ""

    def reply(self, request: dict[str, Any], cut: threading.Event) -> Iterator[dict[str, object]]:
        messages, schema, variant = request["messages"], request["schema"], request["variant"]
        for message in messages:  # Text from a table must not pass for the template's own marks.
            message["content"] = message["content"].replace("<|", "< |")
        prompt = self._template(messages=messages).prompt
        is_thinking = prompt.rstrip().endswith("<think>")  # The reply begins in reasoning.
        opening = "" if is_thinking else request["opening"]
        tokens = self._model.tokenize(f"{prompt}{opening}".encode(), add_bos=False, special=True)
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
        written: Iterator[int]
        if grammar := schema and _grammar(schema):
            written = self._sampled(tokens, temp=0, grammar=grammar)
        elif is_varied:
            written = self._sampled(tokens, temp=TEMPERATURE)
        else:
            written = self._greedy.generate(tokens)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        finish = "length"
        for token in written:
            if cut.is_set() or llama_cpp.llama_vocab_is_eog(self._vocabulary, token):
                finish = "stop"
                break
            counts["completion_tokens"] += 1
            yield {"text": decoder.decode(self._model.detokenize([token])), **counts}
            if counts["completion_tokens"] == REPLY_TOKENS:
                break
        yield {"finish": finish, **counts}

    def _sampled(self, tokens: list[int], **options: Any) -> Iterator[int]:
        # The last logits may be those of another reply to the same prompt.
        self._model.n_tokens = min(self._model.n_tokens, max(0, len(tokens) - 2))
        return self._model.generate(tokens, **options)


def main() -> None:
    os.nice(NICENESS)
    link = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What llama.cpp prints must not go into the link.
    requests: queue.Queue[tuple[dict[str, Any], threading.Event]] = queue.Queue()

    def listen() -> None:
        cut = threading.Event()
        for line in sys.stdin:
            cut.set()
            if request := json.loads(line):
                cut = threading.Event()
                requests.put((request, cut))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        engine = Engine(sys.argv[1])
        while True:
            for part in engine.reply(*requests.get()):
                print(json.dumps(part), file=link, flush=True)
    except Exception as error:
        print(json.dumps({"error": str(error)}), file=link, flush=True)
        os._exit(1)


if __name__ == "__main__":
    main()
