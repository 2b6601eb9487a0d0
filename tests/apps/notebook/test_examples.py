"""The example notebooks run from top to bottom."""

import nbformat
import pytest
from nbclient import NotebookClient
from plans import expert
from scripted import block

COFFEE = [
    "final_answer(df['coffee_name'].value_counts().idxmax())",
    "revenue = df.groupby('coffee_name')['money'].sum()\nrevenue.plot.bar()\nfinal_answer(revenue)",
    "card = df[df['cash_type'] == 'card'].groupby('coffee_name')['money'].sum()\n"
    "final_answer(card[revenue.index])",
    "final_answer(df.groupby(df['date'].dt.to_period('M'))['money'].sum())",
    "both = df.merge(tables['coffee_menu'])\n"
    "final_answer((both['money'] - both['unit_cost']).groupby(both['category']).sum())",
]


@pytest.fixture
def executed(root, ready, tmp_path, monkeypatch):
    """Runs an example, and gives a way to look up what a cell shows by a part of its source."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (tmp_path / "datasets").symlink_to(root / "datasets")
    (folder := tmp_path / "examples").mkdir()

    def executed(name, parameters=""):
        notebook = nbformat.read(root / "examples" / name, 4)
        nbformat.validate(notebook)
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        assert not any(cell.outputs or cell.execution_count for cell in cells)
        for cell in cells:
            cell.source += f"\n{parameters}" * ("parameters" in cell.metadata.get("tags", ()))
        NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
        nbformat.validate(notebook)

        def shown(source, kind="text/plain"):
            (cell,) = (cell for cell in cells if source in cell.source)
            return "\n".join(output.get("data", {}).get(kind, "") for output in cell.outputs)

        return shown

    return executed


def test_exploring_the_coffee_sales(executed, model, tmp_path):
    model.says(*map(block, COFFEE))
    shown = executed("coffee_sales.ipynb")
    assert shown("most cups").endswith("\nLatte") and len(model.requests) == len(COFFEE)
    assert "<img" in shown("bar chart", "text/html")
    assert shown("describe").split()[:2] == ["count", "12.000000"]
    assert "milk coffee" in shown("gross profit")
    exported = nbformat.read(tmp_path / "examples/coffee_analysis.ipynb", 4)
    assert sum("final_answer(" in cell.source for cell in exported.cells) > len(COFFEE)


def test_comparing_plan_formats(executed, model, root):
    model.says(expert(root))
    shown = executed("plan_formats.ipynb", "QUESTIONS = 1")
    for name in ("code", "json"):
        assert shown(f'plan_format="{name}"').endswith("\n57")
    rows = [line.split()[0] for line in shown("subprocess.run").splitlines()[2:]]
    assert rows == ["code", "json", "xml", "text"]
    assert shown("barh", "image/png") and "right" in shown("pivot")
