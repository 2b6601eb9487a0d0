"""A result as it leaves the sandbox: plain JSON, with tags for what JSON lacks.

`sandbox/results.py` writes this form. Nothing here evaluates or unpickles it.
"""

from codeact.values.convert import to_json, to_python
from codeact.values.source import to_source
from codeact.values.text import leaves, to_rows, to_text
from codeact.values.wire import Value

__all__ = ["Value", "leaves", "to_json", "to_python", "to_rows", "to_source", "to_text"]
