"""Asks questions with an installed `codeact`, from outside the checkout.

Usage: check-install.py PREFIX SANDBOX...
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from scripted import Scripted, block

FAILS = "df.loc[:, 'money'] = 0\n1 / 0"
WORKS = """
import scipy.stats, seaborn as sns, statsmodels.formula.api as smf
assert df.money.min() > 0, 'the failed cell was not undone'
smf.ols('money ~ coffee_name', df).fit().summary()
scipy.stats.ttest_1samp(df.money, 0)
df.head().style.highlight_max('money').to_excel('out/styled.xlsx')
sns.boxplot(df, x='money', y='coffee_name')
sns.histplot(df, x='money', ax=sns.mpl.pyplot.figure().gca())
"""
ANSWERS = "final_answer(df.groupby('coffee_name').size().reset_index(name='cups'))"

prefix, *sandboxes = Path(sys.argv[1]), *sys.argv[2:]
(sample,) = prefix.glob("lib/*/site-packages/codeact/_datasets/coffee_sales.csv")
rows = len(sample.read_text().splitlines()) - 1
model = Scripted()


def run(*arguments: object) -> str:
    command = [prefix / "bin/codeact", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr
    return done.stdout


for sandbox in sandboxes:
    with tempfile.TemporaryDirectory() as elsewhere:
        os.chdir(elsewhere)
        os.environ["XDG_STATE_HOME"] = elsewhere
        options = ("--base-url", model.url, "--sandbox", sandbox, "--json")
        model.says(*map(block, (FAILS, WORKS, ANSWERS)))
        result = json.loads(run("ask", "How many cups of each drink?", sample, *options))
        assert "<error>" not in model.heard(), model.heard()
        assert sum(row["cups"] for row in result["value"]) == rows, result
        assert (result["sandbox"], len(result["files"])) == (sandbox, 3), result
        run("export", "last", "run.html")
        if sandbox == sandboxes[0]:
            model.says('{"measure": "number of rows", "by": []}')
            outs = ("--out=r.html", "--out=r.docx")
            result = json.loads(run("report", "What sold?", sample, "--plain", *outs, *options))
            assert f"{rows:,} rows" in result["text"] and len(result["files"]) == 2, result
            assert "data:image/png" in Path("r.html").read_text()
print(f"{prefix} answers in {' and '.join(sandboxes)}, exports, and writes a report.")
