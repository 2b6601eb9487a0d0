"""No request gets past the guard without the token, or from another host or page."""

import re
import socket

import httpx2
import pytest

from codeact.apps.web.app import create_app
from codeact.apps.web.serve import _listen
from codeact.core.errors import InputError


def every_request():
    (api, _) = create_app(None, None).routes
    for route in api.routes:
        for method in route.methods:
            yield method, "/api" + re.sub(r"\{.*?\}", "1", route.path)
    yield from (("GET", path) for path in ("/", "/app.js", "/no-such-file", "/api/"))


def test_every_route_refuses_strangers(web):
    cookie = {"Cookie": f"codeact-{web.origin.rpartition(':')[2]}={web.token}"}
    strangers = [
        ({}, 401),
        ({"Authorization": "Bearer wrong", "Cookie": cookie["Cookie"] + "x"}, 401),
        (cookie | {"Host": "rebound.example"}, 403),
        (cookie | {"Origin": "http://127.0.0.1:1"}, 403),
        (cookie | {"Origin": "null"}, 403),
    ]
    requests = [*every_request()]
    assert len(requests) > 30
    with httpx2.Client(base_url=web.origin, trust_env=False) as stranger:
        for method, path in requests:
            for headers, status in strangers:
                response = stranger.request(method, path, headers=headers)
                assert response.status_code == status, (method, path, headers)
                assert "default-src 'none'" in response.headers["Content-Security-Policy"]
            if path != "/":  # A picture or a script on a page at another port sends the cookie.
                headers = cookie | {"Sec-Fetch-Site": "same-site"}
                assert stranger.request(method, path, headers=headers).status_code == 403
            if method not in ("GET", "HEAD"):
                assert stranger.request(method, path, headers=cookie).status_code == 403


def test_the_token_becomes_a_cookie_that_scripts_cannot_read(web):
    with httpx2.Client(trust_env=False) as browser:
        assert browser.get(web.address + "x").status_code == 401
        assert browser.get(f"{web.origin}/api/watch?token={web.token}").status_code == 401
        response = browser.get(web.address)
        assert response.headers["Location"] == "/"
        assert "httponly" in response.headers["Set-Cookie"].lower()
        assert "app.js" in browser.get(web.origin).text


def test_the_browser_is_opened_with_a_token_that_works_once(start, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    web = start(launch={"opens_browser": True})
    web.http.get("/watch")
    assert web.token not in opened[0]
    assert [httpx2.get(opened[0], trust_env=False).status_code for _ in range(2)] == [303, 401]


def test_a_request_cannot_name_a_path_or_a_sandbox(web, talk, sales):
    for body in (
        {"sources": [str(sales)]},
        {"upload": "../.."},
        {"sample": True, "sandbox": "none"},
    ):
        assert web.refusal("/conversations", **body)[0] in (400, 404)
    assert web.refusal(f"{talk.path}/ask", text="How?", sandbox="none")[0] == 400
    assert web.refusal(f"{talk.path}/ask", text="x" * 2**19)[0] == 413
    assert len(web.http.get("/conversations").json()) == 1


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        _listen(taken.getsockname()[1])
