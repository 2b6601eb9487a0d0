import os
import stat
import threading
from pathlib import Path

import pytest
from full_disk import files_limited_to

from codeact.core.files import append_whole, whole_file, write_keeping_earlier, write_whole


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"old")
    return path


@pytest.mark.parametrize("is_linked", [False, True])
@pytest.mark.parametrize("write", [write_whole, append_whole, write_keeping_earlier])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(old, write, is_linked):
    if is_linked:
        os.link(old, "b.txt")
    before = set(old.parent.iterdir())
    with files_limited_to(100), pytest.raises(OSError, match="too large"):
        write(old, b"x" * 200)
    assert (old.read_bytes(), set(old.parent.iterdir())) == (b"old", before)


def test_an_interrupted_write_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), whole_file(Path("new.txt")) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("content", [b"n", b"a longer text"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_permissions_and_links_stay(old, link, content):
    old.chmod(0o640)
    link(old, "b.txt")
    write_whole(Path("b.txt"), content)
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (content, 0o640)
    assert old.samefile("b.txt")


def test_a_pipe_is_written_and_stays_a_pipe():
    os.mkfifo(pipe := Path("pipe"))
    writer = threading.Thread(target=write_whole, args=(pipe, b"through"))
    writer.start()
    assert pipe.read_bytes() == b"through"
    writer.join()
    assert pipe.is_fifo()


def test_earlier_contents_of_the_same_second_all_survive_and_stay_private(old):
    old.chmod(0o600)
    copies = []
    for content in (b"second", b"third"):
        os.utime(old, (1e9, 1e9))
        copies.append(write_keeping_earlier(old, content))
    assert [path.read_bytes() for path in (*copies, old)] == [b"old", b"second", b"third"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in copies} == {0o600}
