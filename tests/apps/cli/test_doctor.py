from configs import write_config
from scripted import refusal

from codeact.apps.cli import run


def test_a_working_machine(cli, model, sandbox):
    model.says("OK")
    done = cli("doctor", "--base-url", model.url, "--sandbox", sandbox)
    assert done.returncode == 0
    assert f"will run in {sandbox}, where a trial kernel" in done.stdout
    assert "scripted answers at 127.0.0.1" in done.stdout
    assert sandbox != "docker" or " is built" in done.stdout


def test_each_fault_comes_with_its_fix(cli, model, tmp_path):
    model.says(refusal(401, "No key"))
    nothing = {"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    done = cli("doctor", "--base-url", model.url, **nothing)
    sandbox, endpoint = (line for line in done.stdout.splitlines() if line.startswith("fail"))
    assert done.returncode == 3
    assert "install bubblewrap" in sandbox and "OPENAI_API_KEY" in endpoint


def test_each_setting_is_shown_with_its_origin(model, tmp_path, monkeypatch, capsys):
    path = write_config(
        'model = "other"\nprivate = true\nrole.critic = "work"\n[models.work]\nmodel = "large"\n'
        f'base-url = "{model.url}"\napi-key-env = "WORK_KEY"'
    )
    monkeypatch.setenv("CODEACT_MODEL", "work")
    monkeypatch.setenv("WORK_KEY", "work-0123456789")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    model.says("OK")
    assert run(["doctor", "--image", "mine"]) == 3
    shown = capsys.readouterr().out
    for line in (
        f"ok    settings    {path}\n",
        "model = work  (from CODEACT_MODEL)",
        "private = true  (from the file)",
        "role = critic=work  (from the file)",
        "image = mine  (from --image)",
        "with the key in WORK_KEY\n",
        "fail  sandbox     No Docker engine",
        "ok    model       large answers",
    ):
        assert line in shown
    assert "0123456789" not in shown


def test_every_fault_of_the_settings_is_listed(model, tmp_path, monkeypatch, capsys):
    path = write_config('privat = true\ntimeout = "9"\n[models.work]\nmodle = "large"')
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    assert run(["doctor", "--base-url", model.url]) == 2
    first, one, two, three, *rest = capsys.readouterr().out.splitlines()
    assert first == f"fail  settings    {path}" and "bubblewrap" in str(rest)
    assert "mean private?" in one and "timeout takes" in two and "models.work.modle" in three
    assert not model.requests
