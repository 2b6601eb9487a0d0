import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import docker
import pytest
from kernels import use_context
from scripted import block

from codeact.core.errors import SandboxError
from codeact.kernel.launchers.choose import find_launcher
from codeact.kernel.launchers.docker import Docker

pytestmark = pytest.mark.docker


@pytest.fixture
def launcher(require):
    require("docker")
    return Docker()


def test_the_engine_holds_every_limit_and_nothing_is_left(launcher, tmp_path):
    (tmp_path / "data").mkdir()
    api = docker.from_env().api
    container = launcher.launch(tmp_path, 2**29)
    try:
        found = api.inspect_container(container._name)
    finally:
        container.stop()
    host = found["HostConfig"]
    assert (host["NetworkMode"], host["ReadonlyRootfs"], host["CapDrop"]) == ("none", True, ["ALL"])
    assert (host["Memory"], host["MemorySwap"], host["PidsLimit"]) == (2**29, 2**29, 256)
    assert host["NanoCpus"] > 0 and host["LogConfig"]["Type"] == "none" and host["AutoRemove"]
    assert [(mount["Source"], mount["RW"]) for mount in found["Mounts"]] == [(str(tmp_path), False)]
    assert found["Config"]["StdinOnce"] and "codeact.sandbox" in found["Config"]["Labels"]
    assert not api.containers(filters={"id": container._name})


def test_the_tag_follows_the_content_and_a_failed_build_names_the_fix(launcher, monkeypatch):
    monkeypatch.setenv("CODEACT_BASE_IMAGE", "Not A Name")
    other = Docker()
    assert other.image.tag != launcher.image.tag
    with pytest.raises(SandboxError, match="--sandbox bubblewrap"):
        other.prepare(print)


@pytest.fixture
def engine(monkeypatch):
    """An engine on another machine: it describes itself, and cannot see our folders."""
    state = SimpleNamespace(info={"NCPU": 2}, created=[], has_image=True)

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self):
            pages = {"version": {"ApiVersion": "1.41"}, "info": state.info}
            listed = [{"Id": "an image"}] * ("/images/" in self.path and state.has_image)
            self.answer(200, pages.get(self.path.rpartition("/")[2], listed))

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if "/build" in self.path:
                self.answer(500, {"message": "the registry cannot be reached"})
                return
            state.created.append(json.loads(body))
            self.answer(400, {"message": "bind source path does not exist"})

        def do_DELETE(self):
            self.answer(404, {"message": "no such container"})

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.address = f"tcp://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DOCKER_HOST", state.address)
        yield state
        server.shutdown()


@pytest.mark.parametrize(
    "info",
    [
        dict.fromkeys(("MemoryLimit", "CpuCfsQuota", "PidsLimit"), False),
        {"CgroupDriver": "none", "MemoryLimit": True},
    ],
)
def test_an_engine_that_ignores_limits_is_reported_and_the_bridge_watches(engine, tmp_path, info):
    engine.info |= info
    notices = []
    Docker().prepare(notices.append)
    assert len(notices) == 3 and all("cgroup v2" in notice.text for notice in notices)
    with pytest.raises(SandboxError):
        Docker().launch(tmp_path, 2**29)
    options = json.loads(engine.created[0]["Cmd"][0])
    assert options["watch"] and options["rlimits"] == {"RLIMIT_DATA": 2**29}


def test_selinux_relabels_only_our_copies_and_a_remote_engine_is_named(engine, tmp_path):
    engine.info["SecurityOptions"] = ["name=selinux"]
    with pytest.raises(SandboxError, match="cannot see this machine's files"):
        Docker().launch(tmp_path / "copies", 2**29)
    assert engine.created[0]["HostConfig"]["Binds"] == [f"{tmp_path}/copies:/inputs:ro,z"]


def test_the_current_context_is_followed(engine, tmp_path, monkeypatch):
    use_context(engine.address, tmp_path, monkeypatch)
    engine.info["PidsLimit"] = False
    assert Docker().gaps() == ["processes are not limited (rootless Docker needs cgroup v2)"]


def test_a_build_goes_on_without_a_credential_helper_that_is_gone(engine, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"auths": {}, "credsStore": "codeact-absent"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.delenv("CODEACT_WHEELS", raising=False)
    engine.has_image = False
    with pytest.raises(SandboxError, match="the registry cannot be reached"):
        Docker().prepare(print)


@pytest.mark.parametrize(("has_image", "cause"), [(True, "bind source"), (False, "the registry")])
def test_auto_takes_bubblewrap_when_the_engine_fails(
    engine, require, cli, model, sales, has_image, cause
):
    require("bubblewrap")
    engine.has_image = has_image
    model.says(block("final_answer(len(df))"))
    command = ("ask", "How many?", sales, "--base-url", model.url, "--json")
    done = cli(*command, CODEACT_WHEELS="")
    assert [json.loads(done.stdout)[key] for key in ("value", "sandbox")] == [4, "bubblewrap"]
    assert "runs in bubblewrap, since Docker cannot" in done.stderr and cause in done.stderr
    if has_image:
        assert json.loads(cli("replay", "last", "--json").stdout)["sandbox"] == "bubblewrap"


def test_auto_takes_bubblewrap_when_no_kernel_starts_in_the_container(
    launcher, require, ask, model, tmp_path, monkeypatch
):
    require("bubblewrap")
    (unshared := tmp_path / "unshared").mkdir()
    launch = Docker.launch  # Colima mounts an empty folder in the place of one that it cannot see.
    monkeypatch.setattr(Docker, "launch", lambda self, _, memory: launch(self, unshared, memory))
    model.says(block("final_answer(len(df))"))
    answer = ask(sandbox="auto")
    assert (answer.value, answer.to_dict()["sandbox"]) == (4, "bubblewrap")


def test_a_sandbox_that_was_named_or_has_worked_is_kept(engine):
    worked = find_launcher("auto", print)
    worked.confirm()
    for launcher in (worked, find_launcher("docker", print)):
        assert not launcher.fall_back(SandboxError()) and launcher.name == "docker"
