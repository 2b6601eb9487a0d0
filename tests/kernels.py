import contextlib
import hashlib
import json
import textwrap

import pyarrow as pa

from codeact.core.threads import blocking
from codeact.kernel.kernel import Kernel
from codeact.kernel.launchers.choose import find_launcher
from codeact.kernel.staging import Staging


@contextlib.contextmanager
def started(sandbox, source, timeout=30, memory=2**29):
    """A function that runs a cell, where `df.n` is 1, 2, 3 and `source` lies in data/."""
    with contextlib.closing(Staging()) as staging:
        staging.add_table("sales", pa.table({"n": [1, 2, 3]}))
        staging.add_file(source.name, source)
        kernel = Kernel(find_launcher(sandbox, print), staging, memory, timeout)
        try:
            yield lambda code: blocking(kernel.run(textwrap.dedent(code).strip()))
        finally:
            blocking(kernel.close())


def use_context(address, tmp_path, monkeypatch):
    """Name Docker's engine by a context, and not by DOCKER_HOST."""
    folder = tmp_path / "docker/contexts/meta" / hashlib.sha256(b"other").hexdigest()
    folder.mkdir(parents=True)
    endpoints = {"docker": {"Host": address, "SkipTLSVerify": False}}
    meta = {"Name": "other", "Metadata": {}, "Endpoints": endpoints}
    (folder / "meta.json").write_text(json.dumps(meta))
    (tmp_path / "docker/config.json").write_text('{"currentContext": "other"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    monkeypatch.delenv("DOCKER_HOST")
