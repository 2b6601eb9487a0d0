import contextlib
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
