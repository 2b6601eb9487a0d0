import sys

import pytest

from codeact import InputError
from codeact.core.importing import imported


def test_a_library_is_not_taken_for_the_file_of_the_same_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    path = tmp_path / "statistics.py"
    path.write_text("def mean(values):\n    return 0\n")
    with pytest.raises(InputError, match="has the name of another module"):
        imported(f"{path}:mean", "--tool")
