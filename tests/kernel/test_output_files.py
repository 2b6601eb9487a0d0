"""A file reaches out/ whole, or the question fails."""

import errno
import json
import os
from pathlib import Path

from scripted import block

DONE = "final_answer(len(df))"


def in_out():
    return {path.name: path.read_bytes() for path in Path("out").glob("*")}


def test_a_full_disk_on_the_host_leaves_no_stump_and_fails_the_question(ask, model, monkeypatch):
    def full(descriptor):
        if os.fstat(descriptor).st_size == 9999:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    model.says(block(f"open('out/a.csv', 'w').write('1' * 9999); open('out/b.txt', 'w')\n{DONE}"))
    answer = ask()
    assert (answer.status, in_out()) == ("error", {"b.txt": b""})
    assert answer.warnings[0].startswith("Not saved: a.csv. Cannot write to")


def test_a_full_disk_in_the_sandbox_fails_the_command(ready, model, cli, sales):
    fill = "open('filler', 'wb').write(bytes(500 * 2**20))"
    write = "try: open('out/all.csv', 'w').write('1\\n' * 2**24)\nexcept OSError: pass"
    model.says(block(f"{fill}\n{write}"), block(DONE))
    done = cli("ask", "Export it.", sales, "--json")
    assert (done.returncode, in_out()) == (1, {})
    assert json.loads(done.stdout)["warnings"][-1].startswith("Not saved: all.csv.")
    assert "write them again: ['all.csv']" in model.heard()


def test_a_corrected_cell_makes_up_for_a_failed_one(ask, model):
    model.says(
        block("open('out/kept.txt', 'w').write('good')"),
        block("open('out/kept.txt', 'w').write('ba'); open('out/a.csv', 'w').write('1'); 1 / 0"),
        block(f"left_open = open('out/totals.csv', 'w'); left_open.write('12')\n{DONE}"),
    )
    answer = ask()
    assert (answer.status, in_out()) == ("answered", {"kept.txt": b"good", "totals.csv": b"12"})
    (warning,) = answer.warnings
    assert warning.startswith("kept.txt: A later cell failed")


def test_a_file_that_is_too_large_may_be_written_again_in_a_smaller_form(ask, model):
    large = "open('out/all.csv', 'w').truncate(2**28 + 1)"
    for smaller, status in (("all.csv.gz", "answered"), ("summary.csv", "error")):
        model.says(block(large), block(f"df.to_csv('out/{smaller}')\n{DONE}"))
        assert ask().status == status
        assert "not handed over: ['all.csv']" in model.heard()


def test_a_workbook_that_was_never_closed_is_lost(ask, model):
    model.says(block(f"book = pd.ExcelWriter('out/t.xlsx'); df.to_excel(book)\n{DONE}"))
    answer = ask()
    assert (answer.status, in_out()) == ("error", {})
    assert answer.warnings[0].startswith("Not saved: t.xlsx. It could not be checked")


def test_forty_charts_all_arrive_and_those_past_the_limit_are_lost(ask, model):
    draw = """import matplotlib.pyplot as plt
for n in range({}):
    plt.figure(figsize=(1, 1)).add_axes((0, 0, 1, 1), xticks=[], yticks=[]).imshow(df[['paid']])
    plt.title(str(n))
    plt.show()
"""
    model.says(block(draw.format(40) + DONE))
    answer = ask()
    assert (answer.status, len(answer.files)) == ("answered", 40)
    model.says(block("import charts; charts.MAX_FILES = 2\n" + draw.format(3) + DONE))
    answer = ask()
    assert (answer.status, len(answer.files)) == ("error", 2)
    assert "Not saved: the charts after the first 2." in answer.warnings[-1]
