"""A cell's result as it leaves the sandbox: plain JSON, with tags for the types that JSON lacks.

The cells of a large frame follow separately, as Arrow buffers. `sandbox/results.py` and
`packing.py` write these forms. Nothing here evaluates or unpickles them.
"""

from codeact.core.values.convert import to_columns, to_json
from codeact.core.values.large import digests, sampled, shed
from codeact.core.values.objects import to_python
from codeact.core.values.sameness import is_alike, is_same
from codeact.core.values.source import to_source
from codeact.core.values.text import leaves, to_rows, to_text
from codeact.core.values.unpacking import unpack
from codeact.core.values.wire import Value

__all__ = [
    "Value",
    "digests",
    "is_alike",
    "is_same",
    "leaves",
    "sampled",
    "shed",
    "to_columns",
    "to_json",
    "to_python",
    "to_rows",
    "to_source",
    "to_text",
    "unpack",
]
