"""The shape of the imports. `make lint` checks the layers, and this checks inside them."""

import ast
import graphlib

import grimp


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("codeact", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = [*graphlib.TopologicalSorter(imports).static_order()]  # It raises for a circle.
    assert order.index("codeact.core.events") < order.index("codeact.agent.conversation")


def test_the_sandbox_has_no_circle_and_imports_nothing_from_the_host(root):
    imports = {}
    for file in (root / "sandbox").glob("*.py"):
        names = []
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                names.append(node.module)
        imports[file.stem] = {name.partition(".")[0] for name in names}
    used = [*graphlib.TopologicalSorter(imports).static_order()]
    assert "jupyter_client" in imports["bridge"]
    assert "codeact" not in used
