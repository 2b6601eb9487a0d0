"""The table of options, and the Python keywords that derive from it."""

import inspect
from dataclasses import fields
from pathlib import Path

import pytest

import codeact
from codeact.core.settings.layers import READ_KEYWORDS, resolve_settings
from codeact.core.settings.options import (
    OPTIONS,
    SETTINGS,
    AskKeywords,
    ReplayKeywords,
    ReportKeywords,
    Settings,
)


def test_every_setting_and_reading_keyword_has_a_row():
    names = {field.name for field in fields(Settings)} - {"reading"}
    assert names | {*READ_KEYWORDS} <= OPTIONS.keys()


@pytest.mark.parametrize(
    ("command", "function", "typed"),
    [
        ("ask", codeact.Analyst, AskKeywords),
        ("report", codeact.report, ReportKeywords),
        ("replay", codeact.replay, ReplayKeywords),
    ],
)
def test_the_typed_keywords_are_those_of_the_table(command, function, typed):
    taken = {name for name in (*SETTINGS, *READ_KEYWORDS) if command in OPTIONS[name].commands}
    assert set(typed.__annotations__) == taken - inspect.signature(function).parameters.keys()


@pytest.mark.parametrize(
    ("function", "keyword", "message"),
    [
        (codeact.ask, "privat", "'privat'. Did you mean 'private'"),
        (codeact.ask, "reading", "unexpected keyword argument 'reading'"),
        (codeact.report, "verify", "report got an unexpected keyword argument 'verify'"),
        (codeact.replay, "model", "replay got an unexpected keyword argument 'model'"),
    ],
)
def test_a_wrong_keyword_is_refused(function, keyword, message):
    with pytest.raises(TypeError, match=message):
        function("Why?", **{keyword: True})


def test_a_report_takes_an_engine_and_a_cache(monkeypatch):
    def stop(**given):
        raise SystemExit(resolve_settings(**given))

    monkeypatch.setattr("codeact.apps.api.report.settings_for", stop)
    with pytest.raises(SystemExit) as stopped:
        codeact.report("Why?", "orders", engine="sc://localhost:1", cache=False)
    assert (stopped.value.code.engine, stopped.value.code.caches) == ("sc://localhost:1", False)


def test_values_take_their_usual_form():
    settings = resolve_settings(
        max_tokens=1e6, memory=2**30, packages="folium", describe=Path("a.md"), model=Path("m.gguf")
    )
    assert settings == Settings(
        max_tokens=10**6, memory=str(2**30), packages=("folium",), describe="a.md", model="m.gguf"
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"private": "no"}, "--private takes true or false"),
        ({"max_steps": 2.5}, "--max-steps takes a whole number above zero"),
        ({"timeout": float("nan")}, "--timeout takes a number of seconds"),
        ({"timeout": "9"}, "--timeout takes a number of seconds"),
        ({"memory": "1m"}, "--memory takes a size of 512m or more"),
        ({"sandbox": "dokcer"}, 'Did you mean "docker"'),
        ({"plan_format": ["code"]}, "--plan-format takes one of code"),
        ({"packages": [1]}, "--package takes a list of names"),
        ({"roles": {"critic": None}}, "--role takes a model for each role"),
        ({"image": 3}, "--image takes a text"),
        ({"engine": "postgresql://ada:secret@localhost"}, "--engine takes a Spark Connect"),
    ],
)
def test_a_bad_value_is_refused_and_not_quoted(given, message):
    with pytest.raises(codeact.InputError, match=message) as refused:
        resolve_settings(**given)
    assert "secret" not in str(refused.value)
