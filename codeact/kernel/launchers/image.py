"""The sandbox's Docker image: built on first use, and tagged by what went into it."""

import hashlib
import io
import os
import re
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import docker
from docker.credentials.errors import StoreError
from docker.errors import DockerException, ImageNotFound

from codeact.core import paths
from codeact.core.errors import InputError, SandboxError, one_line
from codeact.core.progress import Notice, Progress, Tell
from codeact.kernel.launchers.packages import not_installed, requirements

_REFERENCE = re.compile(r"[A-Za-z0-9][\w.:@-]*(/[A-Za-z0-9][\w.:@-]*)*", re.ASCII)
_NEEDS = "It needs sh, and Python 3.11 or later as python3, with ipykernel, pandas and pyarrow"
OR_BUBBLEWRAP = ", or use --sandbox bubblewrap" if sys.platform == "linux" else ""


class Image:
    """codeact's own image, with the host's versions of the libraries."""

    def __init__(self, api: docker.APIClient) -> None:
        official = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
        self._api, self._base = api, os.environ.get("CODEACT_BASE_IMAGE") or official
        self._describe("Dockerfile", requirements(), self._base)

    def _describe(self, dockerfile: str, wanted: str, origin: str) -> None:
        source = paths.shipped("sandbox")
        files = sorted([*source.rglob("*.py"), *source.glob("fonts/*")])
        self._files = {path.relative_to(source).as_posix(): path.read_bytes() for path in files}
        self._files["Dockerfile"] = (source / dockerfile).read_bytes()
        self._files["requirements.txt"] = wanted.encode()
        digest = hashlib.sha256(origin.encode())
        for name, content in self._files.items():
            digest.update(f"{name} {len(content)}".encode() + content)
        self.tag = f"codeact-sandbox:{digest.hexdigest()[:16]}"

    def exists(self) -> bool:
        return bool(self._api.images(self.tag, quiet=True))

    def build(self, tell: Tell) -> None:
        tell(Notice(f"Building the sandbox image {self.tag} from {self._base}. This happens once."))
        wheels = os.environ.get("CODEACT_WHEELS") if self._files["requirements.txt"] else None
        arguments = {"BASE": self._base}
        with tempfile.TemporaryFile() as context:
            with tarfile.open(fileobj=context, mode="w", dereference=True) as archive:
                for name, content in {**self._files, "wheels/.keep": b""}.items():
                    entry = tarfile.TarInfo(name)
                    entry.size = len(content)
                    archive.addfile(entry, io.BytesIO(content))
                if wheels:
                    arguments["PIP_OPTIONS"] = "--no-index --find-links /opt/wheels"
                    for wheel in sorted(Path(wheels).glob("*.whl")):
                        archive.add(wheel, f"wheels/{wheel.name}")
            context.seek(0)
            self._forget_broken_logins()
            steps = self._api.build(
                network_mode="none" if wheels or not self._files["requirements.txt"] else None,
                fileobj=context,
                custom_context=True,
                tag=self.tag,
                buildargs=arguments,
                forcerm=True,
                rm=True,
                decode=True,
            )
            command = said = ""
            for step in steps:
                text = re.sub(r"\x1b\[\d*m", "", step.get("stream", ""))
                if found := re.match(r"(?i)Step (\d+)/(\d+)", text):
                    tell(Progress("Building the image", int(found[1]) - 1, int(found[2])))
                    command, said = text, ""
                elif re.search(r"ERROR|Error|not found|No module", text):
                    said = f"{said}\n{text}".strip()
                if "error" in step:
                    raise self._failure(command, said or step["error"])

    def _failure(self, command: str, said: str) -> SandboxError:
        return SandboxError(
            f"The sandbox image could not be built ({one_line(said.splitlines()[-1])}). "
            "Check Docker's network, or set CODEACT_BASE_IMAGE and CODEACT_WHEELS to build "
            f"offline{OR_BUBBLEWRAP}."
        )

    def _forget_broken_logins(self) -> None:
        """Build with no credentials if their helper is gone, as after removing Docker Desktop."""
        api: Any = self._api
        try:
            with warnings.catch_warnings(action="ignore"):
                api._auth_configs.get_all_credentials()
        except (StoreError, DockerException, OSError, ValueError):
            api._set_auth_headers = lambda headers: None  # The SDK has no option for this.


class Layer(Image):
    """The bridge and the user's packages, on top of their own image or of codeact's."""

    def __init__(self, api: docker.APIClient, base: str | None, packages: Sequence[str]) -> None:
        self._api, self._packages = api, packages
        if base:
            self._under, self._base, origin = None, base, self._identity(base)
        else:
            self._under = Image(api)
            self._base = origin = self._under.tag
        self._describe("Dockerfile.layer", "".join(f"{name}\n" for name in packages), origin)

    def _identity(self, name: str) -> str:
        """Return an image's id, which changes when the user builds or pulls the image anew."""
        if not _REFERENCE.fullmatch(name):
            raise InputError(f"--image takes a Docker image's name, not {name!r}.")
        try:
            found = self._api.inspect_image(name)
        except ImageNotFound:
            raise SandboxError(
                f"Docker has no image {name}. Build it, or run `docker pull {name}`."
            ) from None
        if volumes := (found.get("Config") or {}).get("Volumes"):
            raise SandboxError(
                f"The image {name} declares the volume {next(iter(volumes))}, where a cell could "
                "fill the disk. Build it without VOLUME."
            )
        return str(found["Id"])

    def build(self, tell: Tell) -> None:
        if self._under and not self._under.exists():
            self._under.build(tell)
        super().build(tell)

    def _failure(self, command: str, said: str) -> SandboxError:
        if "pip install" in command:
            return not_installed(self._packages, said)
        cause = one_line(said.splitlines()[-1])
        return SandboxError(f"The image {self._base} cannot run a kernel ({cause}). {_NEEDS}.")
