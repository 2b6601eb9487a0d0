import docker
import pytest

from codeact.errors import SandboxError
from codeact.kernel.docker import Docker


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
    assert not api.containers(filters={"id": container._name})


def test_the_tag_follows_the_content_and_a_failed_build_names_the_fix(launcher, monkeypatch):
    monkeypatch.setenv("CODEACT_BASE_IMAGE", "Not A Name")
    other = Docker()
    assert other.image.tag != launcher.image.tag
    with pytest.raises(SandboxError, match="--sandbox bubblewrap"):
        other.prepare(print)
