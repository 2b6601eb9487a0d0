"""What an `Analyst` does inside Jupyter: live progress, short errors, and code for a new cell."""

from codeact.apps.api.jupyter.cell import Origins, Past, cell_for
from codeact.apps.api.jupyter.live import Live
from codeact.apps.api.jupyter.shell import briefly, in_notebook, say

__all__ = ["Live", "Origins", "Past", "briefly", "cell_for", "in_notebook", "say"]
