from scripted import refusal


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
