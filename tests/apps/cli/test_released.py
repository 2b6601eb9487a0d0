"""Every command line of version 0.1.0 is still taken. That version wrote the fixture."""

import json
from pathlib import Path

import pytest

from codeact.apps.cli import cli, run
from codeact.core.settings.layers import resolve_settings

RELEASED = json.loads((Path(__file__).parents[2] / "fixtures/command-line-0.1.0.json").read_text())


def parsed(command, *words):
    return cli.commands[command].make_context(command, [*words], **cli.context_settings).params


@pytest.mark.parametrize("command", RELEASED)
def test_every_flag_is_taken_before_and_among_the_arguments(command):
    arguments = [name.strip("[.]") for name in RELEASED[command]["arguments"]]
    bare = parsed(command, *arguments)
    for flag, kind in RELEASED[command]["flags"].items():
        values = {"switch": [], "int": ["3"], "float": ["2.5"], "str": ["a"], "repeated": ["a=b"]}
        words = [flag, *values[kind]]
        given = parsed(command, *words, *arguments)
        (name,) = (name for name in given if given[name] != bare[name])
        assert parsed(command, *arguments[:1], "=".join(words), *arguments[1:]) == given
        if kind == "repeated":
            assert len(parsed(command, *arguments, *words, flag, "c=d")[name]) == 2
        elif kind == "switch":
            assert given[name] is not flag.startswith("--no-")
        else:
            assert given[name] == {"int": 3, "float": 2.5, "str": "a"}[kind]


@pytest.mark.parametrize("start", ["ask q f", "chat f", "replay last", "compare", "doctor"])
def test_an_image_and_packages_reach_the_settings(start):
    given = parsed(*f"{start} --image mine --package a --package b>=2".split())
    settings = resolve_settings(image=given["image"], packages=given["packages"])
    assert (settings.image, settings.packages) == ("mine", ("a", "b>=2"))


@pytest.mark.parametrize(
    ("command", "message", "others"),
    [
        ("ask", "answer", {"status": "error", "value": None, "cells": [], "warnings": []}),
        ("replay", "answer", {"status": "error", "value": None, "cells": [], "warnings": []}),
        ("inspect", "error", {"tables": [], "warnings": []}),
        ("compare", "error", {"results": [], "differences": [], "trials": []}),
        ("report", "error", {"status": "error", "warnings": [], "files": []}),
    ],
)
def test_a_mistyped_flag_still_gives_the_json_object(command, message, others, capsys):
    assert run([command, "--nonsense", "--json"]) == 2
    out, err = capsys.readouterr()
    result = json.loads(out)
    assert {key: result[key] for key in others} == others
    assert err == f"Error: {result[message]}\n"


def test_the_short_help_flag(capsys):
    assert (run(["-h"]), run(["ask", "-h"])) == (0, 0)
    assert capsys.readouterr().out.count("Usage: codeact") == 2
