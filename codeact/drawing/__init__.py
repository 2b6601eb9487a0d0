"""A graph as a Mermaid flowchart, or as a picture."""

from codeact.drawing.flowchart import mermaid
from codeact.drawing.graph import Edge, Graph, Node
from codeact.drawing.picture import svg

__all__ = ["Edge", "Graph", "Node", "mermaid", "svg"]
