import json
import os
import queue
import socket
import subprocess
import sys
import traceback
import urllib.request
import webbrowser
from types import SimpleNamespace

import platformdirs
import pytest
from drive import (
    DRIVE_FULL,
    HANG_UP,
    LOSE_REPLY,
    STORED_TOKEN,
    FakeGoogle,
    failure,
    oauth_failure,
)

from codeact.core.errors import CodeactError, InputError
from codeact.workflows.report import google_account
from codeact.workflows.report.google_docs import RETRIES, Drive

DOCX = b"PK\x03\x04" + bytes(range(256)) * 40
SECRETS = ("fake-client-secret", "fake-refresh-token", "fake-access-token", "fake-code")
BUSY = failure(503, "backendError")


@pytest.fixture(autouse=True)
def google(tmp_path, monkeypatch, unavailable):
    """No other host, no browser, no terminal and no pause between retries."""
    look_up = socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A test tried to reach {host}.")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr(webbrowser, "open", lambda address: False)
    monkeypatch.setattr(sys, "stdin", None)
    monkeypatch.setattr(google_account, "SIGN_IN_SECONDS", 5)
    try:
        for module in ("googleapiclient.http", "google.auth._exponential_backoff"):
            monkeypatch.setattr(f"{module}.time", SimpleNamespace(sleep=lambda seconds: None))
    except ImportError:
        unavailable("the extra `google` is not installed")
    with FakeGoogle(tmp_path) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def person(monkeypatch):
    """Follows the address that the browser is given. Holds the pages that they ended on."""
    pages = queue.Queue()

    def visit(address):
        with urllib.request.build_opener().open(address, timeout=5) as page:
            pages.put(page.read().decode())

    monkeypatch.setattr(webbrowser, "open", visit)
    monkeypatch.setattr(google_account, "_is_attended", lambda: True)
    return pages


@pytest.fixture
def drive(google):
    google.signed_in()
    return Drive(pytest.fail)


def message_of(kind, action, *arguments):
    with pytest.raises(CodeactError) as caught:
        action(*arguments)
    assert caught.type is kind
    shown = "".join(traceback.format_exception(caught.value))
    assert not [secret for secret in SECRETS if secret in shown]
    assert "\n" not in str(caught.value)
    return str(caught.value)


def set_up_fault():
    return message_of(InputError, Drive, lambda line: None)


def upload_fault(drive):
    return message_of(CodeactError, drive.upload, "Sales", DOCX)


def test_a_word_file_becomes_a_google_doc(google, drive):
    address = drive.upload("Sales", DOCX)
    (document,) = google.documents
    assert address == "https://docs.google.com/document/d/fake-document-0/edit"
    assert (document.name, document.content) == ("Sales", DOCX)
    assert document.mime_type == "application/vnd.google-apps.document"
    assert document.source_type.endswith("wordprocessingml.document")


def test_a_title_stays_text(google, drive):
    title = '", "parents": ["x"]}\r\nX: {y} ../%s?a=b 売上 📈'
    drive.upload(title, DOCX)
    assert google.documents[0].name == title


def test_the_first_sign_in_is_the_only_one(google, person, capsys):
    said = []
    Drive(said.append).upload("First", DOCX)
    Drive(said.append).upload("Second", DOCX)
    ((line,), (asked,)) = said, google.sign_ins
    assert f"{google.url}auth?" in line and not any(secret in line for secret in SECRETS)
    assert asked["scope"] == "https://www.googleapis.com/auth/drive.file"
    assert asked["redirect_uri"].startswith("http://127.0.0.1:")
    assert "go back to codeact" in person.get(timeout=5)
    assert len(google.documents) == 2
    assert capsys.readouterr() == ("", "")


def test_the_token_is_private_and_in_the_stored_format(google, person):
    google.signed_in().revoke()
    google.token_file.chmod(0o644)
    Drive(print)
    expected = {**json.loads(STORED_TOKEN.read_text()), "refresh_token": "fake-refresh-token-1"}
    assert json.loads(google.token_file.read_text()) == expected
    assert google.token_file.stat().st_mode & 0o777 == 0o600
    assert list(google.token_file.parent.iterdir()) == [google.token_file]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": "other"}', STORED_TOKEN.read_text().replace("-client", "-other")]
)
def test_a_damaged_token_or_another_clients_leads_to_a_sign_in(google, person, text):
    google.signed_in().token_file.write_text(text)
    Drive(print)
    assert len(google.sign_ins) == 1


def test_a_sign_in_that_is_too_old_for_the_workspace_is_made_again(google, person):
    too_old = oauth_failure(400, "invalid_grant", error_subtype="invalid_rapt")
    google.signed_in().faults["token"] = [too_old]
    Drive(print)
    assert len(google.sign_ins) == 1


def test_a_newer_token_is_left_alone(google, person):
    newer = '{"format": "codeact-google-token", "version": 2}'
    google.signed_in().token_file.write_text(newer)
    assert set_up_fault().endswith("Upgrade codeact.")
    assert google.token_file.read_text() == newer


def test_a_token_that_cannot_be_stored(google, person, tmp_path):
    (tmp_path / "state").write_text("a file, not a folder")
    assert "XDG_STATE_HOME" in set_up_fault()


def test_a_job_is_not_asked_to_sign_in(google):
    assert "needs a sign-in, and nobody can answer" in set_up_fault()
    google.signed_in().revoke()
    assert "revoked, and nobody can answer" in set_up_fault()


def test_a_terminal_is_asked_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(google_account, "SIGN_IN_SECONDS", 0.01)
    for name in ("stdin", "stderr"):
        monkeypatch.setattr(sys, name, SimpleNamespace(isatty=lambda: True))
    assert "was not finished" in set_up_fault()


@pytest.mark.parametrize("takes_input, words", [(True, "not finished"), (False, "nobody can")])
def test_a_notebook_is_asked_unless_it_runs_as_a_job(monkeypatch, takes_input, words):
    kernel = SimpleNamespace(get_parent=lambda: {"content": {"allow_stdin": takes_input}})
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=kernel))
    monkeypatch.setattr(google_account, "SIGN_IN_SECONDS", 0.01)
    assert words in set_up_fault()


@pytest.mark.parametrize(
    "name, value, words",
    [
        ("redirect", {"error": "access_denied"}, "refused (access_denied). Run this again"),
        ("redirect", {"code": "fake-code", "state": "stale"}, "refused (mismatching_state)"),
        ("granted", "openid", "tick the box"),
        ("granted", "", "tick the box"),
        ("faults", {"token": [oauth_failure(401, "invalid_client")]}, "Desktop app"),
        ("faults", {"token": [HANG_UP]}, "Cannot reach Google"),
    ],
)
def test_a_failed_sign_in_stores_nothing(google, person, name, value, words):
    setattr(google, name, value)
    assert words in set_up_fault()
    assert not google.token_file.exists()


@pytest.mark.parametrize(
    "fault, words",
    [
        (oauth_failure(401, "deleted_client"), "Desktop app"),
        (oauth_failure(503, "temporarily_unavailable"), "Try again later"),
        ((502, "<html>\nBad Gateway</html>"), "Try again later"),
        (HANG_UP, "Cannot reach Google"),
    ],
)
def test_a_fault_that_no_sign_in_mends_keeps_the_token(google, person, fault, words):
    google.signed_in().faults["token"] = [fault] * 9
    assert words in set_up_fault()
    assert (google.sign_ins, google.token_file.read_text()) == ([], STORED_TOKEN.read_text())


def test_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "googleapiclient", None)
    assert "pip install '.[google]'" in set_up_fault()


def test_the_client_file_has_a_usual_place(google, monkeypatch):
    monkeypatch.delenv("CODEACT_GOOGLE_CLIENT")
    usual = platformdirs.user_config_path("codeact") / "google-client.json"
    assert str(usual) in set_up_fault()
    usual.parent.mkdir(parents=True)
    google.signed_in().client_file.rename(usual)
    Drive(pytest.fail)


@pytest.mark.parametrize(
    "text",
    [
        '{"web": {"client_secret": "fake-client-secret"}}',
        '{"type": "service_account", "private_key": "fake-client-secret"}',
        '{"installed": {"client_secret": "fake-client-secret"}}',
        "fake-client-secret",
        "[]",
    ],
)
def test_the_wrong_kind_of_client_file(google, text):
    google.client_file.write_text(text)
    assert "not the right kind of client file" in set_up_fault()


def test_access_that_ran_out_during_the_report_is_renewed(google, drive):
    google.access_tokens.clear()
    assert drive.upload("Sales", DOCX) == google.documents[0].url


def test_access_that_was_revoked_during_the_report(google, drive):
    google.revoke()
    assert "did not renew the sign-in (invalid_grant" in upload_fault(drive)


@pytest.mark.parametrize("step", ["start", "content"])
@pytest.mark.parametrize(
    "faults",
    [
        [failure(429, "rateLimitExceeded"), failure(403, "userRateLimitExceeded"), BUSY],
        [failure(401, "authError")],
        [HANG_UP],
        [HANG_UP] * 2,
        [LOSE_REPLY],
        [LOSE_REPLY] * 2,
        [LOSE_REPLY, BUSY],
    ],
)
def test_retries_make_one_whole_document(google, drive, step, faults):
    google.faults[step] = list(faults)
    address = drive.upload("Sales", DOCX)
    assert [(each.url, each.content) for each in google.documents] == [(address, DOCX)]
    assert not google.faults[step]


@pytest.mark.parametrize(
    "step, fault, words",
    [
        ("start", failure(403, "accessNotConfigured"), "Enable the Google Drive API"),
        ("start", failure(403, "dailyLimitExceeded"), "Raise the quota"),
        ("start", failure(403, "domainPolicy"), "administrator"),
        ("start", failure(429, "rateLimitExceeded"), "Wait a few minutes"),
        ("start", failure(401, "authError", "Invalid Credentials"), "(401: Invalid Credentials)"),
        ("start", (502, "<html>\nBad Gateway</html>"), "(502: Bad Gateway). Upload again later"),
        ("start", HANG_UP, "Check the network"),
        ("content", DRIVE_FULL, "Free some space"),
        ("content", failure(400, "badRequest"), "import the Word file"),
        ("content", BUSY, "Look in your Drive"),
        ("content", HANG_UP, "Look in your Drive"),
    ],
)
def test_a_failed_upload_names_the_next_step(google, drive, step, fault, words):
    google.faults[step] = [fault] * 3 * (RETRIES + 1)
    assert words in upload_fault(drive)
    assert not google.documents


def test_another_process_loads_the_client_late_and_finds_the_server(google):
    program = (
        "import sys; from codeact.workflows.report.google_docs import Drive\n"
        "assert 'googleapiclient' not in sys.modules and 'google.auth' not in sys.modules\n"
        "print(Drive(print).upload('Sales', b'PK'))"
    )
    environment = {**os.environ, **google.signed_in().environment}
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, input="", capture_output=True, text=True
    )
    assert (done.stderr, done.stdout) == ("", f"{google.documents[0].url}\n")
