import re

import pytest
from roles import agreeable


@pytest.mark.parametrize("number", [0, 1])
def test_the_examples_of_workflows_run(root, model, ready, sales, number):
    examples = re.findall(r"(?s)```python\n(.*?)```", (root / "docs/strategies.md").read_text())
    model.says(lambda r: '{"value": true}' if "several ways" in str(r) else agreeable(r))
    names = {"codeact": __import__("codeact")}
    exec(examples[number], names)
    assert (names["answer"].value, names["answer"].warnings) == (13.25, [])
