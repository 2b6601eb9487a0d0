"""One suite for every sandbox. The files and listeners that cells aim at are the tests' own."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from kernels import started
from scripted import block

from codeact.core.errors import SandboxError
from codeact.core.events import Finished
from codeact.kernel import kernel
from codeact.kernel.launchers import cgroups
from codeact.kernel.launchers.choose import find_launcher
from codeact.kernel.launchers.launcher import CPUS, MAX_PROCESSES
from codeact.kernel.output_files import Handover


@pytest.fixture
def run(sandbox, sales):
    with started(sandbox, sales) as run:
        yield run


def test_a_cell_is_contained(sandbox, sales, root, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    markers = [sales.with_name("marker.txt"), home / "marker.txt"]
    for marker in markers:
        marker.write_text("marker")
    for name, value in (("HOME", home), ("OPENAI_API_KEY", "sk-marker"), ("OTHER", "marker")):
        monkeypatch.setenv(name, str(value))
    original = sales.read_bytes()
    with started(sandbox, sales) as run, socket.create_server(("127.0.0.1", 0)) as listener:
        reached = run(f"import socket; socket.create_connection({listener.getsockname()}, 5)")
        assert reached.error_kind == "ConnectionRefusedError"
        assert run("[name for _, name in socket.if_nameindex()]").output == "['lo']"
        for hidden in (*markers, sales, root / "pyproject.toml", "data/../../marker.txt"):
            refusal = run(f"open({str(hidden)!r})").error_kind
            assert refusal in ("FileNotFoundError", "PermissionError")
        assert run("import os; os.listdir('data')").output == "['sales.csv']"
        assert run("open('data/sales.csv').read() [:4]").output == "'date'"
        for path in ("data/sales.csv", "data/new", "/new", "/usr/lib/new", "/codeact/bridge.py"):
            assert run(f"open({path!r}, 'w')").error_kind in ("OSError", "PermissionError")
        for change in ("os.chmod('data/sales.csv', 0o666)", "os.remove('data/sales.csv')"):
            assert run(change).error_kind in ("OSError", "PermissionError")
        assert "marker" not in run("print(dict(os.environ))").output
        assert run("os.getuid()").output == "65534"
        status = run("print(open('/proc/self/status').read())").output
        assert "CapEff:\t0000000000000000" in status and "NoNewPrivs:\t1" in status
        assert run("open('/proc/1/fd/1', 'w')").error_kind == "PermissionError"
        assert run("import signal; os.kill(1, signal.SIGSTOP); len(df)").output == "3"
    assert sales.read_bytes() == original


def test_out_hands_back_regular_files_within_a_limit(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "a.txt").write_text("mine")
    (tmp_path / "out" / "b.txt").symlink_to(tmp_path / "elsewhere")
    handover = Handover()
    for code in (
        "import os; os.rmdir('out'); os.symlink('data', 'out')",
        """
        for name in 'ab': open(f'out/{name}.txt', 'w').write(name)
        os.symlink('/inputs/data/sales.csv', 'out/link'); os.symlink('/inputs', 'out/folder')
        os.mkfifo('out/pipe'); open('out/large', 'w').truncate(2**28 + 1)
        """,
        "open('out/c.txt', 'w').write('c'); 1 / 0",
    ):
        handover.collect(result := run(code))
        assert ("not handed over" in result.output) == ("mkfifo" in code)
    end = handover.deliver(Finished("answered", "Done."), tmp_path / "out")
    saved = {path.name: path.read_text() for path in map(Path, end.files)}
    assert (end.status, saved) == ("error", {"a-2.txt": "a", "b-2.txt": "b"})
    assert end.warnings[0].startswith("Not saved: folder, large, link, pipe. Only regular")
    assert end.warnings[1] == "Not saved: c.txt. The cell that wrote it then failed."
    assert (tmp_path / "out" / "a.txt").read_text() == "mine"
    assert not (tmp_path / "elsewhere").exists()


def test_output_is_whole_in_order_and_bounded(run):
    code = """
        import os, sys
        print('one'); os.system('echo two'); print('three', file=sys.stderr); display('four')
        np.float64(5.5)
    """
    assert run(code).output == "one\ntwo\nthree\n'four'\n5.5"
    assert run("len(df);").output == ""
    assert not run("for n in range(600): print(str(n) * 2**19)").error  # more than its memory
    flood = run("for n in range(200_000): print(n)").output
    assert flood.startswith("0\n1\n") and flood.endswith("199999") and len(flood) < 5000
    assert "bytes of output cut" in flood
    assert run("for n in range(1500): display(n)").output.endswith("1499")  # iopub holds 1,000
    late = run("import subprocess; subprocess.Popen(['yes', 'late'])")
    assert late.output.endswith("left running were killed]")
    for stream in ("sys.stdout.buffer", "sys.stdout.detach()"):
        assert run(f"import io; sys.stdout = io.TextIOWrapper({stream}); print(1)").output == "1"
    assert not run("sys.stdout.close(); sys.stderr.close(); os.close(2)").error
    assert run("import time; time.sleep(0.1); print(df.n.sum())").output == "6"
    threads = run("import pyarrow; pyarrow.cpu_count(), os.environ['OPENBLAS_NUM_THREADS']")
    assert threads.output == f"({CPUS}, '{CPUS}')"


def test_errors_are_short(run):
    assert run("x = 1\nx +").error.startswith("line 2: x +\nSyntaxError")
    assert (
        run("def f():\n    1 / 0\nf()").error
        == "line 2: 1 / 0\nZeroDivisionError: division by zero"
    )
    assert run("f()").error.startswith("line 1: f()")
    assert "nobody can type" in run("input()").error
    assert "not a DataFrameGroupBy" in run("final_answer(df.groupby('n'))").error
    for code, kind in (("exit()", "SystemExit"), ("breakpoint()", "StdinNotImplementedError")):
        assert ((result := run(code)).error_kind, result.output) == (kind, "")
    assert len(run(f"x = '{'long' * 50_000}'; raise ValueError(x)").error) < 1300
    for endless in ("__import__('itertools').count()", "np.zeros(10**6)", "'x' * 2**23"):
        assert "too large" in run(f"final_answer({endless})").error
    assert "too deeply" in run("x = []; x.append(x); final_answer(x)").error
    assert len(run("final_answer(1, note='x' * 10**6)").ending.note) == 10_000


def test_a_slow_cell_is_stopped_and_variables_stay(sandbox, sales):
    with started(sandbox, sales, timeout=2) as run:
        run("kept = [7]")
        slow = run("print('begun'); kept.pop()\nwhile True: pass")
        assert slow.stopped and slow.output == "begun" and "Nothing is left of" in slow.error
        deaf = run("print('deaf'); sum(range(10**15))")  # C code hears no interrupt
        assert deaf.stopped and deaf.error.endswith("are as before it.")
        assert deaf.output == "deaf"
        assert run("kept[0] + len(df)").output == "10"


def test_a_cell_that_swallows_the_interrupt_leaves_no_half_change(any_sandbox, sales):
    with started(any_sandbox, sales, timeout=1) as run:
        run("some = df.sample(2)")
        assert run("try:\n    while True: df.n += 1\nexcept BaseException: pass").stopped
        assert run("df.n.sum()").output == "6"


RUNAWAYS = {
    "import os; os._exit(3)": "exit status 3",
    "import ctypes; ctypes.string_at(0)": "crashed (Segmentation fault)",
    "hoard = []\nwhile True: hoard.append(np.ones(2**20))": "MemoryError",
    "with open('/tmp/full', 'wb') as file:\n    while True: file.write(bytes(2**20))": "was full",
    "import os; os.system('head -c 300M /dev/zero > /tmp/full')": "was full",
    "import threading\nfor _ in range(300):\n"
    "    threading.Thread(target=threading.Event().wait).start()\n1 / 0": "restarted",
}


def test_after_each_runaway_the_next_cell_works_with_the_earlier_variables(sandbox, sales):
    with started(sandbox, sales, memory=2**30) as run:
        run("kept = 3; df['m'] = df.n * 2")
        run("kept += 1; misspelt")
        for code, cause in RUNAWAYS.items():
            error = run(code).error
            assert cause in error and error.endswith("are as before it.")
            check = run("open('/tmp/small', 'w').write('x' * 9999); kept + df.m.sum()")
            assert check.output == "16"


def test_the_host_stays_small_whatever_a_cell_sends(ready, model, sales, sandbox, tmp_path):
    cells = [
        "for _ in range(200): print('x' * 2**20)",
        "open('out/wide.csv', 'w').write(('=' + 'x' * 999 + '\\n') * 33_000)",
        "final_answer([len(df)] * 10**7)",
        *["for n in range(15): open(f'out/{n}.png', 'wb').write(b'\\x89PNG' + bytes(2**21 - 9))"]
        * 3,
        "final_answer(pd.Series(pd.date_range(df.date.min(), periods=49_000, freq='min')))",
    ]
    model.says(*map(block, cells))
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    # The host holds files up to their limit, which is lowered so that these cells pass it.
    limit = "import codeact.kernel.output_files as o; o.MAX_FILE_BYTES = 2**25"
    report = f"import atexit; atexit.register(lambda: {peak})"
    script = f"{limit}; {report}; import codeact.apps.cli as c; c.main()"
    command = [sys.executable, "-c", script, "ask", "?", sales, "--sandbox", sandbox, "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    assert int(done.stdout.split()[-1]) < 300 * 1024
    assert done.returncode == 1 and b"Not saved: 0.png" in done.stdout
    assert "bytes of output cut" in model.heard(1) and "too large" in model.heard(3)
    assert (tmp_path / "out/wide.csv").stat().st_size == 1002 * 33_000


def test_variables_that_cannot_be_restored_are_named(any_sandbox, sales):
    with started(any_sandbox, sales) as run:
        run("import time; began = time.time(); df = df.head(1)")
        run(f"assert began < {run('time.time()').output}")
        assert run("import os; os._exit(1)").error.endswith("variables are lost: time, began.")
        assert run("len(df), 'began' in globals()").output == "(3, False)"


def test_a_stopped_cell_s_changes_stay_where_a_rerun_would_differ(any_sandbox, sales):
    with started(any_sandbox, sales, timeout=1) as run:
        drawn = run("import os; seen = [np.random.rand()]; seen").output
        assert run("seen.append(1)\nwhile True: pass").error.endswith("stay changed.")
        assert run("seen[:-1]").output == drawn
        assert run("os._exit(1)").error.endswith("are lost: os, seen.")


def test_everyday_work_comes_back_the_same(any_sandbox, sales):
    code = """
        import multiprocessing.pool, os
        for kind in (multiprocessing.pool.ThreadPool, multiprocessing.get_context('spawn').Pool):
            with kind(2) as pool: sizes = pool.map(abs, df.n)
        letters = list(set('abcdefgh'))
        df.n.plot();  # a chart
    """
    with started(any_sandbox, sales) as run:
        assert run(code).output == "[a chart was saved as out/figure-1.png]"
        before = run("letters, sizes").output
        assert run("os._exit(1)").error.endswith("are as before it.")
        assert run("letters, sizes").output == before


def test_a_thread_that_brings_the_kernel_down_is_not_started_again(any_sandbox, sales):
    with started(any_sandbox, sales) as run:
        run("import os, threading; due = threading.Event()")
        run("threading.Thread(target=lambda: due.wait() and os._exit(1)).start()")
        assert "variables are lost" in run("due.set(); threading.Event().wait()").error


def test_the_user_is_warned_when_a_replay_would_differ(ask, model):
    model.says(
        block("import os, threading; df = df.head(1); threading.Timer(600, print).start()"),
        block("os._exit(1)"),
        block("final_answer(len(df))"),
    )
    answer = ask()
    assert answer.value == 4 and "a replay or an export" in answer.warnings[0]


def test_a_private_model_is_told_of_a_restart(ask, model):
    model.says(
        block("open('/tmp/full', 'w').write('x' * 2**28 + df.drink[0])"),
        block("cannot_answer('No.')"),
    )
    ask(private=True)
    assert "OSError on line 1\nThe sandbox was restarted." in model.heard()


def test_restoring_has_a_time_limit_and_warns_of_chance(any_sandbox, sales, monkeypatch):
    monkeypatch.setattr(kernel, "MIN_RESTORE_SECONDS", 0)
    with started(any_sandbox, sales, timeout=1.5) as run:
        run("import os, time; some = df.sample(2)")
        assert "Random samples and clock times" in run("os._exit(1)").error
        for _ in range(7):
            run("time.sleep(0.45)")
        assert run("os._exit(1)").error.endswith("lost: os, time, some.")


def test_a_burst_of_processes_is_limited_and_ends_with_its_cell(run, sandbox):
    if any("processes" in gap for gap in find_launcher(sandbox, print).gaps()):
        pytest.skip("doctor reports that this machine cannot limit processes")
    for start in ("subprocess.Popen(['sleep', '20'])", "subprocess.call('sleep 20 &', shell=True)"):
        burst = run(f"import subprocess\nfor n in range({MAX_PROCESSES + 20}): {start}")
        assert burst.error_kind == "BlockingIOError" or "fork" in burst.output
        left = run("print(subprocess.getoutput('echo /proc/[0-9]*'))")
        assert len(left.output.split()) == 3  # the bridge, the kernel, and that shell


def test_no_cell_runs_if_the_sandbox_cannot_join_its_cgroup(require, sales, tmp_path, monkeypatch):
    def vanished(self, memory):
        self.controllers, self._folders = {"memory"}, {tmp_path / "it's gone"}

    monkeypatch.setattr(cgroups.Cgroup, "__init__", vanished)
    refusal = pytest.raises(SandboxError, match="limits could not be applied")
    with started(require("bubblewrap"), sales) as run, refusal:
        run("1")


def test_bubblewrap_limits_memory_without_cgroups(require, sales, tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path / "no-cgroups")
    assert "--memory" in find_launcher(require("bubblewrap"), print).gaps()[0]
    children = """
        import subprocess, sys
        hold = "import time; held = b'x' * 2**28; time.sleep(20)"
        [child.wait() for child in [subprocess.Popen([sys.executable, '-c', hold]) for _ in 'abc']]
    """
    with started("bubblewrap", sales) as run:
        assert run("np.ones(2**27)").error_kind.endswith("MemoryError")
        for code in (
            "hoard = []\nwhile True: hoard.append('x' * 9999 + str(len(hoard)))",
            children,
        ):
            assert "memory" in run(code).error.lower()
            assert run("len(df), np.ones(2**22).sum()").output == "(3, 4194304.0)"


def test_bubblewrap_with_a_python_that_was_started_by_a_roundabout_path(require, tmp_path):
    require("bubblewrap")
    script = "from codeact.kernel.launchers.bubblewrap import Bubblewrap; Bubblewrap()"
    subprocess.run([f"{tmp_path}/{os.path.relpath(sys.executable)}", "-c", script], check=True)


def test_none_runs_on_the_host_however_long_the_cache_path(sales, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ("long" * 40)))
    with started("none", sales) as run:
        assert run(f"open({str(sales)!r}).read() == open('data/sales.csv').read()").output == "True"


@pytest.mark.docker
def test_auto_takes_docker_then_bubblewrap_and_never_the_host(require, tmp_path, monkeypatch):
    require("docker"), require("bubblewrap")
    notices = []
    assert find_launcher("auto", notices.append).name == "docker" and not notices
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    assert find_launcher("auto", notices.append).name == "bubblewrap"
    assert "runs in bubblewrap" in notices[0].text
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=r"start Docker.*apt-get install bubblewrap"):
        find_launcher("auto", notices.append)


def test_a_blocked_bubblewrap_is_refused_with_the_fix(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'uid map: Permission denied' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=r"Permission denied.*AppArmor"):
        find_launcher("bubblewrap", print)
