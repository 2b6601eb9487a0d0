"""A graph as a Mermaid flowchart, or as a picture."""

from codeact.core.drawing.flowchart import mermaid
from codeact.core.drawing.graph import Edge, Graph, Node
from codeact.core.drawing.picture import svg

__all__ = ["Edge", "Graph", "Node", "mermaid", "svg"]
