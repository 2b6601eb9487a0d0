import re
import shlex
import subprocess
import sys
from importlib import metadata

import pytest

from codeact.apps.cli import cli, run
from codeact.core.settings.options import OPTIONS

NAMES = [name for name, command in cli.commands.items() if not command.hidden]


@pytest.mark.parametrize("name", ["", *NAMES])
def test_help_has_every_option_and_examples_that_parse(name, capsys):
    assert run([*name.split(), "--help"]) == 0
    page = capsys.readouterr().out
    flags = [f"--{option.key}" for option in OPTIONS.values() if name in option.commands]
    assert [word for word in (flags if name else NAMES) if word not in page] == []
    lines = re.findall(r"(?m)(?:^ +|\$\()codeact ([^>)\n]+)", page.replace("\\\n", ""))
    assert len(lines) >= 2
    for command, *words in map(shlex.split, lines):
        assert command == (name or command)
        cli.commands[command].make_context(command, words, **cli.context_settings)


def test_version(capsys):
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"codeact {metadata.version('codeact')}\n"


def test_a_flag_is_not_taken_for_a_forgotten_value(capsys):
    assert run(["ask", "Why?", "sales.csv", "--save", "--private"]) == 2
    assert "--save needs a value before --private" in capsys.readouterr().err


def test_tab_help_and_a_typo_load_no_large_library():
    program = """
import sys
from codeact.apps.cli import run
run(["__complete", "fish", "ask", "--model", ""]), run(["ask", "--help"]), run(["ask", "--modle"])
large = {"pandas", "pyarrow", "numpy", "pydantic", "openai", "docker", "rich"}
assert not large & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search("No such option '--modle'.*'--model'", done.stderr)
