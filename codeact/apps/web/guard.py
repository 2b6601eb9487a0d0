"""Decides which requests get through. Any page in the user's browser can send some to this port."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_NO_TOKEN = "Open the address that `codeact web` printed when it started. It holds the key.\n"


class Access:
    """The port, and the tokens that let a browser in."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.token = secrets.token_urlsafe(32)
        self.launch_token: str | None = secrets.token_urlsafe(32)
        """The token on the browser's command line. Other users can see that, so it works once."""
        self.cookie = f"codeact-{port}"
        self.hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    def address(self, token: str | None) -> str:
        return f"http://127.0.0.1:{self.port}/?token={token}"


class Guard:
    """Middleware that refuses by default, so that no route can be left open by mistake."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        if scope["type"] == "http":
            respond = self._instead(Request(scope)) or self._app
            await respond(scope, receive, send_guarded)

    def _instead(self, request: Request) -> Response | None:
        """Return the response that takes the app's place, or None to let the request through."""
        access, headers = self._access, request.headers
        if headers.get("host") not in access.hosts:
            return PlainTextResponse("This server answers to 127.0.0.1 alone.\n", 403)
        own_origin = f"http://{headers['host']}"
        opens_the_page = request.method == "GET" and request.scope["path"] == "/"
        is_foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site")
        if headers.get("origin", own_origin) != own_origin or (is_foreign and not opens_the_page):
            return PlainTextResponse("Another page cannot use this server.\n", 403)
        if opens_the_page and (token := request.query_params.get("token")):
            return self._log_in(token)
        if _is_same(headers.get("authorization"), f"Bearer {access.token}"):
            return None
        if not _is_same(request.cookies.get(access.cookie), access.token):
            return PlainTextResponse(_NO_TOKEN, 401)
        if request.method not in ("GET", "HEAD") and "origin" not in headers:
            return PlainTextResponse("A request that changes something needs an Origin.\n", 403)
        return None

    def _log_in(self, token: str) -> Response:
        """Trade a token for a cookie, and take it out of the address bar."""
        access = self._access
        if _is_same(token, access.launch_token):
            access.launch_token = None
        elif not _is_same(token, access.token):
            return PlainTextResponse(_NO_TOKEN, 401)
        response = RedirectResponse("/", 303)
        response.set_cookie(access.cookie, access.token, httponly=True, samesite="lax")
        return response


def _is_same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))
