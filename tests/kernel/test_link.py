"""What the host does with replies that no honest bridge would send."""

import asyncio
import json

import pytest

from codeact.kernel.handover import Handover
from codeact.kernel.link import Link, Result


class Canned:
    def __init__(self, data):
        self.read = lambda: data

    def write(self, data):
        pass


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"not json\n",
        b'{"id": 2}\n',
        b'{"id": 1, "ending": {"status": "answered", "note": "", "value": {"kind": "pickle"}}}\n',
        b'{"id": 1, "ending": {"value": ' + b"[" * 5000 + b"]" * 5000 + b"}}\n",
        json.dumps({"id": 1, "output": "x" * 100_000}).encode() + b"\n",
        b"endless" * 2**16,
    ],
    ids=range(7),
)
def test_a_bad_reply_breaks_the_link(data):
    async def exchange():
        return await Link(Canned(data)).run("1")

    assert asyncio.run(exchange()) is None


def test_a_file_name_cannot_leave_the_folder(tmp_path):
    handover = Handover()
    handover.collect(Result(files={"../up": b"1", "/root": b"2", ".hidden": b"3", "..": b"4"}))
    paths, _ = handover.deliver()
    assert [path.name for path in paths] == ["_up", "_root", "hidden", "file"]
    assert {path.parent for path in paths} == {tmp_path / "out"}
