"""Two real endpoints, and which key arrives at each."""

import asyncio
import json

import pytest
from configs import write_config
from roles import agreeable
from scripted import Scripted, block, refusal

import codeact
from codeact.core.settings.layers import resolve_settings
from codeact.models.choose import model_for

COMMON, WORK = "common-0123456789", "work-0123456789"


@pytest.fixture
def work(model, monkeypatch):
    """Beside `model`, which stands for the common endpoint."""
    monkeypatch.setenv("OPENAI_API_KEY", COMMON)
    monkeypatch.setenv("WORK_KEY", WORK)
    server = Scripted()
    server.says("OK")
    model.says("OK")
    yield server
    server.close()


def models(url, variable="WORK_KEY"):
    return f"""
[models]
work = {{ model = "large", base-url = "{url}", api-key-env = "{variable}" }}
local = {{ model = "free", base-url = "{url}" }}
fast = {{ model = "small" }}
"""


def call(**given):
    async def check(client):
        try:
            await client.check()
        finally:
            await client.close()

    asyncio.run(check(model_for(resolve_settings(**given))))


def arrived(server):
    calls = zip(server.requests, server.keys, strict=True)
    return [(request["model"], key.removeprefix("Bearer ")) for request, key in calls]


def test_each_key_goes_to_its_own_endpoint(model, work, monkeypatch):
    write_config(models(work.url))
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    for name in ("work", "local", "fast", "other"):
        call(model=name)
    assert arrived(work) == [("large", WORK), ("free", "unused")]
    assert arrived(model) == [("small", COMMON), ("other", COMMON)]


@pytest.mark.parametrize("header", ["Authorization", "authorization"])
def test_the_common_headers_stay_with_the_common_endpoint(work, monkeypatch, header):
    write_config(models(work.url))
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"{header}: Bearer {COMMON}")
    call(model="work")
    call(model="local")
    assert arrived(work) == [("large", WORK), ("free", "unused")]


def test_a_model_that_is_moved_leaves_its_key_behind(model, work, monkeypatch):
    write_config('model = "work"' + models(work.url))
    call(base_url=model.url)
    call(base_url=work.url + "/")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    call()
    assert (arrived(model), arrived(work)) == ([("large", COMMON)], [("large", WORK)] * 2)


def test_the_common_key_can_be_tied_to_one_address(model, work):
    write_config(models(work.url, "OPENAI_API_KEY"))
    call(model="work")
    model.says(refusal(401, "No key"))
    with pytest.raises(codeact.ModelError, match="keeps OPENAI_API_KEY for the model work"):
        call(model="other", base_url=model.url)
    assert (arrived(work), arrived(model)) == ([("large", COMMON)], [("other", "unused")])


def test_a_wrong_or_missing_key_names_its_own_variable(work, monkeypatch):
    write_config(models(work.url))
    work.says(refusal(401, f"Bad key {WORK}"))
    with pytest.raises(codeact.ModelError, match=r"Bad key \[key\]\). Check WORK_KEY"):
        call(model="work")
    monkeypatch.delenv("WORK_KEY")
    with pytest.raises(codeact.ModelError, match="WORK_KEY, which is not set"):
        call(model="work")
    assert len(work.requests) == 1


def test_a_mistyped_name_is_not_taken_for_one_of_openais(work):
    write_config(models(work.url) + f'gpt4 = {{ model = "m", base-url = "{work.url}" }}')
    with pytest.raises(codeact.ModelError, match="Did you mean local"):
        model_for(resolve_settings(model="locl"))
    assert model_for(resolve_settings(model="gpt-4o")).host == "api.openai.com"


def test_python_follows_the_file_and_each_role_has_its_key(model, work, sales, any_sandbox):
    write_config(
        f'model = "fast"\nbase-url = "{model.url}"\nsandbox = "{any_sandbox}"\n'
        f'strategy = "reflect"\nrole.critic = "work"\n{models(work.url)}'
    )
    model.says(block("final_answer(df.paid.sum())"))
    work.says(agreeable)
    answer = codeact.ask("How much?", sales, progress=False, save="run.jsonl")
    assert (answer.value, answer.sandbox) == (13.25, any_sandbox)
    assert (arrived(model), arrived(work)) == ([("small", COMMON)], [("large", WORK)])
    assert "0123456789" not in sales.with_name("run.jsonl").read_text()


def test_the_command_line_follows_the_file(work, sales, any_sandbox, capsys):
    from codeact.apps.cli import run

    write_config(f'model = "work"\nprivate = true\nsandbox = "docker"\n{models(work.url)}')
    work.says(block("final_answer(len(df))"))
    assert run(["ask", "How many?", str(sales), "--json", "--sandbox", any_sandbox]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["value"], result["model"], result["sandbox"]) == (4, "large", any_sandbox)
    assert arrived(work) == [("large", WORK)] and "Latte" not in str(work.requests)
