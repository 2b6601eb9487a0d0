import sys

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


@pytest.fixture
def shell(ready, sales, tmp_path, monkeypatch):
    """IPython in this process, with the magics and the DataFrame `sales`."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
        made = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        made.user_ns["sales"] = pd.read_csv(sales)
        made.run_cell("import pandas as pd\n%load_ext codeact", store_history=True).raise_error()
        yield made
        made.extension_manager.unload_extension("codeact")
        InteractiveShell.clear_instance()


@pytest.fixture
def run(shell):
    def run(code):
        result = shell.run_cell(code, store_history=True)
        result.raise_error()
        return result.result

    return run
