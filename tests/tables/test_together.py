"""The short cut for many small files gives the stack that reading each by itself does."""

import random
from pathlib import Path

import pytest

from codeact.agent.workspace import Sources, Workspace
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.core.threads import blocking
from codeact.tables import read_tables, together
from codeact.tables.digests import sha256
from codeact.tables.inputs import find_inputs
from codeact.tables.stacking.arrange import stacked

ODDITIES = {
    "none": lambda rows, total: rows,
    "total": lambda rows, total: [*rows, f"Sum,,{total}"],
    "blank line": lambda rows, total: [rows[0], "", *rows[1:]],
    "line break": lambda rows, total: [*rows, '"Far\nEast",2025-01-20,7'],
    "missing": lambda rows, total: [*rows, "North,2025-01-20,n/a"],
    "word": lambda rows, total: [*rows, "North,2025-01-20,five"],
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_one_odd_file_among_many(oddity, monkeypatch):
    monkeypatch.setattr(together, "LEAST_FILES", 4)
    chance = random.Random(oddity)
    Path("in").mkdir()
    for day in range(1, 9):
        amounts = [chance.randint(100, 999) for _ in range(6)]
        rows = [f"{chance.choice(['North', 'South'])},2025-01-{day:02},{one}" for one in amounts]
        rows = ODDITIES[oddity](rows, sum(amounts)) if day == 7 else rows
        Path(f"in/day_{day}.csv").write_text("\n".join(["region,date,amount", *rows]))
    quick, slow = (
        stacked(read_tables(["in"], {}, ReadOptions(), to_stack=to_stack), {})[0]
        for to_stack in (True, False)
    )
    assert quick.data.equals(slow.data) and quick.notes == slow.notes
    assert [o.lines.all().tolist() for o in quick.origins] == [
        o.lines.all().tolist() for o in slow.origins
    ]
    assert len(together.read_together(find_inputs("in", []), ReadOptions())) >= 4


def test_a_great_many_files_are_hashed_as_read_and_copied_on_demand(monkeypatch):
    monkeypatch.setattr(together, "LEAST_UNCOPIED", 16)
    Path("in").mkdir()
    for day in range(1, 17):
        Path(f"in/day_{day}.csv").write_text(f"region,amount\nNorth,{day}\nSouth,70\n")

    async def staged():
        async with Workspace.open(Sources(["in"]), Settings()) as workspace:
            copies = [*workspace.scratch.glob("inputs/data/*")]
            return workspace.record().files, copies

    files, copies = blocking(staged())
    assert len(files) == 16 and not copies
    assert all(file.sha256 == sha256(Path(file.path)) for file in files)
