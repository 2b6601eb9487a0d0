"""The host's side of the embedded model."""

import asyncio
import contextlib
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncGenerator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from codeact.core.errors import ModelError, one_line
from codeact.core.events import Emit, Notice, Usage
from codeact.core.threads import in_thread
from codeact.models.embedded import weights
from codeact.models.model import Chunk, ContextFull, ModelProfile, Request

_OUTDATED = (
    "{} is wrong with no warning far more often than newer models. To make one the default, "
    f"fetch it once with --model {weights.DEFAULTS[1]}."
)


class EmbeddedModel:
    """A model that llama.cpp runs in a child process, which `engine.py` describes."""

    profile = ModelProfile(
        is_small=True,
        takes_parallel_calls=False,
        takes_any_schema=True,
        marks_reasoning=True,
        tells_chances=True,
        may_truncate_prompt=False,
    )

    def __init__(self, name: str | None) -> None:
        if not all(map(find_spec, ("llama_cpp", "gguf", "huggingface_hub"))):
            raise ModelError(
                "No model is set up. Set OPENAI_API_KEY or --base-url, or install the embedded "
                "model's extra `local`: pip install '.[local]' in codeact's source folder, or "
                "uv tool install 'codeact[local] @ git+URL'."
            )
        self.name = name or weights.DEFAULTS[0]
        self.host: str | None = None
        self._wanted = name
        self._engine: Process | None = None
        self._turn = asyncio.Lock()
        self._abandoned = 0
        """How many replies were cut short, and have lines that are still to be skipped."""

    @property
    def is_on_disk(self) -> bool:
        """Whether `start` would fetch nothing."""
        return bool(weights.on_disk(self._wanted))

    async def start(self, emit: Emit) -> None:
        if self._engine and self._engine.returncode is None:
            return
        self.name, path = await in_thread(lambda: weights.obtain(self._wanted, emit))
        if not self._wanted and self.name == weights.DEFAULTS[-1]:
            emit(Notice(_OUTDATED.format(self.name)))
        self._abandoned = 0
        self._engine = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", str(Path(__file__).with_name("engine.py")), str(path)),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            start_new_session=True,  # Ctrl-C is the host's to handle.
        )

    async def check(self) -> str:
        if found := weights.on_disk(self._wanted):
            return f"{found[0]} is on this machine, and runs here (embedded)"
        return f"{self.name} will be fetched by the first question, and runs here (embedded)"

    def read_ahead(self, system: str, cache: Path | None) -> None:
        self._send({"system": system, "folder": cache and str(cache)})

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        """Yield a reply's chunks. Calls wait their turn, as the engine writes one at a time."""
        part: dict[str, Any] = {}
        async with self._turn:
            if not self._engine:
                raise ModelError(f"The engine has stopped on {self.name}. Ask again.")
            self._send(asdict(request))
            try:
                while "finish" not in (part := await self._receive()):
                    rival, chance = part.get("rival", ""), part.get("chance", 0.0)
                    yield Chunk(part["text"], usage=_usage(part), rival=rival, chance=chance)
            finally:
                if "finish" not in part:
                    self._send(None)
                    self._abandoned += 1
        if part["finish"] == "context":
            raise ContextFull(f"{self.name}, embedded")
        yield Chunk(finish=part["finish"], usage=_usage(part))

    async def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            with contextlib.suppress(ProcessLookupError):
                engine.kill()
            await engine.communicate(b"")

    def _send(self, request: object) -> None:
        if self._engine and self._engine.stdin:
            self._engine.stdin.write(json.dumps(request).encode() + b"\n")

    async def _receive(self) -> dict[str, Any]:
        assert self._engine and self._engine.stdout
        while True:
            line = await self._engine.stdout.readline()
            part: dict[str, Any] = json.loads(line) if line else {}
            if not part or "error" in part:
                cause = part.get("error") or f"exit status {await self._engine.wait()}"
                await self.close()
                raise ModelError(
                    f"The engine stopped on {self.name} ({one_line(cause)}). "
                    "Check the file and the free memory, or choose another --model."
                )
            if not self._abandoned:
                return part
            if "finish" in part:
                self._abandoned -= 1


def _usage(part: dict[str, Any]) -> Usage:
    return Usage(1, part["prompt_tokens"], part["completion_tokens"])
