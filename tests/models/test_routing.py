"""Where a request and its key go. OpenAI's own address is only ever resolved, and never called."""

import asyncio
import os
from pathlib import Path

import pytest
from configs import write_config
from roles import agreeable
from scripted import Scripted, block, refusal

import codeact
from codeact.core.network import bypass_proxy_if_local, is_loopback
from codeact.core.settings.layers import resolve_settings
from codeact.models.choose import model_for
from codeact.models.embedded import model as embedded

OPENAIS, GATEWAYS, AZURES = "sk-proj-0123456789", "sk-gateway-0123456789", "azure-0123456789"


@pytest.fixture(autouse=True)
def answering(model, monkeypatch):
    model.says("OK")
    monkeypatch.setattr(embedded, "find_spec", lambda name: True)


@pytest.fixture
def other():
    server = Scripted()
    server.says("OK")
    yield server
    server.close()


@pytest.fixture
def environment(monkeypatch):
    def environment(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return environment


def host(name=None, **given):
    return model_for(resolve_settings(**given), name).host


def call(**given):
    async def check(found):
        try:
            assert found.host.startswith(("127.", "localhost", "model.invalid"))
            await found.check()
        finally:
            await found.close()

    asyncio.run(check(model_for(resolve_settings(**given))))


def test_openai_api_base_is_honoured_for_every_model(model, environment):
    environment(OPENAI_API_BASE=model.url, OPENAI_API_KEY=GATEWAYS)
    write_config('[models.fast]\nmodel = "small"')
    for name in (None, "fast", "maker/large"):
        call(model=name)
        assert host(name, model="embedded") == (name and model.url.split("/")[2])
    assert [request["model"] for request in model.requests][1:] == ["small", "maker/large"]
    assert model.keys == [f"Bearer {GATEWAYS}"] * 3


@pytest.mark.parametrize("variable", ["OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"])
def test_roles_compare_and_doctor_follow_it_and_save_no_secret(
    cli, model, sales, any_sandbox, environment, variable
):
    url = model.url.replace("//", "//ada:hunter2@")
    environment(**{variable: url}, OPENAI_API_KEY=GATEWAYS, CODEACT_SANDBOX=any_sandbox)
    assert {host("main"), host("second")} == {model.url.split("/")[2]}
    answer = block("final_answer(len(df))")
    model.says(lambda request: agreeable(request) if request["model"] == "second" else answer)
    Path("q.jsonl").write_text('{"question": "How many?", "files": ["sales.csv"], "answer": 4}')
    role = ("--strategy", "reflect", "--role", "critic=second", "--save", "run.jsonl")
    commands = [
        cli("ask", "How many?", sales, "--model", "main", *role),
        cli("compare", "q.jsonl", "--model", "third", "--plan-format", "code", "--out", "scores"),
        cli("doctor", "--model", "fourth"),
    ]
    assert [done.returncode for done in commands] == [0, 0, 0]
    assert [request["model"] for request in model.requests] == ["main", "second", "third", "fourth"]
    saved = [path.read_text() for path in Path().rglob("*.json*")]
    everything = "".join([*saved, *(done.stdout + done.stderr for done in commands)])
    assert "hunter2" not in everything
    assert GATEWAYS not in everything


@pytest.mark.parametrize("variable", ["OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"])
def test_a_variable_of_other_tools_yields_to_ours_and_is_never_passed_over(environment, variable):
    environment(**{variable: "gateway.invalid"}, OPENAI_API_KEY=GATEWAYS)
    with pytest.raises(codeact.InputError, match=f"{variable} must be an address"):
        host(model="gpt-6-luna")
    write_config('base-url = "http://file.invalid/v1"')
    assert host(model="m") == "file.invalid"
    environment(OPENAI_BASE_URL="http://ours.invalid/v1")
    assert host(model="m") == "ours.invalid"


DATED = "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
V1 = "/openai/v1/chat/completions"


@pytest.mark.parametrize(
    ("suffix", "variables", "path", "credentials"),
    [
        ("/", {}, V1, (f"Bearer {AZURES}", None)),
        ("/openai/v1/", {"OPENAI_API_VERSION": "2024-10-21"}, V1, (f"Bearer {AZURES}", None)),
        ("", {"OPENAI_API_VERSION": "2024-10-21"}, DATED, (None, AZURES)),
        (DATED, {}, DATED, (None, AZURES)),
        (DATED, {"AZURE_OPENAI_AD_TOKEN": "token-123"}, DATED, ("Bearer token-123", None)),
    ],
)
def test_azure(model, environment, suffix, variables, path, credentials):
    environment(AZURE_OPENAI_ENDPOINT=model.url.removesuffix("/v1") + suffix, **variables)
    environment(AZURE_OPENAI_API_KEY=AZURES, OPENAI_API_KEY=OPENAIS)
    environment(OPENAI_CUSTOM_HEADERS=f"Authorization: Bearer {OPENAIS}")
    call(model="mine")
    assert (model.paths, (model.keys[0], model.headers[0]["api-key"])) == ([path], credentials)


def test_azure_by_the_older_variables(model, environment):
    environment(OPENAI_API_BASE=model.url.removesuffix("/v1"), OPENAI_API_TYPE="azure")
    environment(OPENAI_API_KEY=AZURES, OPENAI_API_VERSION="2024-10-21")
    call(model="mine")
    assert (model.paths, model.headers[0]["api-key"]) == ([DATED], AZURES)


def test_azure_needs_a_deployment_and_takes_no_local_model(environment):
    environment(AZURE_OPENAI_ENDPOINT="https://azure.invalid")
    assert host() is None
    environment(AZURE_OPENAI_API_KEY=AZURES, OPENAI_API_KEY=OPENAIS)
    assert host(model="owner/name") is None
    with pytest.raises(codeact.ModelError, match="deployment's name as --model"):
        host()


@pytest.mark.parametrize("key", [OPENAIS, "sk-svcacct-012345", "sk-0123T3BlbkFJ4567"])
def test_openais_key_goes_only_where_it_was_paired(model, other, environment, key):
    environment(OPENAI_API_KEY=key)
    other.says(refusal(401, "No key"), "OK")
    with pytest.raises(codeact.ModelError, match="OpenAI's own keys, so it was not sent"):
        call(model="m", base_url=other.url)
    write_config(f'base-url = "{model.url}"')
    call(model="m")
    call(model="m", base_url=other.url)
    write_config("")
    for variable in ("OPENAI_API_BASE", "OPENAI_BASE_URL"):
        environment(**{variable: model.url})
        call(model="m", base_url=model.url + "/")
        call(model="m", base_url=other.url)
    assert (model.keys, other.keys) == ([f"Bearer {key}"] * 3, ["Bearer unused"] * 4)


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        (None, True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.invalid/v1", False),
        ("https://api.openai.com@gateway.invalid/v1", False),
    ],
)
def test_which_addresses_are_openais(environment, url, is_sent):
    environment(OPENAI_API_KEY=OPENAIS)
    assert bool(resolve_settings(base_url=url).endpoint_of("m").key) == is_sent


def test_what_the_sdk_reads_from_the_environment_goes_only_with_the_key(model, other, environment):
    environment(OPENAI_API_KEY=OPENAIS, OPENAI_BASE_URL=model.url, OPENAI_ADMIN_KEY="secret-1")
    environment(OPENAI_ORG_ID="secret-2", OPENAI_PROJECT_ID="secret-3")
    environment(OPENAI_CUSTOM_HEADERS="x-team: secret-4\nopenai-organization: secret-2")
    call(model="m")
    call(model="m", base_url=other.url)
    sent = sorted(value for value in model.headers[0].values() if "secret" in value)
    assert sent == ["secret-2", "secret-3", "secret-4"]
    assert not [value for value in other.headers[0].values() if "secret" in value or "sk-" in value]


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"])
def test_only_a_remote_endpoint_is_called_through_the_proxy(model, other, monkeypatch, variable):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv(variable, other.url.removesuffix("/v1"))
    for spelling in ("127.0.0.1", "localhost", "127.1"):
        call(model="m", base_url=model.url.replace("127.0.0.1", spelling))
    call(model="m", base_url="http://model.invalid/v1")
    assert (len(model.paths), other.paths) == (3, ["http://model.invalid/v1/chat/completions"])


def test_the_spellings_of_loopback():
    here = "LOCALHOST localhost. a.localhost 127.8.9.1 0x7f.1 2130706433 0.0.0.0 ::1 ::ffff:7f00:1"
    elsewhere = "localhost.invalid 127.0.0.1.invalid 128.0.0.1 10.0.0.1 ::2 mylocalhost"
    assert [*filter(is_loopback, f"{here} {elsewhere}".split())] == here.split()


def test_other_clients_are_told_through_no_proxy(environment):
    environment(no_proxy="", NO_PROXY="corp.invalid")
    for url in ("tcp://127.0.0.1:2375", "sc://127.0.0.1", "sc://far.invalid", "unix:///a", None):
        bypass_proxy_if_local(url)
    assert os.environ["no_proxy"] == "corp.invalid,127.0.0.1"


def test_weights_on_this_machine_go_to_an_endpoint_only_by_the_command(environment):
    Path("weights").mkdir()
    for name in ("private.gguf", "weights/model.safetensors"):
        Path(name).touch()
    environment(OPENAI_API_KEY=GATEWAYS)
    assert host(model="weights") is None
    environment(OPENAI_BASE_URL="http://gateway.invalid/v1")
    for name in ("private.gguf", "weights", "./mistyped.gguf"):
        assert host(model=name) is None
        assert host(name, model="main", base_url="http://vllm.invalid/v1") is None
        assert host(model=name, base_url="http://vllm.invalid/v1") == "vllm.invalid"
    assert host(model="on-the-server.gguf") == "gateway.invalid"


def test_another_makers_model_is_not_sent_to_openai(environment):
    environment(OPENAI_API_KEY=OPENAIS)
    for name in ("qwen3:8b", "mine:latest", "llama3.2", "Mixtral-8x7B", "claude-4", "gpt-oss-20b"):
        with pytest.raises(codeact.ModelError, match="Give its server as --base-url"):
            host(model=name)
    for name in ("gpt-6-luna", "o4-mini", "ft:gpt-4o:acme:llama-farm:1", "chatgpt-4o-latest"):
        assert host(model=name) == "api.openai.com"


@pytest.mark.parametrize(
    "address",
    [
        "oracle://ada:hunter2@db.invalid/sales",
        "mssql+pyodbc://ada:hun/ter2@x@db.invalid/sales",
        "ftp://hunter2@files.invalid/sales.csv",
        "oracle://db.invalid/sales?user=ada&password=hunter2",
    ],
)
def test_a_refused_address_is_named_without_its_password(model, address):
    model.says(block("final_answer(1)"))
    with pytest.raises(codeact.InputError) as refused:
        codeact.ask("How much?", address, base_url=model.url, progress=False)
    assert "ter2" not in str(refused.value)
