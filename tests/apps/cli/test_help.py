import re
import shlex
import subprocess
import sys
from importlib import metadata

import pytest

from codeact.apps.cli import run
from codeact.apps.cli.commands import COMMANDS
from codeact.apps.cli.given import choices_in
from codeact.apps.cli.parser import parse
from codeact.core.settings.layers import resolve_settings


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_has_every_option_and_examples_that_parse(name, capsys):
    assert run([*name.split(), "--help"]) == 0
    page, examples = capsys.readouterr().out.split("Examples:")
    flags = [flag for option in COMMANDS[name].options for flag in option.flags] if name else []
    assert [word for word in flags or ([name] if name else COMMANDS) if word not in page] == []
    lines = re.findall(r"codeact ([^`>)\n]+)(?![^\n]*`)", examples.replace("\\\n", ""))
    assert len(lines) >= 2
    for words in map(shlex.split, lines):
        assert parse(words).func is COMMANDS[name or words[0]].action


def test_version(capsys):
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"codeact {metadata.version('codeact')}\n"


@pytest.mark.parametrize("start", ["ask q f", "chat f", "replay last", "compare", "doctor"])
def test_an_image_and_packages_reach_the_settings(start):
    (given,) = parse(f"{start} --image mine --package a --package b>=2".split()).args
    settings = resolve_settings(**choices_in(given))
    assert (settings.image, settings.packages) == ("mine", ("a", "b>=2"))


def test_tab_help_and_a_typo_load_no_large_library():
    program = """
import sys
from codeact.apps.cli import run
run(["__complete", "fish", "ask", "--model", ""])
assert "typer" not in sys.modules
run(["ask", "--help"]), run(["ask", "--modle"])
assert not {"pandas", "pyarrow", "numpy", "httpx2", "docker", "rich"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "No such option: --modle (Possible options: --model" in done.stderr
