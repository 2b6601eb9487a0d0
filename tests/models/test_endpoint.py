import asyncio
import socket

import pytest
from scripted import Body, Stream, block, refusal

from codeact.errors import InputError, ModelError
from codeact.events import Message, Usage
from codeact.formats.code import CodeFormat
from codeact.models import reply as replies
from codeact.models.choose import find_model
from codeact.models.endpoint import DEFAULT_MODEL


@pytest.fixture
def call(model, monkeypatch):
    monkeypatch.setattr(replies, "FIRST_WAIT_SECONDS", 0.01)

    async def read(name, url):
        endpoint = find_model(name, url)
        try:
            await endpoint.start(call.notices.append)
            return await replies.read_reply(
                endpoint,
                [Message("user", "Hello")],
                lambda text: CodeFormat().draft(text)[1],
                10**9,
                call.notices.append,
            )
        finally:
            await endpoint.close()

    def call(*script, name="m", url=model.url):
        model.says(*script)
        return asyncio.run(read(name, url))

    call.notices = []
    return call


def test_little_is_sent_and_usage_is_read_after_the_block(call, model):
    assert call(block("x")).usage == Usage(1, 100, 20)
    assert set(model.requests[0]) == {"model", "messages", "stream", "stream_options"}


def test_a_key_without_a_name_gets_the_default(call, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    call("Hi", name=None)
    assert (model.requests[0]["model"], model.keys) == (DEFAULT_MODEL, ["Bearer sk-0123456789"])


def test_several_local_models_are_listed(call, model):
    model.models = ["one", "two"]
    with pytest.raises(InputError, match="--model: one, two"):
        call("Hi", name=None)


def test_a_model_that_runs_on_is_hung_up_on(call, model):
    reply = call(Stream(block("x"), endless=True))
    assert reply.usage == Usage(1, None, None) and len(reply.text) < 60
    assert model.hung_up.wait(30)


def test_a_refused_parameter_is_dropped(call, model):
    assert call(refusal(400, "Unknown parameter: stream_options"), "Hi").text == "Hi"
    assert "stream_options" not in model.requests[1]


def test_reasoning_in_its_own_field_is_no_part_of_the_reply(call):
    thought = {"choices": [{"delta": {"reasoning_content": block("draft")}}]}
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
        Stream("Half", finish=None),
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
    assert len(model.requests) == replies.TRIES


def test_retry_after_is_honoured(call):
    call(refusal(429, "slow down", {"Retry-After": "0.05"}), "Hi")
    assert "in 0.05 s" in call.notices[0].text


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (refusal(401, "Incorrect key sk-0123456789"), r"refused the key \(Incorrect key \[key\]\)"),
        (refusal(429, "Quota", code="insufficient_quota"), "no credit"),
        (refusal(429, "Slow down", {"Retry-After": "3600"}), "Try again later"),
        (refusal(404, "No such model"), "Check --model"),
        (Body(200, "not json"), "did not reply as a chat endpoint"),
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


def test_a_name_with_nowhere_to_send_it():
    with pytest.raises(ModelError, match="Set OPENAI_API_KEY or --base-url"):
        find_model("some-model", None)
