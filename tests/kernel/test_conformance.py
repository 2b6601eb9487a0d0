"""One suite for every sandbox. The files and listeners that cells aim at are the tests' own."""

import contextlib
import socket
import textwrap

import pyarrow as pa
import pytest

from codeact.errors import SandboxError
from codeact.kernel import cgroups
from codeact.kernel.choose import find_launcher
from codeact.kernel.kernel import Kernel
from codeact.kernel.launcher import MAX_PROCESSES
from codeact.kernel.staging import Staging
from codeact.threads import blocking


@contextlib.contextmanager
def started(sandbox, source, timeout=30):
    with contextlib.closing(Staging()) as staging:
        staging.add_table("sales", pa.table({"n": [1, 2, 3]}))
        staging.add_file(source.name, source)
        kernel = Kernel(find_launcher(sandbox, print), staging, 512 * 2**20, timeout)
        try:
            yield lambda code: blocking(kernel.run(textwrap.dedent(code).strip()))
        finally:
            blocking(kernel.close())


@pytest.fixture
def run(sandbox, sales, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-marker")
    with started(sandbox, sales) as run:
        yield run


def test_a_cell_is_contained(run, sales, root):
    marker = sales.with_name("marker.txt")
    marker.write_text("marker")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reached = run(f"import socket; socket.create_connection({listener.getsockname()}, 5)")
    assert reached.error_kind == "ConnectionRefusedError"
    for hidden in (marker, sales, root / "pyproject.toml"):
        assert run(f"open({str(hidden)!r})").error_kind in ("FileNotFoundError", "PermissionError")
    assert run("import os; os.listdir('data')").output == "['sales.csv']"
    assert run("open('data/sales.csv').read() [:4]").output == "'date'"
    for path in ("data/sales.csv", "data/new", "/new", "/usr/lib/new", "/codeact/bridge.py"):
        assert run(f"open({path!r}, 'w')").error_kind in ("OSError", "PermissionError")
    assert "marker" not in run("print(dict(os.environ))").output
    assert run("os.getuid()").output == "65534"
    status = run("print(open('/proc/self/status').read())").output
    assert "CapEff:\t0000000000000000" in status and "NoNewPrivs:\t1" in status


def test_output_is_whole_in_order_and_bounded(run):
    code = """
        import os, sys
        print('one'); os.system('echo two'); print('three', file=sys.stderr); display('four')
        np.float64(5.5)
    """
    assert run(code).output == "one\ntwo\nthree\n'four'\n5.5"
    flood = run("for n in range(200_000): print(n)").output
    assert flood.startswith("0\n1\n") and flood.endswith("199999") and len(flood) < 5000
    assert "bytes of output cut" in flood
    assert run("df.n.sum()").output == "6"


def test_errors_are_short(run):
    assert run("x = 1\nx +").error.startswith("line 2: x +\nSyntaxError")
    assert (
        run("def f():\n    1 / 0\nf()").error
        == "line 2: 1 / 0\nZeroDivisionError: division by zero"
    )
    assert run("f()").error.startswith("line 1: f()")
    assert "nobody can type" in run("input()").error
    assert "not a DataFrameGroupBy" in run("final_answer(df.groupby('n'))").error
    assert run("exit()").error_kind == "SystemExit"


def test_a_slow_cell_is_stopped_and_variables_stay(sandbox, sales):
    with started(sandbox, sales, timeout=2) as run:
        run("kept = 7")
        slow = run("print('begun')\nwhile True: pass")
        assert slow.timed_out and slow.output == "begun" and "restarted" not in slow.error
        deaf = run("import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass")
        assert deaf.timed_out and "restarted" in deaf.error
        assert run("kept + len(df)").output == "10"


def test_a_dead_kernel_is_replaced_with_its_variables(run):
    run("kept = 7")
    assert "exit status 3" in run("import os; os._exit(3)").error
    assert "MemoryError" in run("big = np.ones(2**27)").error
    assert run("kept + len(df)").output == "10"


def test_variables_that_cannot_be_restored_are_reported(run):
    run("import time; began = time.time()")
    run(f"assert began < {run('time.time()').output}")
    assert "all other variables are lost" in run("import os; os._exit(1)").error
    assert run("len(df), 'began' in globals()").output == "(3, False)"


def test_processes_are_limited(run, sandbox):
    if any("processes" in gap for gap in find_launcher(sandbox, print).gaps()):
        pytest.skip("doctor reports that this machine cannot limit processes")
    burst = run(f"""
        import subprocess
        for n in range({MAX_PROCESSES + 20}): subprocess.Popen(['sleep', '20'])
    """)
    assert burst.error_kind == "BlockingIOError"


def test_bubblewrap_limits_memory_without_cgroups(require, sales, tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path / "no-cgroups")
    assert "memory" in find_launcher(require("bubblewrap"), print).gaps()[0]
    with started("bubblewrap", sales) as run:
        assert run("np.ones(2**27)").error_kind.endswith("MemoryError")
        assert run("len(df)").output == "3"


def test_none_runs_on_the_host(sales):
    with started("none", sales) as run:
        assert run(f"open({str(sales)!r}).read() == open('data/sales.csv').read()").output == "True"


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
