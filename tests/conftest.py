import functools
import os
from pathlib import Path

import commands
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


MARKERS = {
    "browser": "needs Chromium",
    "docker": "needs a Docker engine",
    "llama": "needs llama.cpp, and downloads a model",
    "spark": "starts a Spark cluster",
    "real_sandbox": "no forked kernel or command stands in for a newly started one",
}
MARKED_FIXTURES = {"small": "llama", "spark": "spark"}
MIN_EXAMPLES = 20


def pytest_addoption(parser):
    parser.addoption(
        "--all-examples", action="store_true", help="try all of Hypothesis's examples, not a fifth"
    )


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        for fixture in MARKED_FIXTURES.keys() & item.fixturenames:
            item.add_marker(MARKED_FIXTURES[fixture])
        # A file stays with one worker, and so do all tests that share the Docker engine.
        is_shared = item.get_closest_marker("docker") or item.path.stem == "test_leftovers"
        item.add_marker(pytest.mark.xdist_group("docker" if is_shared else item.path.stem))
    if not config.getoption("--all-examples"):
        for test in filter(hypothesis.is_hypothesis_test, {item.function for item in items}):
            _try_fewer_examples(test)


def _try_fewer_examples(test):
    """A profile would not do, since it gives way to the number that a test states."""
    stated = test._hypothesis_internal_use_settings
    fewer = min(stated.max_examples, max(stated.max_examples // 5, MIN_EXAMPLES))
    test._hypothesis_internal_use_settings = hypothesis.settings(stated, max_examples=fewer)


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


@pytest.fixture(params=[pytest.param("docker", marks=pytest.mark.docker), "bubblewrap"])
def sandbox(request, require):
    return require(request.param)


def _may_fork(request):
    """Whether a test can do with forks, which are quick but skip imports and containment."""
    is_kernel_test = request.path.parent == ROOT / "tests" / "kernel"
    is_marked = request.node.get_closest_marker("real_sandbox")
    return not (is_kernel_test or is_marked or "sandbox" in request.fixturenames)


@pytest.fixture
def forking_launcher(request):
    """The launcher that stands in for bubblewrap in this test, or None."""
    if "any_sandbox" in request.fixturenames and _may_fork(request) and not _problem("bubblewrap"):
        return ForkingLauncher(preloads_charts=request.path.parent.name == "report")
    return None


@pytest.fixture
def any_sandbox(require, forking_launcher, monkeypatch):
    """The name of a sandbox that works here."""
    name = require("docker" if _problem("bubblewrap") else "bubblewrap")
    if forking_launcher:
        monkeypatch.setattr(choose, "Bubblewrap", lambda packages: forking_launcher)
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
def start(model, any_sandbox):
    """Starts a quiet Analyst on the scripted model."""

    def start(*files, **options):
        options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False, **options}
        return codeact.Analyst(*files, **options)

    return start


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
def cli(request, forking_launcher):
    def cli(*arguments, typed="", **environment):
        command = [*map(str, arguments)], typed, {**os.environ, **environment}
        if _may_fork(request):
            return commands.run_forked(*command, forking_launcher)
        return commands.run_new(*command)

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
