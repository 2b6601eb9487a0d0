import functools
import os
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
from forking import ForkingLauncher
from grounding import Player
from scripted import Scripted

import codeact
from codeact.core.threads import blocking
from codeact.kernel.launchers import choose

ROOT = Path(__file__).resolve().parent.parent

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# The hub's downloads are kept between runs, although each test gets a cache of its own.
os.environ.setdefault(
    "HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface"))
)


def pytest_configure(config):
    config.addinivalue_line("markers", "real_sandbox: no forked kernel stands in for the sandbox")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays with one worker, and so do all tests that share the Docker engine."""
    for item in items:
        is_docker = "docker" in item.nodeid or item.path.stem == "test_leftovers"
        item.add_marker(pytest.mark.xdist_group("docker" if is_docker else item.path.stem))


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's key, endpoint or cache."""
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "AZURE_OPENAI_"))]:
        monkeypatch.delenv(name)
    for name in ("CODEACT_MODEL", "CODEACT_SANDBOX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in ("CODEACT_KEEP_RUNS", "CODEACT_CONFIG", "TAVILY_API_KEY", "TAVILY_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    for name in ("CODEACT_GOOGLE_CLIENT", "CODEACT_GOOGLE_API"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


def _unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def unavailable():
    """Skips on a developer's machine, and fails in CI, where everything must be there."""
    return _unavailable


@functools.cache
def _problem(name):
    try:
        choose.find_launcher(name, print).prepare(print)
    except codeact.SandboxError as error:
        return str(error)


@pytest.fixture(scope="session")
def require():
    def require(name):
        if problem := _problem(name):
            _unavailable(problem)
        return name

    return require


@pytest.fixture(params=["docker", "bubblewrap"])
def sandbox(request, require):
    return require(request.param)


@pytest.fixture
def any_sandbox(require, request, monkeypatch):
    """The name of a sandbox that works here.

    Within this process, a much quicker forked kernel takes bubblewrap's place. It does not for the
    tests of the kernel itself, nor for those that are marked `real_sandbox`.
    """
    name = require("docker" if _problem("bubblewrap") else "bubblewrap")
    is_kernel_test = request.path.parent == ROOT / "tests" / "kernel"
    is_real = is_kernel_test or request.node.get_closest_marker("real_sandbox")
    if name == "bubblewrap" and not is_real and "sandbox" not in request.fixturenames:
        launcher = ForkingLauncher(preloads_charts=request.path.parent.name == "report")
        monkeypatch.setattr(choose, "Bubblewrap", lambda packages: launcher)
    return name


@pytest.fixture
def model():
    server = Scripted()
    yield server
    server.close()


@pytest.fixture
def sales(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text(
        "date,drink,paid,card\n"
        "2025-03-01,Latte,3.5,A-1\n"
        "2025-03-10,Mocha,4.0,\n"
        "2025-03-18,Latte,3.75,A-2\n"
        "2025-03-23,Tea,2.0,A-1\n"
    )
    return path


@pytest.fixture
def ask(model, sales, any_sandbox):
    def ask(question="How much?", *files, **options):
        options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False, **options}
        return codeact.ask(question, *(files or [sales]), **options)

    return ask


@pytest.fixture
def ready(model, any_sandbox, monkeypatch):
    """The command line finds the scripted model and a sandbox."""
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("CODEACT_MODEL", "named")
    monkeypatch.setenv("CODEACT_SANDBOX", any_sandbox)


@pytest.fixture(scope="session")
def judge(require, tmp_path_factory):
    """The review's outcome for replies about the sample tables, from one shared kernel."""
    name = require("docker" if _problem("bubblewrap") else "bubblewrap")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        player = Player(name)
    yield lambda *replies, question="What?": blocking(player.play(question, replies))
    blocking(player.close())


@pytest.fixture
def cli():
    def cli(*arguments, typed="", **environment):
        command = [sys.executable, "-m", "codeact", *map(str, arguments)]
        environment = {**os.environ, **environment}
        return subprocess.run(
            command, input=typed, capture_output=True, text=True, env=environment, timeout=600
        )

    return cli


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder
