"""What the settings file holds, where it lies, and what lies over it."""

import re
from dataclasses import asdict

import pytest
from configs import write_config

from codeact import InputError
from codeact.core.settings.endpoints import Endpoint
from codeact.core.settings.file import examine_config
from codeact.core.settings.layers import resolve_settings
from codeact.core.settings.options import PLAN_FORMATS, Settings
from codeact.core.settings.schema import FILE_OPTIONS

KEY = "sk-abcdefghij0123456789abcdefghij"


@pytest.fixture
def first_version(root, monkeypatch):
    monkeypatch.setenv("CODEACT_CONFIG", str(root / "tests/fixtures/config-v1.toml"))


def test_the_first_version_is_read(first_version):
    settings = resolve_settings()
    assert settings == Settings(
        model="work",
        base_url="http://localhost:8000/v1",
        roles={"critic": "local"},
        private=True,
        plan_format="json",
        tools="basic",
        strategy="reflect",
        max_steps=12,
        max_tokens=50_000,
        sandbox="docker",
        image="team/analysis:3",
        packages=("geopandas", "shapely>=2"),
        timeout=90,
        memory="8g",
        verify=True,
        keep=False,
    )
    assert [settings.endpoint_of(name) for name in ("work", "local", "small-1.5")] == [
        Endpoint("large", "https://gateway.example/v1", "WORK_API_KEY", "work"),
        Endpoint("qwen3", "http://localhost:11434/v1", None, "local"),
        Endpoint("small", "http://localhost:8000/v1"),
    ]
    assert "gateway" not in str(asdict(settings))


def test_a_flag_lies_over_the_environment_over_the_file(first_version, monkeypatch):
    monkeypatch.setenv("CODEACT_MODEL", "local")
    monkeypatch.setenv("CODEACT_SANDBOX", "auto")
    chosen = resolve_settings(sandbox="docker", private=False, keep=None, packages=["folium"])
    assert (chosen.model, chosen.sandbox, chosen.memory) == ("local", "docker", "8g")
    assert (chosen.private, chosen.keep, chosen.packages) == (False, False, ("folium",))
    plain = resolve_settings(image="", packages=[""])
    assert (plain.image, plain.packages) == (None, ())


def test_a_default_that_does_not_fit_steps_aside(first_version):
    chosen = resolve_settings(sandbox="bubblewrap", strategy="lats", roles={"judge": "work"})
    assert (chosen.image, chosen.roles) == (None, {"judge": "work"})


def test_the_working_folder_has_no_say(tmp_path, monkeypatch):
    for name in ("config.toml", "codeact.toml", "here/codeact/config.toml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text('sandbox = "none"')
    assert resolve_settings() == Settings()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", "here")
    assert not examine_config().values


def test_a_strategy_of_your_own_lies_beside_the_file():
    path = write_config('strategy = "flows.py:audit"\nrole.auditor = "m"')
    chosen = resolve_settings()
    assert (chosen.strategy, chosen.roles) == (f"{path.parent}/flows.py:audit", {"auditor": "m"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_what_a_windows_editor_saves(encoding):
    write_config("").write_bytes("# für mich\r\nmax_steps = 3\r\n".encode(encoding))
    assert resolve_settings().max_steps == 3


def test_a_file_that_is_meant_but_not_found(monkeypatch):
    path = write_config("private = true")
    path.rename(path.with_suffix(".toml.txt"))
    with pytest.raises(InputError, match=r"config\.toml\.txt .* Rename it"):
        resolve_settings()
    monkeypatch.setenv("CODEACT_CONFIG", str(path))
    with pytest.raises(InputError, match=r"No such file.*Check CODEACT_CONFIG"):
        resolve_settings()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("privat = true", "privat is no setting. Did you mean private?"),
        ('private = "true"', "private takes true or false, with no quotes"),
        ("max-steps = true", "max-steps takes a whole number"),
        ("timeout = nan", "timeout takes a number of seconds"),
        ("memory = 4", 'a size of 512m or more, such as "4g"'),
        ('sandbox = "dokcer"', 'Did you mean "docker"?'),
        ("package = [1]", "package takes a list of names"),
        ('base-url = "localhost:8000"', "base-url takes an address"),
        ('strategy = "flows:audit"', "by its file"),
        ('role.critik = "m"', "Did you mean critic?"),
        ("max_steps = 1\nmax-steps = 2", "max-steps is given twice, once as max_steps"),
        ("no-keep = true", "Write keep = false"),
        ('date-order = "dmy"', "Give it as --date-order"),
        ("[defaults]\nprivate = true", "Defaults go at the top"),
        ('[model.a]\nmodel = "m"', "Did you mean [models.NAME]?"),
        ('[models.a]\nmodel = "m"\nprivate = true', "Move private to the top"),
        ('[models.a]\nmodel = "m"\nbaseurl = "http://a"', "Did you mean base-url?"),
        ('[models.qwen2.5]\nmodel = "m"', 'Write [models."qwen2.5"]'),
        ('[models.a]\nbase-url = "http://a"', "models.a needs model"),
        ('[models.a]\nmodel = "m"\napi-key-env = "A_KEY"', "the base-url that its key is for"),
        (f'[models.a]\napi-key-env = "{KEY}"', "never the key itself"),
        (f'api-key = "{KEY}"', "Keys do not go in this file"),
        (f'model = "{KEY}"', "model seems to hold a key"),
        (f"model = {KEY}", "model is not valid TOML"),
        ("version = 2\nnews = 1", "this codeact reads 1. Upgrade"),
        ('[role]\ncritic = "m"\nprivate = true', "Move private to the top"),
        ('[models.embedded]\nmodel = "m"', "models.embedded needs another name"),
        ("[models.a]\nmodel = 1", "models.a.model takes a text, in quotes"),
        ('models.a = "m"', "models.a must be a table"),
        ('models = "m"', "Did you mean model?"),
        ("private = 1", "private takes true or false"),
        ('image = ""', "image is empty"),
        (f'package = ["{KEY}"]', "package seems to hold a key"),
        (f"{KEY} = 1", "a line begins with a key"),
        ("a = 1\nb = 2", "`codeact doctor` lists the other faults"),
    ],
)
def test_a_fault_is_one_line_with_the_file_and_the_fix(text, said):
    path = write_config(text)
    with pytest.raises(InputError, match=re.escape(said)) as caught:
        resolve_settings()
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message and KEY not in message


def test_the_plan_formats_are_those_that_exist():
    from codeact.agent.formats import FORMATS

    assert tuple(FORMATS) == PLAN_FORMATS


def test_the_manual_has_every_key_and_examples_that_are_sound(root):
    manual = (root / "docs/settings.md").read_text()
    assert [key for key in FILE_OPTIONS if key not in manual] == []
    for example in re.findall(r"(?s)```toml\n(.*?)```", manual):
        write_config(example)
        assert examine_config().faults == []
