"""What an `Analyst` does inside Jupyter: live progress, short errors, and code for a new cell."""

from codeact.apps.api.jupyter.cell import CodeHistory, Origins, cell_for
from codeact.apps.api.jupyter.live import Live
from codeact.apps.api.jupyter.shell import in_notebook, say, short_tracebacks

__all__ = ["CodeHistory", "Live", "Origins", "cell_for", "in_notebook", "say", "short_tracebacks"]
