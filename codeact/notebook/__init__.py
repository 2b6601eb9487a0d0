"""What an `Analyst` does inside Jupyter: live progress, short errors, and code for a new cell."""

from codeact.notebook.cell import Origins, Past, cell_for
from codeact.notebook.live import Live
from codeact.notebook.shell import briefly, in_notebook, say

__all__ = ["Live", "Origins", "Past", "briefly", "cell_for", "in_notebook", "say"]
