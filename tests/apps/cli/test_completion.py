import os
import shutil
import sys
from pathlib import Path

import pexpect
import pytest
from configs import write_config

from codeact.apps.cli import run


@pytest.fixture(autouse=True)
def named():
    write_config('typo = 1\n[models]\nwork.model = "large"\nlocal.model = "small"')


@pytest.mark.parametrize(
    ("line", "offered", "paths"),
    [
        ("c", "cache chat compare completion", "none"),
        ("--v", "--version", "none"),
        ("ask ", "", "none"),
        ("ask --json --model work question ", "", "files"),
        ("ask question -- --", "", "files"),
        (
            "ask --no-",
            "--no-keep --no-verify --no-confirm --no-private --no-guide --no-stack --no-cache",
            "none",
        ),
        ("chat --model ", "work local embedded", "none"),
        ("chat --resume ", "last", "files"),
        ("ask --strategy=ref", "--strategy=reflect --strategy=reflexion", "none"),
        ("ask --role critic=w", "critic=work", "none"),
        ("compare --plan-format code,xml,", "code,xml,json code,xml,text", "none"),
        ("compare --out ", "", "folders"),
        ("inspect --type zip=t", "zip=text", "none"),
        ("export last out.py --f", "--force", "none"),
        ("ask --save=a,b", "", "files"),
        ("report --role w", "writer=", "none"),
        ("compare --strategy act,a", "act,all", "none"),
    ],
)
def test_what_tab_offers(line, offered, paths, capsys):
    assert run(["__complete", "fish", *line.split(" ")]) == 0
    found, lead, *values = capsys.readouterr().out.splitlines()
    assert [lead + value.partition("\t")[0] for value in values] == offered.split()
    assert found == paths


# Each shell gets a function in the command's place, which prints the words that Tab has made.
_SHELLS = {
    "bash": ("--norc", """codeact() { printf '<%s>' "$@" end; }"""),
    "zsh": ("-f", """autoload -U compinit; compinit -Du; codeact() { printf '<%s>' "$@" end; }"""),
    "fish": ("--no-config", "function codeact; printf '<%s>' $argv end; end"),
}


@pytest.mark.parametrize("shell", _SHELLS)
def test_tab_in_a_real_shell(shell, tmp_path, unavailable, capsys):
    if not shutil.which(shell):
        unavailable(f"{shell} is not installed")
    option, setup = _SHELLS[shell]
    (tmp_path / "my sales.csv").touch()
    run(["completion", shell])
    (tmp_path / "setup").write_text(f"{setup}\n{capsys.readouterr().out}")
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "XDG_CONFIG_HOME": os.environ["XDG_CONFIG_HOME"],
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "TERM": "dumb",
    }
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)  # else fish fills it
    with pexpect.spawn(shell, [option, "-i"], env=environment, encoding="utf-8") as terminal:
        terminal.sendline("source ./setup; printf '<%s>' ready")
        terminal.expect_exact("<ready>")
        terminal.sendline('codeact compare "How much?" my\t --model=work,l\t --role cri\tw\t')
        terminal.expect_exact("<end>")
        words = "<compare><How much?><my sales.csv><--model=work,local><--role><critic=work>"
        assert terminal.before.endswith(words)
