"""However the client ends, no container or kernel is left within 10 s."""

import json
import signal
import threading
import time

import docker
import psutil
import pytest
from processes import alive, eventually, launched
from scripted import Stream, block

import codeact
from codeact.kernel.launchers.docker import LABEL, Docker
from codeact.kernel.staging import Staging

DEAF = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); {}\nwhile True: pass"


class Watch:
    def __init__(self, sandbox, cache):
        self._sandbox, self._cache = sandbox, cache
        self._mark = f"600.{time.time_ns()}"
        self._processes = []
        self.sleeper = f"import subprocess; child = subprocess.Popen(['sleep', '{self._mark}'])"

    def until_the_cell_runs(self, client):
        def sleeping():
            listed = psutil.process_iter(["cmdline"])
            return [p for p in listed if self._mark in (p.info["cmdline"] or [])]

        (sleep,) = eventually(sleeping)
        self._processes = [sleep, *sleep.parents()[:2], *client.children(recursive=True)]
        return sleep

    def containers(self):
        listed = docker.from_env().api.containers(all=True) if self._sandbox == "docker" else []
        return [c for c in listed if str(self._cache) in str(c["Mounts"])]

    def scratch(self):
        return list((self._cache / "codeact/scratch").iterdir())

    def is_clear(self):
        return eventually(lambda: not alive(self._processes) and not self.containers(), 10)


@pytest.fixture
def watch(ready, sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEACT_SANDBOX", sandbox)
    return Watch(sandbox, tmp_path / "cache")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_after_a_signal(watch, model, sales, how):
    model.says(block(DEAF.format(watch.sleeper)))
    with launched("-m", "codeact", "ask", "?", sales, "--json") as client:
        watch.until_the_cell_runs(client)
        client.send_signal(how)
        printed, said = client.communicate()
    assert client.returncode == (130 if how == signal.SIGINT else -how) and "Traceback" not in said
    assert watch.is_clear()
    if how == signal.SIGKILL:
        assert watch.scratch()
        Staging().close()
    else:
        assert json.loads(printed)["answer"] == "Interrupted."
    assert not watch.scratch()


@pytest.mark.parametrize("end", ["pass", "raise KeyError"])
def test_after_a_script_that_never_closes_its_analyst(watch, model, sales, end):
    model.says(block(f"{watch.sleeper}; child.wait(); final_answer(len(df))"))
    script = f"import codeact; kept = codeact.Analyst({str(sales)!r}); print(kept.ask('?')); {end}"
    with launched("-c", script) as client:
        watch.until_the_cell_runs(client).kill()
        assert client.communicate()[0] == "4\n"
    assert watch.is_clear() and not watch.scratch()


@pytest.mark.docker
def test_after_a_kill_between_creating_and_starting_a_container(require, tmp_path):
    watch = Watch(require("docker"), tmp_path)
    script = (
        "import docker, pathlib, time; from codeact.kernel.launchers.docker import Docker\n"
        "docker.APIClient.attach_socket = lambda *_, **__: time.sleep(600)\n"
        "Docker().launch(pathlib.Path.cwd(), 2**29)"
    )
    with launched("-c", script):
        assert eventually(watch.containers)
    assert watch.is_clear()


@pytest.mark.docker
def test_a_container_that_lost_its_janitor_goes_at_the_next_start(require, tmp_path, monkeypatch):
    watch, api, launcher = Watch(require("docker"), tmp_path), docker.from_env().api, Docker()
    mounted = api.create_host_config(binds=[f"{tmp_path}:/inputs"])
    api.create_container(launcher.image.tag, labels={LABEL: ""}, host_config=mounted)
    launcher.prepare(print)
    assert watch.containers()  # its client may be about to start it
    monkeypatch.setattr("codeact.kernel.launchers.docker.STALE_SECONDS", 0)
    launcher.prepare(print)
    assert not watch.containers()


def test_a_forked_child_that_exits_leaves_its_parent_s_sandbox(ready, model, sales):
    model.says(block("final_answer(len(open('data/sales.csv').readlines()))"))
    script = (
        f"import codeact, os, sys; kept = codeact.Analyst({str(sales)!r})\n"
        "os.wait() if os.fork() else sys.exit(); print(kept.ask('?'))"
    )
    with launched("-c", script) as client:
        assert client.communicate()[0] == "5\n"


def test_ctrl_c_stops_the_cell_and_the_conversation_goes_on(watch, model, sales):
    model.says(
        block("df = df.head(3)"),
        block(f"df = df.head(1); {watch.sleeper}; child.wait()"),
        block("final_answer(len(df))"),
        block(DEAF.format(watch.sleeper)),
        block("final_answer(len(df))"),
    )
    script = f"""if True:
        import codeact
        with codeact.Analyst({str(sales)!r}, progress=False) as analyst:
            for _ in range(2):
                try:
                    analyst.ask("Slow?")
                except KeyboardInterrupt:
                    print(analyst.ask("Rows?"), flush=True)
    """
    with launched("-c", script) as client:
        for _ in range(2):
            watch.until_the_cell_runs(client)
            client.send_signal(signal.SIGINT)
            assert client.stdout.readline() == "4\n"  # A stopped question changes no table.
        assert client.wait() == 0
    assert "df.head(3)" in str(model.requests[2]) and "left unanswered" in model.heard(2)
    assert "have been undone" in model.heard(2)
    assert watch.is_clear()


def test_a_figure_typed_into_an_interrupted_cell_is_not_grounded(ready, model, sales, tmp_path):
    watch = Watch(None, tmp_path)
    model.says(
        block("total = df.sample(4).paid.sum()"),
        block(f"total = 987.65; {watch.sleeper}; child.wait()"),
        block("final_answer(total)"),
    )
    script = f"""if True:
        import codeact
        analyst = codeact.Analyst({str(sales)!r}, progress=False)
        try:
            analyst.ask("Slow?")
        except KeyboardInterrupt:
            print(analyst.ask("How much?").status)
    """
    with launched("-c", script) as client:
        watch.until_the_cell_runs(client)
        client.send_signal(signal.SIGINT)
        assert client.communicate()[0] == "ungrounded\n"


def test_closing_from_another_thread_starts_no_new_sandbox(watch, model, sales):
    model.says(block(f"{watch.sleeper}; child.wait()"))
    analyst = codeact.Analyst(sales, progress=False)

    def close():
        watch.until_the_cell_runs(psutil.Process())
        watch._processes = watch._processes[:3]
        analyst.close()

    threading.Thread(target=close).start()
    with pytest.raises(codeact.SandboxError, match="closed"):
        analyst.ask("?")
    assert watch.is_clear()


def test_closing_while_the_model_writes_ends_the_question_and_its_record(
    ready, model, sales, tmp_path
):
    model.says(block("rows = len(df)"), Stream("Let me", finish=None, then="alive"))
    analyst = codeact.Analyst(sales, progress=False, save=tmp_path / "run.jsonl")

    def close():
        eventually(lambda: len(model.requests) == 2)
        analyst.close()

    closer = threading.Thread(target=close)
    closer.start()
    with pytest.raises(codeact.SandboxError, match="closed"):
        analyst.ask("?")
    closer.join()
    last = json.loads((tmp_path / "run.jsonl").read_text().splitlines()[-1])
    assert (last["event"], last["status"]) == ("Finished", "error")
    assert len(model.requests) == 2 and not Watch(None, tmp_path / "cache").scratch()
