"""The sandbox's Docker image: built on first use, and tagged by what went into it."""

import hashlib
import io
import os
import re
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import docker

from codeact import folders
from codeact.errors import SandboxError, one_line
from codeact.events import Emit, Notice, Progress

LIBRARIES = ("ipykernel", "ipython", "jupyter-client", "matplotlib", "numpy", "pandas", "pyarrow")


def requirements() -> str:
    """The host's own versions, so that every launcher gives the same results."""
    return "".join(f"{name}=={version(name).partition('+')[0]}\n" for name in LIBRARIES)


class Image:
    def __init__(self, api: docker.APIClient) -> None:
        self._api = api
        official = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
        self._base = os.environ.get("CODEACT_BASE_IMAGE") or official
        source = folders.shipped("sandbox")
        paths = [source / "Dockerfile", *sorted(source.glob("*.py"))]
        self._files = {path.name: path.read_bytes() for path in paths}
        self._files["requirements.txt"] = requirements().encode()
        digest = hashlib.sha256(repr((self._base, self._files)).encode()).hexdigest()
        self.tag = f"codeact-sandbox:{digest[:16]}"

    def exists(self) -> bool:
        return bool(self._api.images(self.tag, quiet=True))

    def build(self, emit: Emit) -> None:
        emit(Notice(f"Building the sandbox image {self.tag} from {self._base}. This happens once."))
        wheels = os.environ.get("CODEACT_WHEELS")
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
            steps = self._api.build(
                fileobj=context,
                custom_context=True,
                tag=self.tag,
                buildargs=arguments,
                forcerm=True,
                rm=True,
                decode=True,
            )
            complaint = ""
            for step in steps:
                text = re.sub(r"\x1b\[\d*m", "", step.get("stream", ""))
                if found := re.match(r"Step (\d+)/(\d+)", text):
                    emit(Progress("Building the image", int(found[1]) - 1, int(found[2])))
                elif "ERROR" in text:
                    complaint = text
                if "error" in step:
                    raise SandboxError(
                        f"The sandbox image could not be built "
                        f"({one_line(complaint or step['error'])}). Check Docker's network, "
                        "set CODEACT_BASE_IMAGE and CODEACT_WHEELS to build offline, "
                        "or use --sandbox bubblewrap."
                    )
