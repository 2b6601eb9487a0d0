"""The bridge in a Docker container, reached through its attached stdio."""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException
from docker.types import LogConfig, Mount
from docker.utils.socket import STDERR, SocketError, frames_iter

from codeact.core.errors import SandboxError, one_line
from codeact.core.network import bypass_proxy_if_local
from codeact.core.progress import Notice, Tell
from codeact.kernel.launchers.image import OR_BUBBLEWRAP, Image, Layer
from codeact.kernel.launchers.launcher import (
    CPUS,
    GAPS,
    HOME,
    INPUTS,
    MAX_PROCESSES,
    NOBODY,
    SCRATCH_BYTES,
    Launcher,
    Sandbox,
    bridge_options,
    environment,
)

LABEL = "codeact.sandbox"
STALE_SECONDS = 60
_IDLE = ("created", "exited", "dead")
_LIMITS = {"memory": "MemoryLimit", "cpu": "CpuCfsQuota", "pids": "PidsLimit"}
_FAILURES = (DockerException, OSError)


class Docker(Launcher):
    name = "docker"

    def __init__(self, image: str | None = None, packages: Sequence[str] = ()) -> None:
        bypass_proxy_if_local(os.environ.get("DOCKER_HOST"))  # The janitor inherits this.
        try:
            self._connect(dict(os.environ))
        except SandboxError:
            podman = Path(os.environ.get("XDG_RUNTIME_DIR", "/run"), "podman/podman.sock")
            if os.environ.get("DOCKER_HOST") or not os.access(podman, os.W_OK):
                raise
            self._connect({**os.environ, "DOCKER_HOST": f"unix://{podman}"})
        with _as_sandbox_error():
            self.image = (
                Layer(self._api, image, packages) if image or packages else Image(self._api)
            )

    def _connect(self, environment: dict[str, str]) -> None:
        """Reach the engine that DOCKER_HOST or the current context names."""
        self._environment = environment
        try:
            self._api = docker.from_env(timeout=30, environment=environment).api
            self._info = self._api.info()
        except _FAILURES as error:
            if "Permission denied" in str(error):
                raise SandboxError(
                    "You may not use Docker's socket: join the `docker` group, and log in again."
                ) from error
            start = (
                "install or start Docker or Podman's socket"
                if sys.platform == "linux"
                else "start Docker Desktop, Colima or a Podman machine"
            )
            raise SandboxError(
                f"No Docker engine answers: {start}, or correct DOCKER_HOST."
            ) from error

    @property
    def total_memory(self) -> int | None:
        """On a Mac the engine runs in a virtual machine, which may have less than --memory."""
        return self._info.get("MemTotal")

    def is_prepared(self) -> bool:
        with _as_sandbox_error():
            return self.image.exists()

    def prepare(self, tell: Tell) -> None:
        with _as_sandbox_error():
            if not self.image.exists():
                self.image.build(tell)
        self._sweep()
        for gap in self.gaps():
            tell(Notice(f"In this Docker engine {gap}."))

    def _sweep(self) -> None:
        """Remove containers that never started, and whose janitor was killed with the client."""
        with contextlib.suppress(*_FAILURES):
            for left in self._api.containers(all=True, filters={"label": LABEL}):
                if left["State"] in _IDLE and time.time() - left["Created"] > STALE_SECONDS:
                    self._api.remove_container(left["Id"], force=True)

    def gaps(self) -> list[str]:
        cause = "rootless Docker needs cgroup v2"
        return [f"{gap} ({cause})" for limit, gap in GAPS.items() if not self._enforces(limit)]

    def _enforces(self, controller: str) -> bool:
        """Whether a limit holds. An engine without cgroups accepts every limit, and ignores it."""
        has_cgroups = self._info.get("CgroupDriver") != "none"
        return has_cgroups and bool(self._info.get(_LIMITS[controller], True))

    def launch(self, inputs: Path, memory: int) -> Sandbox:
        cpus = min(CPUS, self._info["NCPU"])
        # Podman refuses to give a tmpfs an owner.
        scratch = {folder: f"size={size},mode=1777" for folder, size in SCRATCH_BYTES.items()}
        scratch["/var/tmp"] = "ro,size=4096"  # Podman would make it writable, with no size.
        # Only our own copies are relabelled for SELinux, never the user's files.
        selinux = any("selinux" in option for option in self._info.get("SecurityOptions") or [])
        with _as_sandbox_error():
            host = self._api.create_host_config(
                network_mode="none",
                read_only=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                mem_limit=memory,
                memswap_limit=memory,
                nano_cpus=cpus * 10**9 if self._enforces("cpu") else None,
                pids_limit=MAX_PROCESSES,
                binds=[f"{inputs}:{INPUTS}:ro,z"] if selinux else [],
                mounts=[] if selinux else [Mount(INPUTS, str(inputs), "bind", read_only=True)],
                tmpfs=scratch,
                log_config=LogConfig(type="none"),  # The default copies all stdio to the disk.
                auto_remove=True,
                init=False,  # The bridge must be the first process.
            )
            return Container(
                self._api,
                self._environment,
                image=self.image.tag,
                command=[bridge_options(INPUTS, memory, self._enforces("memory"))],
                user=f"{NOBODY}:{NOBODY}",
                working_dir=HOME,
                environment=environment(HOME, memory),
                stdin_open=True,  # It closes however this process ends, which ends the bridge.
                labels={LABEL: ""},
                host_config=host,
                use_config_proxy=False,  # The user's proxy settings may hold a password.
            )


class Container:
    inputs = INPUTS

    def __init__(self, api: docker.APIClient, janitor_env: dict[str, str], **options: Any) -> None:
        self._api, self._name = api, f"codeact-{secrets.token_hex(8)}"
        self._stderr_tail = b""
        janitor = Path(__file__).with_name("janitor.py")
        self._janitor = subprocess.Popen(
            [sys.executable, "-P", str(janitor), str(os.getpid()), self._name],
            env=janitor_env,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            api.create_container(name=self._name, **options)
            streams = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
            self._link: Any = api.attach_socket(self._name, params=streams)
            self._socket: socket.socket = getattr(self._link, "_sock", self._link)
            self._socket.settimeout(None)
            api.start(self._name)
        except _FAILURES:
            self._remove()
            raise
        self._frames = frames_iter(self._link, tty=False)

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def read(self) -> bytes:
        with contextlib.suppress(SocketError):
            for stream, data in self._frames:
                if stream != STDERR:
                    return bytes(data)
                self._stderr_tail = (self._stderr_tail + data)[-2000:]
        return b""

    def stop(self) -> str:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        # The link closes first: the engine keeps a container whose output waits to be read.
        self._link._response.close()
        self._socket.close()
        self._remove()
        return self._stderr_tail.decode(errors="replace")

    def _remove(self) -> None:
        with contextlib.suppress(*_FAILURES):  # Auto-remove may have been quicker.
            self._api.remove_container(self._name, force=True)
        self._janitor.kill()
        self._janitor.communicate()


@contextlib.contextmanager
def _as_sandbox_error() -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        cause = one_line(getattr(error, "explanation", None) or error)
        fix = (
            "The engine cannot see this machine's files: use a local one, or share codeact's "
            "cache folder with it."
            if "bind source path" in cause
            else f"Run `codeact doctor`{OR_BUBBLEWRAP}."
        )
        raise SandboxError(f"Docker failed ({cause}). {fix}") from error
