"""A real Podman engine, whose address is in CODEACT_TEST_PODMAN. `.ci/podman-engine` starts one."""

import os

import pytest
from kernels import started, use_context
from scripted import block

from codeact.kernel.launchers.docker import Docker

pytestmark = pytest.mark.docker


@pytest.fixture
def podman(unavailable, monkeypatch):
    if not (address := os.environ.get("CODEACT_TEST_PODMAN")):
        unavailable("no Podman engine is named")
    monkeypatch.setenv("DOCKER_HOST", address)
    return address.removeprefix("unix://")


def test_a_question_finds_podman_by_its_socket(podman, ask, model, tmp_path, monkeypatch):
    (tmp_path / "podman").mkdir()
    (tmp_path / "podman/podman.sock").symlink_to(podman)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    use_context(f"unix://{tmp_path}/stopped-docker.sock", tmp_path, monkeypatch)
    model.says(block("import os\nfinal_answer([len(df), os.path.exists('/run/.containerenv')])"))
    assert ask(sandbox="docker").value == [4, True]


def test_a_cell_is_contained(podman, sales):
    Docker().prepare(print)
    with started("docker", sales) as run:
        assert run("import os, socket; [n for _, n in socket.if_nameindex()]").output == "['lo']"
        assert run("os.getuid()").output == "65534"
        status = run("print(open('/proc/self/status').read())").output
        assert "CapEff:\t0000000000000000" in status and "NoNewPrivs:\t1" in status
        for path in ("data/sales.csv", "/new", "/run/new", "/var/tmp/new", "/dev/new"):
            assert run(f"open({path!r}, 'w')").error_kind in ("OSError", "PermissionError"), path
        sizes = "import shutil; [shutil.disk_usage(f)[0] >> 20 for f in ('.', '/tmp', '/dev/shm')]"
        assert run(sizes).output == "[512, 256, 64]"
        assert "MemoryError" in run("full = b'x' * 2**30").error
        assert run("len(df)").output == "3"
