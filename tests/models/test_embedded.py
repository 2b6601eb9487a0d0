"""The real engine, on the smallest chat model. These prove mechanics, not accuracy."""

import asyncio
import contextlib
import json
import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path

import psutil
import pytest
from processes import alive, eventually, launched

import codeact
from codeact.agent.run.decisions import as_words
from codeact.core.errors import ModelError
from codeact.core.events import Message, Notice, Progress
from codeact.core.settings.endpoints import Endpoint
from codeact.models.choose import find_model
from codeact.models.embedded import model as embedded
from codeact.models.embedded import weights
from codeact.models.model import ContextFull, Request
from codeact.models.reply import read_reply

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def engines():
    return [p for p in psutil.Process().children() if "engine.py" in " ".join(p.cmdline())]


def test_the_size_is_stated_and_progress_shown(small):
    _, events = small
    assert events[0] == Notice(f"Downloading {SMALL} (0.3 GB) from the hub, once.")
    assert isinstance(events[-1], Progress)


def test_the_engine_talks_sense_at_low_priority_and_can_be_cut_short(small):
    async def talk():
        model = find_model(Endpoint(str(small[0])))
        await model.start(print)
        try:
            story = model.stream(Request([Message("user", "Tell a long story.")]))
            async with contextlib.aclosing(story):
                await anext(story)
            with pytest.raises(ContextFull):
                await anext(model.stream(Request([Message("user", "word " * 9000)])))
            question = [Message("user", "What is the capital of France?")]
            chunks = [chunk async for chunk in model.stream(Request(question))]
            assert not engines()[0].net_connections("all")
            return chunks, engines()[0].nice()
        finally:
            await model.close()

    chunks, niceness = asyncio.run(talk())
    assert "capital of France is Paris" in "".join(chunk.text for chunk in chunks)
    written = len(chunks) - 1
    assert [chunk.usage.completion_tokens for chunk in chunks] == [*range(1, written + 1), written]
    assert chunks[0].usage.prompt_tokens == chunks[-1].usage.prompt_tokens > 0
    assert niceness == min(19, os.nice(0) + 10)
    assert not engines()


def test_a_reply_tells_its_rivals_and_can_go_on_from_one(small):
    async def talk():
        model = find_model(Endpoint(str(small[0])))
        await model.start(print)

        def read(opening):
            request = Request([Message("user", "Name a colour.")], opening=opening)
            return read_reply(model, request, as_words, lambda tokens: tokens < 10, print)

        try:
            first = await read("")
            return first, await read(first.turnings[0].opening)
        finally:
            await model.close()

    first, second = asyncio.run(talk())
    assert all(
        0 < one.chance <= 0.5 and first.text.startswith(one.before) for one in first.turnings
    )
    opening = first.turnings[0].opening
    assert second.text.startswith(opening) and not first.text.startswith(opening)


def test_what_is_read_ahead_is_not_read_again_even_by_another_engine(small, monkeypatch, tmp_path):
    import llama_cpp

    from codeact.models.embedded.engine import Engine

    system, read, evaluate = "You know much of the world. " * 20, [], llama_cpp.Llama.eval
    monkeypatch.setattr(
        llama_cpp.Llama,
        "eval",
        lambda model, tokens: (read.append(len(tokens)), evaluate(model, tokens)),
    )

    def tokens_read_and_reply():
        read.clear()
        engine = Engine(str(small[0]))
        engine.read_ahead(system, str(tmp_path))
        said = [("system", system), ("user", "What is the capital of France?")]
        messages = [{"role": role, "content": content} for role, content in said]
        request = {"messages": messages, "schema": None, "variant": 0, "opening": ""}
        parts = islice(engine.reply(request, threading.Event()), 8)
        return "".join(part.get("text", "") for part in parts), [*read]

    (first, cold), (second, warm) = tokens_read_and_reply(), tokens_read_and_reply()
    assert "Paris" in first == second and cold[0] > 140 and cold[1:] == warm and sum(warm) < 30
    (file,) = tmp_path.glob("*.prompt")
    file.write_bytes(file.read_bytes()[:1000])
    assert tokens_read_and_reply() == (first, cold)


def test_a_large_model_is_reduced_to_four_bits(small, monkeypatch, tmp_path):
    import gguf
    import huggingface_hub

    from codeact.models.embedded import convert

    folder = Path(huggingface_hub.hf_hub_download(SMALL, "config.json")).parent
    monkeypatch.setattr(convert, "MAX_EIGHT_BIT_BYTES", 0)
    events, target = [], tmp_path / "models" / "small.gguf"
    target.parent.mkdir()
    convert.convert(folder, target, events.append)
    kind = gguf.GGUFReader(target).fields["general.file_type"].contents()
    assert kind == gguf.LlamaFileType.MOSTLY_Q4_K_M and [*target.parent.iterdir()] == [target]
    assert "four bits" in repr(events[-1])


def test_what_was_read_under_another_system_message_is_not_read_again(small, monkeypatch):
    import llama_cpp

    from codeact.models.embedded.engine import Engine

    engine, read, evaluate = Engine(str(small[0])), [], llama_cpp.Llama.eval

    def reply(system, schema=None, opening=""):
        said = [("system", system), ("user", "What is the capital of France?")]
        messages = [{"role": role, "content": content} for role, content in said]
        request = {"messages": messages, "schema": schema, "variant": 0, "opening": opening}
        parts = islice(engine.reply(request, threading.Event()), 12)
        return "".join(part.get("text", "") for part in parts)

    def counted(model, tokens):
        read.append(len(tokens))
        evaluate(model, tokens)

    monkeypatch.setattr(llama_cpp.Llama, "eval", counted)
    long = "You know much of the world. " * 20
    first = reply(long, opening="It is the city of")
    assert first.startswith("It is the city of Paris") and read[0] > 150
    names = ['a "b"\\', "é\n"]
    assert json.loads(reply("Choose.", {"enum": names})) in names
    read.clear()
    assert reply(long, opening="It is the city of") == first and sum(read) < 20


@pytest.mark.parametrize("cache", ["--cache", "--no-cache"])
def test_a_question_runs_to_an_end(small, cli, sales, any_sandbox, tmp_path, cache):
    options = ("--model", small[0], "--sandbox", any_sandbox, "--max-steps", 1, "--json", cache)
    done = cli("ask", "How many rows are there?", sales, *options, XDG_CACHE_HOME=str(tmp_path))
    assert bool([*tmp_path.rglob("*.prompt")]) == (cache == "--cache")
    result = json.loads(done.stdout)
    assert result["status"] in ("answered", "unanswerable", "ungrounded", "limit")
    assert result["usage"]["calls"] == 1 and result["usage"]["completion_tokens"] > 0
    assert "the data stays on this machine" in done.stderr


@pytest.mark.parametrize(("formats", "is_guided"), [("code", True), ("code,text", False)])
def test_it_is_guided_unless_formats_are_compared(
    small, cli, sales, any_sandbox, tmp_path, formats, is_guided
):
    options = ("--model", small[0], "--sandbox", any_sandbox, "--plan-format", formats)
    limits = ("--max-steps", 1, "--max-tokens", 500, "--out", tmp_path / "out")
    cli("compare", "How many lattes were there?", sales, *options, *limits)
    (run,) = (tmp_path / "out" / "runs").glob("*code*.jsonl")
    assert ("one DuckDB SQL query" in run.read_text()) == is_guided


def test_a_report_is_a_plain_one_and_ends_within_a_few_calls(small, sales, any_sandbox):
    report = codeact.report("How did it go?", sales, model=str(small[0]), sandbox=any_sandbox)
    assert (report.status, report.accepted) == ("answered", None) and report.usage.calls <= 3
    assert "has 4 rows, dated from 1 March 2025 to 23 March 2025 [cell 1]" in report.text


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_engine_outlives_the_client(small, sales, any_sandbox, how):
    options = ("--model", small[0], "--sandbox", any_sandbox)
    with launched("-m", "codeact", "ask", "Rows?", sales, *options) as client:
        assert "embedded" in client.stderr.readline()
        engine = [p for p in client.children() if "engine.py" in " ".join(p.cmdline())]
        client.send_signal(how)
        assert engine and eventually(lambda: not alive(engine), 10)


def test_a_broken_file_is_one_clear_error(small, ask, tmp_path):
    (tmp_path / "broken.gguf").write_text("not a model")
    with pytest.raises(ModelError, match=r"The engine stopped on broken\.gguf"):
        ask(model="broken.gguf", base_url=None)


@pytest.fixture
def hub(small):
    """A hub on loopback that serves one repository: the second default, as a GGUF file."""
    content, repository = small[0].read_bytes(), weights.DEFAULTS[1]
    files = [{"rfilename": name} for name in ("m-f16.gguf", "m-Q4_K_M.gguf")]
    listing = {"id": "m", "sha": "a" * 40, "siblings": files}
    pages = {
        f"/api/models/{repository}/revision/{weights.REVISIONS[repository]}": json.dumps(listing),
        f"/{repository}/resolve/{'a' * 40}/m-Q4_K_M.gguf": content,
    }

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            page = pages.get(self.path.partition("?")[0], b"")
            self.send_response(200 if page else 403)
            for header in (
                ("ETag", "e"),
                ("X-Repo-Commit", "a" * 40),
                ("Content-Length", len(page)),
            ):
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(page.encode() if isinstance(page, str) else page)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_next_default_serves_where_the_hub_refuses_the_first(hub, cli, sales, any_sandbox):
    # So few tokens that the model is fetched and named, and never called.
    command = ("ask", "Rows?", sales, "--sandbox", any_sandbox, "--max-tokens", 1)
    first, second = (cli(*command, HF_ENDPOINT=hub, HF_HOME="hub") for _ in range(2))
    assert f"The hub does not serve {weights.DEFAULTS[0]}" in first.stderr
    assert "(0.1 GB)" in first.stderr and "Downloading: 100%" in first.stderr
    assert second.stderr.startswith(f"Model: {weights.DEFAULTS[1]} (embedded")
    unknown = cli(*command, "--model", "no/such", HF_ENDPOINT=hub, HF_HOME="hub")
    assert unknown.returncode == 3 and "does not serve no/such (403)" in unknown.stderr


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setattr(embedded, "find_spec", lambda name: None)
    with pytest.raises(ModelError, match=r"\.\[local\]"):
        find_model(Endpoint())


def test_a_local_name_is_not_sent_to_an_endpoint(small, monkeypatch, model):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    assert find_model(Endpoint(SMALL)).host is None
    assert find_model(Endpoint("embedded", model.url)).host is None
    assert find_model(Endpoint(SMALL, model.url)).host is not None
