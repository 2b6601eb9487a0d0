"""Asks a question with the installed `codeact`, from outside the checkout, in each sandbox."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from scripted import Scripted, block

prefix = Path(sys.argv[1])
(sample,) = prefix.glob("lib/*/site-packages/codeact/_datasets/coffee_sales.csv")
rows = len(sample.read_text().splitlines()) - 1
model = Scripted()
model.says(block("final_answer(len(df))"))
for sandbox in ("docker", "bubblewrap"):
    command = [prefix / "bin/codeact", "ask", "How many sales?", sample, "--json"]
    with tempfile.TemporaryDirectory() as elsewhere:
        options = ["--base-url", model.url, "--sandbox", sandbox]
        os.environ["XDG_STATE_HOME"] = elsewhere
        result = json.loads(subprocess.check_output([*command, *options], cwd=elsewhere))
        subprocess.run([command[0], "export", "last", "run.html"], cwd=elsewhere, check=True)
    assert (result["value"], result["sandbox"]) == (rows, sandbox), result
print("The installed wheel answers in Docker and in bubblewrap, and exports.")
