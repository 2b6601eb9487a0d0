"""What real endpoints do, from a local server that does the same."""

import asyncio
import email.utils
import re
import socket
import time

import pytest
from scripted import Body, Stream, block, refusal

from codeact.agent.formats.code import CodeFormat
from codeact.core.errors import InputError, ModelError
from codeact.core.events import Message, Notice, Usage
from codeact.core.settings.endpoints import Endpoint
from codeact.models import client, endpoint
from codeact.models import reply as replies
from codeact.models.choose import find_model
from codeact.models.endpoint import DEFAULT_MODEL
from codeact.models.model import ContextFull, Request


@pytest.fixture
def call(model, monkeypatch):
    monkeypatch.setattr(replies, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(replies, "LINGER_SECONDS", 0.5)
    monkeypatch.setattr(replies, "PAUSE_SECONDS", 0.5)

    def emit(event):
        if isinstance(event, Notice):
            call.notices.append(event)

    async def read(name, url):
        found = find_model(Endpoint(name, url))
        try:
            await found.start(emit)
            messages = [Message("system", "Rules"), Message("user", "Hello")]
            return await replies.read_reply(
                found, Request(messages), CodeFormat().draft, lambda _: True, emit
            )
        finally:
            await found.close()

    def call(*script, name="m", url=model.url):
        model.says(*script)
        return asyncio.run(read(name, url))

    call.notices = []
    return call


def test_little_is_sent_and_usage_is_read_after_the_block(call, model):
    assert call(block("x")).usage == Usage(1, 2, 20)
    assert set(model.requests[0]) == {
        "model",
        "messages",
        "stream",
        "stream_options",
        "temperature",
    }


def test_a_key_without_a_name_gets_the_default(call, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    call("Hi", name=None)
    assert (model.requests[0]["model"], model.keys) == (DEFAULT_MODEL, ["Bearer sk-0123456789"])


def test_several_local_models_are_listed(call, model):
    model.models = ["one", "two"]
    with pytest.raises(InputError, match="--model: one, two"):
        call("Hi", name=None)


@pytest.mark.parametrize(("preface", "most"), [("<think>Hmm.</think>", 480), ("", 103_000)])
def test_a_model_that_runs_on_is_hung_up_on(call, model, preface, most):
    reply = call(Stream(preface + block("x"), endless=True))
    assert (reply.usage, reply.truncated) == (Usage(1, None, None), False)
    assert len(reply.text) < most
    assert model.hung_up.wait(30)


@pytest.mark.parametrize("then", ["silent", "alive"])
@pytest.mark.parametrize(("text", "finish"), [(block("x"), None), ("Hi", "stop")])
def test_a_whole_reply_on_a_stream_that_stays_open(call, text, finish, then):
    assert call(Stream(text, finish, then=then)).text == text


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_unknown_usage_is_not_zero(call, usage):
    reply = call(Stream("Hello there", usage=False, extra=[{"choices": [], "usage": usage}]))
    assert reply.usage == Usage(1, None, None) and reply.tokens == 4


@pytest.mark.parametrize("finish", ["length", "MAX_TOKENS", "model_length", "unheard_of"])
def test_only_a_plain_stop_makes_an_open_block_whole(call, finish):
    assert call(Stream("<execute_python>\nx = 1", finish)).truncated


@pytest.mark.parametrize(
    "end", [b"data: [DONE]\r\r", b'data: {"choices":\ndata: [{"finish_reason": "stop"}]}']
)
def test_other_proper_ends_of_a_stream(call, end):
    assert not call(Stream(block("x"), None, extra=[end])).truncated and not call.notices


def test_empty_events_and_line_separators_in_a_chunk_are_no_fault(call):
    odd = 'data: \n\nevent: ping\n\ndata:{"choices": [{"delta": {"content": "\u2028!"}}]}\r\n\r\n'
    assert call(Stream("Hi", extra=[odd.encode()])).text == "Hi\u2028!"


@pytest.mark.parametrize(("key", "shown"), [("sk-1234", "[key]"), ("not-needed", "not-needed")])
def test_a_short_key_is_hidden_and_a_placeholder_is_a_word(call, monkeypatch, key, shown):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    assert call(f"It is {key}, as is s").text == f"It is {shown}, as is s"


def test_a_base_url_alone_is_enough(call, model):
    assert call("Hi", name=None).text == "Hi" and model.requests[0]["model"] == "scripted"


@pytest.mark.parametrize(
    "refused",
    [
        refusal(400, "Unknown parameter: 'stream_options'."),
        refusal(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}),
    ],
)
def test_a_refused_parameter_is_dropped(call, model, refused):
    assert call(refused, "Hi").text == "Hi"
    assert "stream_options" not in model.requests[1]


def test_a_model_that_may_not_stream_is_asked_for_the_whole(call, model):
    refused = refusal(400, "Your organization must be verified to stream this model.")
    assert call(refused, Body(200, {"choices": [{"message": {"content": "Hi"}}]})).text == "Hi"
    assert model.requests[1]["stream"] is False and "stream_options" not in model.requests[1]


@pytest.mark.parametrize("status", [400, 500])
def test_a_template_with_no_system_role_gets_the_rules_from_the_user(call, model, status):
    assert call(refusal(status, "System role not supported"), "Hi").text == "Hi"
    assert model.requests[1]["messages"] == [{"role": "user", "content": "Rules\n\nHello"}]


@pytest.mark.parametrize(
    "full",
    [
        refusal(400, "Input tokens exceed the configured limit", code="context_length_exceeded"),
        refusal(200, "This endpoint's maximum context length is 131072 tokens", code=400),
        refusal(500, "Context size has been exceeded"),
        Stream("", extra=[b'error: {"code": 400, "message": "exceeds the context size"}\n\n']),
        Stream("", extra=[{"object": "error", "message": "maximum context length is 9"}]),
        refusal(400, "prompt is too long: 213462 tokens > 200000 maximum"),
        refusal(400, "Input is too long for requested model."),
        refusal(400, "max_tokens must be at least 1, got -186."),
        refusal(413, "Request too large for model", code="rate_limit_exceeded"),
        refusal(429, "Request too large for the model on tokens per min (TPM)"),
        Body(400, [{"error": {"message": "The input token count (1200293) exceeds the maximum"}}]),
        Body(400, {"error": "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)"}),
        Body(422, {"error": "`inputs` tokens + `max_new_tokens` must be <= 8193"}),
    ],
)
def test_each_way_to_say_that_the_context_is_full(call, full):
    with pytest.raises(ContextFull):
        call(full)


@pytest.mark.parametrize(
    "delta",
    [
        {"reasoning_content": block("draft")},
        {"reasoning": block("draft")},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": block("draft")}]}]},
    ],
)
def test_reasoning_in_its_own_field_is_no_part_of_the_reply(call, delta):
    thought = {"choices": [{"delta": delta}]}
    reply = call(Stream("", "length", extra=[thought]))
    assert (reply.text, reply.truncated) == ("", True)


def test_a_server_that_does_not_stream(call):
    whole = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
    assert call(Body(200, whole)).text == "Hi"


@pytest.mark.parametrize(
    "fault",
    [
        refusal(500, "oops"),
        refusal(429, "slow down"),
        refusal(200, "provider is down", code=502),
        refusal(429, "Too many tokens, please wait before trying again."),
        refusal(503, "busy", {"Retry-After": "soon"}),
        None,
        Body(200, '{"choices": [', {"Content-Length": "500"}),
        Stream("Half", finish=None),
        Stream("Half", finish=None, then="reset"),
        Stream("Half", finish="error"),
        Stream("Half", finish="abort"),
        Stream("<execute_python>\nx = 1", None, extra=[b"data: [DONE]\n\n"]),
        Stream(block("draft"), finish=None),
        Body(502, "Bad", {"Content-Length": "500"}),
        refusal(500, "failed to load the model: no memory for its context size"),
        Stream("<execute_python>\nx = 1", finish=None),
        Stream("Half", extra=[b'data: {"choices": [{"del\n\n']),
        Stream("Half", finish=None, extra=[{"error": {"message": "provider is down"}}]),
        Body(502, "<html>Bad gateway</html>", {"Content-Type": "text/html"}),
    ],
)
def test_passing_faults_are_retried_visibly_and_not_for_ever(call, model, fault):
    assert call(fault, "Whole").text == "Whole"
    assert "Trying again" in call.notices[0].text
    model.requests.clear()
    with pytest.raises(ModelError, match="Try again later"):
        call(fault)
    assert len(model.requests) in (replies.TRIES, replies.BUSY_TRIES)


def test_the_waits_double(call, monkeypatch):
    monkeypatch.setattr(replies, "FIRST_WAIT_SECONDS", 0.02)
    call(*[refusal(500, "oops")] * 3, "Hi")
    waits = [float(re.search(r"in ([\d.]+) s", notice.text)[1]) for notice in call.notices]
    assert all(0.02 * 2**n <= wait <= 0.025 * 2**n for n, wait in enumerate(waits))
    assert "(try 4 of 4)" in call.notices[-1].text


@pytest.mark.parametrize("header", [{"Retry-After": "0.05"}, {"Retry-After-Ms": "50"}])
def test_retry_after_is_honoured(call, header):
    call(refusal(429, "slow down", header), "Hi")
    assert "in 0.05 s" in call.notices[0].text


def test_retry_after_may_be_a_date(call):
    later = email.utils.formatdate(time.time() + 7230, usegmt=True)
    with pytest.raises(ModelError, match=r"wait of 7,2\d\d s"):
        call(refusal(429, "slow down", {"Retry-After": later}))


def test_silence_and_keep_alive_comments_both_have_a_limit(call, monkeypatch):
    monkeypatch.setattr(endpoint, "STALL_SECONDS", 0.5)
    assert call(Stream("Half", None, then="silent"), "Whole").text == "Whole"
    assert "stood still" in call.notices[0].text
    monkeypatch.setattr(endpoint, "FIRST_WORD_SECONDS", 0.3)
    with pytest.raises(ModelError, match="no word of a reply"):
        call(Stream("", None, then="alive"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (refusal(401, "Incorrect key sk-0123456789"), r"refused the key \(Incorrect key \[key\]\)"),
        (refusal(429, "Quota", code="insufficient_quota"), "no credit"),
        (refusal(429, "Slow down", {"Retry-After": "3600"}), "Try again later"),
        (
            refusal(429, "Empty", type="insufficient_quota", code="credit_balance_exhausted"),
            "credit",
        ),
        (refusal(400, "Your credit balance is too low"), "no credit"),
        (refusal(200, "Insufficient credits", code=402), "no credit"),
        (Body(200, "<html>Sign in</html>", {"Content-Type": "text/html"}), "Check --base-url"),
        (Body(200, {}), "did not reply as a chat endpoint"),
        (refusal(403, "Country not supported"), "what the account"),
        (refusal(400, "Filtered", code="content_filter"), "Reword"),
        (refusal(404, "No such model"), "Check --model"),
        (Body(200, "not json"), "did not reply as a chat endpoint"),
        (Body(400, ""), r"400: Bad Request"),
    ],
)
def test_lasting_faults_are_not_retried(call, model, monkeypatch, fault, message):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    with pytest.raises(ModelError, match=message):
        call(fault)
    assert len(model.requests) == 1


def test_an_unreachable_endpoint_is_named_without_its_password(call):
    with socket.socket() as closed, pytest.raises(ModelError) as raised:
        closed.bind(("127.0.0.1", 0))
        call(url=f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/v1")
    assert "Cannot reach 127.0.0.1:" in str(raised.value) and "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "huge",
    [
        Body(200, {"choices": [{"message": {"content": "x" * 300_000}}]}),
        Body(500, "x\n\n" * 100_000),
        Stream("", extra=[{"choices": [{"delta": {"content": "x" * 300_000}}]}]),
        Stream("", extra=[b"data: {}\n" + b"data:  \n" * 40_000]),
    ],
)
def test_no_object_is_read_past_the_limit(call, monkeypatch, huge):
    monkeypatch.setattr(client, "MAX_OBJECT_BYTES", 100_000)
    with pytest.raises(ModelError, match="did not reply as a chat endpoint"):
        call(huge)


def test_the_limit_is_not_on_the_whole_stream(call, monkeypatch):
    monkeypatch.setattr(client, "MAX_OBJECT_BYTES", 100_000)
    assert len(call("x" * 20_000).text) == 20_000


def test_secrets_of_the_address_and_the_headers_are_not_quoted(call, model, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: Bearer gate-12345")
    url = model.url.replace("//", "//me:hunter%402@") + "?code=query-12345"
    with pytest.raises(ModelError, match=r"\(400: No \[key\], \[key\] or \[key\]\)"):
        call(refusal(400, "No hunter@2, query-12345 or gate-12345"), url=url)
    assert model.paths == ["/v1/chat/completions?code=query-12345"]


@pytest.mark.parametrize("query", ["a=1&a=2&flag&empty=", "sig=a%2Bb+c%3d&path=/x:y"])
@pytest.mark.parametrize("path", ["", "/", "/chat/completions"])
def test_a_query_arrives_as_it_was_written(call, model, path, query):
    call("Hi", url=f"{model.url}{path}?{query}")
    assert model.paths == [f"/v1/chat/completions?{query}"]


def test_a_long_silence_before_the_first_word_is_waited_out_and_told(call, monkeypatch):
    monkeypatch.setattr(endpoint, "STALL_SECONDS", 0.3)
    monkeypatch.setattr(replies, "QUIET_SECONDS", 0.1)
    assert call(lambda _: time.sleep(0.6) or "Hi").text == "Hi"
    assert ["said nothing yet" in notice.text for notice in call.notices] == [True]


def test_reasoning_that_shows_only_in_the_total_is_counted(call):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 9015}
    assert call(Stream("Hi", usage=False, extra=[{"choices": [], "usage": usage}])).tokens == 9015


def gemini(message, quota="GenerateRequestsPerMinutePerProjectPerModel-FreeTier", delay="33s"):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    said = f"You exceeded your current quota. {'See the documentation. ' * 20}{message}"
    return Body(429, [{"error": {"code": 429, "message": said, "details": details}}])


@pytest.fixture
def waits(monkeypatch):
    """The waits between tries, which take no time."""
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(replies, "FIRST_WAIT_SECONDS", 0.5)
    monkeypatch.setattr(asyncio, "sleep", lambda wait: (wait and waits.append(wait)) or sleep(0))
    return waits


@pytest.mark.parametrize(
    ("limit", "wait"),
    [
        (gemini("Please retry in 33.01s."), 33.01),
        (gemini(""), 33),
        (refusal(429, "Rate limit reached. Please try again in 0m12.5s. Visit"), 12.5),
        (refusal(429, "Please try again in 820ms."), 0.82),
        (refusal(429, "Please retry after 20 seconds."), 20),
    ],
)
def test_a_wait_that_is_named_in_the_body(call, waits, limit, wait):
    assert call(limit, "Hi").text == "Hi"
    assert waits == [pytest.approx(wait)]


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_endpoint_gets_a_minute(call, waits, status):
    with pytest.raises(ModelError, match="8 tries failed"):
        call(refusal(status, "Busy"))
    assert 60 < sum(waits) < 80


def test_a_wait_that_the_quotation_cuts_off_is_still_told(call, waits):
    with pytest.raises(ModelError, match="asks for a wait of 34 s"):
        call(gemini("Please retry in 33.01s."))


def test_a_quota_for_the_day_is_not_waited_for(call, waits):
    with pytest.raises(ModelError, match="no quota left today"):
        call(gemini("Please retry in 9s.", "GenerateRequestsPerDayPerProjectPerModel-FreeTier"))
    assert not waits


def openrouter(balance):
    def reply(request):
        if (asked := request.get("max_tokens", 65536)) <= balance:
            return "Hi"
        said = f"You requested up to {asked} tokens, but can only afford {balance}."
        return refusal(402, f"This request requires more credits, or fewer max_tokens. {said}")

    return reply


def test_a_small_balance_gets_a_reply_that_it_can_afford(call, model):
    assert call(openrouter(3919)).text == "Hi"
    assert [request.get("max_tokens") for request in model.requests] == [None, 2939]
    with pytest.raises(ModelError, match="no credit left"):
        call(openrouter(222))
    with pytest.raises(ModelError, match="no credit left"):
        call(refusal(402, "You can only afford 5000."))


def test_a_temperature_is_sent_only_where_it_is_taken(call, model):
    call(refusal(400, "Unsupported value: 'temperature' does not support 0.2"), "Hi")
    assert [request.get("temperature") for request in model.requests] == [0.2, None]


def test_a_name_with_nowhere_to_send_it():
    with pytest.raises(ModelError, match="Set OPENAI_API_KEY or --base-url"):
        find_model(Endpoint("some-model"))
