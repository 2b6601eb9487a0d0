"""Whole questions, against local servers that behave as Ollama, Gemini and gpt-oss do."""

import json

import pytest
from configs import write_config
from scripted import Body, Stream, block, refusal, size

import codeact

COUNT = "final_answer(len(df))"
QUESTION = "How many sales were there?"
NOISE = block("print(*range(10**6, 10**6 + 450))")


def calling(name, arguments, text="", finish="tool_calls"):
    pieces = [{"name": name}, {"arguments": arguments[:5]}, {"arguments": arguments[5:]}]
    deltas = [{"tool_calls": [{"index": 0, "function": piece}]} for piece in pieces]
    return Stream(text, finish, extra=[{"choices": [{"delta": delta}]} for delta in deltas])


@pytest.mark.parametrize(
    "reply",
    [
        calling("python", COUNT),
        calling("execute_python", json.dumps({"code": COUNT}), "Let me count.", "stop"),
        Body(500, {"error": {"message": f"error parsing tool call: raw='{COUNT}', err=invalid"}}),
        refusal(
            400,
            "Tool choice is none, but model called a tool",
            code="tool_use_failed",
            failed_generation=f'{{"name": "python", "arguments": {COUNT}}}',
        ),
    ],
)
def test_the_python_in_a_tool_call_runs(ask, model, reply):
    model.says(reply)
    assert (ask().value, len(model.requests)) == (4, 1)


def test_a_call_of_another_tool_is_no_answer_and_the_model_is_told(ask, model):
    model.says(calling("browser.search", '{"query": "print(1)"}', "Let me look."), block(COUNT))
    assert [cell.code for cell in ask().cells] == [COUNT]
    assert "no tools to call" in model.heard()


@pytest.mark.parametrize(
    ("reply", "calls", "cause"),
    [
        (calling("browser.search", "{}"), 2, "was a tool call"),
        (Stream("", "function_call_filter: MALFORMED_FUNCTION_CALL"), 2, "was a tool call"),
        (Stream("It is", "OTHER"), 2, "ended by the endpoint (other)"),
        (Stream("It is", "content_filter"), 1, "content filter"),
        (Stream("", "PROHIBITED_CONTENT"), 1, "content filter stopped the reply (prohibited"),
    ],
)
def test_an_odd_ending_is_named_and_wastes_few_calls(ask, model, reply, calls, cause):
    model.says(reply)
    answer = ask()
    assert (answer.status, len(model.requests)) == ("limit", calls) and cause in answer.text


@pytest.mark.parametrize("has_address", [True, False])
def test_params_are_sent_and_win_over_the_defaults(ask, model, has_address):
    address = f'base-url = "{model.url}"' if has_address else ""
    params = 'params = { temperature = 0, stop = ["\\n\\n"], provider = { sort = "price" } }'
    write_config(f'[models.mine]\nmodel = "m"\n{address}\n{params}')
    model.says(block(COUNT), refusal(400, "Unknown parameter: provider"))
    assert ask(model="mine").value == 4
    wanted = {"temperature": 0, "stop": ["\n\n"], "provider": {"sort": "price"}}
    assert model.requests[0].items() >= wanted.items()
    with pytest.raises(codeact.ModelError, match="Check the model's params"):
        ask(model="mine")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("params = 0.2", "takes a table"),
        ("params = { messages = [] }", "cannot hold messages"),
        ("params = { max-tokens = 5 }", "Write max_tokens"),
        ("params = { seed = 2025-01-01 }", "holds a date"),
        (f'params = {{ key = "sk-{"a1" * 12}" }}', "seems to hold a key"),
        ("temperature = 0.2", "goes in params"),
        ("parms = { seed = 1 }", "Did you mean params"),
    ],
)
def test_faulty_params(sales, line, said):
    write_config(f'[models.mine]\nmodel = "m"\n{line}')
    with pytest.raises(codeact.InputError, match=said):
        codeact.ask(QUESTION, sales)


def lines(*parts):
    text = "".join(f"{json.dumps(part)}\n" for part in parts)
    return Body(200, text, {"Content-Type": "application/x-ndjson"})


def native(text):
    end = {"message": {"content": ""}, "done": True, "done_reason": "stop", "eval_count": 9}
    return lines({"message": {"thinking": block("draft")}}, {"message": {"content": text}}, end)


@pytest.fixture
def ollama(model):
    model.pages = {"/api/version": {"version": "0.24.0"}, "/api/show": {"details": {}}}
    return model


def test_ollama_is_given_a_context_that_holds_the_prompt(ask, ollama):
    ollama.says(native(block(COUNT)))
    assert (ask().value, ask("Count. " * 9000).value) == (4, 4)
    assert ollama.paths == ["/api/chat"] * 2
    short, long = ollama.requests
    assert short["options"] == {"num_ctx": 16384, "temperature": 0.2}
    assert (long["options"]["num_ctx"], long["truncate"], long["shift"]) == (32768, False, False)


def test_ollama_takes_params_and_a_full_context_is_a_clear_failure(ask, ollama):
    params = 'params = { num_ctx = 512, max_tokens = 99, reasoning_effort = "none" }'
    write_config(f'[models.mine]\nmodel = "m"\n{params}')
    ollama.pages["/api/show"]["capabilities"] = ["thinking"]
    ollama.says(Body(400, {"error": "the input length exceeds the context length"}))
    answer = ask(model="mine")
    assert answer.status == "limit" and "fill the model's context" in answer.text
    assert ollama.requests[0]["options"] == {"num_ctx": 512, "num_predict": 99, "temperature": 0.6}
    assert ollama.requests[0]["think"] is False


def test_ollama_reports_an_unparsed_tool_call_in_mid_stream(ask, ollama):
    ollama.says(lines({"error": f"error parsing tool call: raw='{COUNT}', err=invalid"}))
    assert ask().value == 4


def test_behind_a_gateway_the_question_outlasts_the_oldest_messages(ask, model):
    def dropping(request):
        system, *rest = request["messages"]
        while len(rest) > 1 and size({"messages": [system, *rest]}) > 4096 * 3:
            del rest[0]
        if len(model.requests) < 5:
            return NOISE
        assert len(rest) < len(request["messages"]) - 1
        return block(COUNT if QUESTION in str(rest) else "final_answer(df.paid.sum())")

    model.says(dropping)
    assert ask(QUESTION).value == 4


@pytest.mark.parametrize("runs_on", ["", "And so on. " * 200], ids=["ends", "runs on"])
def test_behind_a_gateway_a_prompt_that_was_cut_gives_no_answer(ask, model, runs_on):
    model.says(Stream(f"<think>Hm.</think>{block(COUNT)}{runs_on}", prompt_tokens=4096))
    answer = ask("A long question? " * 1200)
    assert (answer.status, answer.cells) == ("limit", [])
    assert "read only 4,096 tokens" in answer.text and "OLLAMA_CONTEXT_LENGTH" in answer.text
