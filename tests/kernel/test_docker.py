import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import docker
import pytest

from codeact.core.errors import SandboxError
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
    state = SimpleNamespace(info={"NCPU": 2}, created=[])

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
            listed = [{"Id": "an image"}] * ("/images/" in self.path)
            self.answer(200, pages.get(self.path.rpartition("/")[2], listed))

        def do_POST(self):
            state.created.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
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
    folder = tmp_path / "docker/contexts/meta" / hashlib.sha256(b"other").hexdigest()
    folder.mkdir(parents=True)
    endpoints = {"docker": {"Host": engine.address, "SkipTLSVerify": False}}
    meta = {"Name": "other", "Metadata": {}, "Endpoints": endpoints}
    (folder / "meta.json").write_text(json.dumps(meta))
    (tmp_path / "docker/config.json").write_text('{"currentContext": "other"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    monkeypatch.delenv("DOCKER_HOST")
    engine.info["PidsLimit"] = False
    assert Docker().gaps() == ["processes are not limited (rootless Docker needs cgroup v2)"]
