"""Bringing data: to a new conversation, to one that is open, or to run one again."""

from datetime import date

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from codeact.apps.web.databases import Login, Logins, NeedsLogin, servers_among
from codeact.apps.web.folders import About
from codeact.apps.web.routes.requests import (
    Body,
    ShortText,
    body_of,
    reply,
    session_of,
    sessions_of,
)
from codeact.apps.web.uploads import Uploads, sample
from codeact.apps.web.ways import Way, matches_of, reading_with
from codeact.core.errors import InputError, check_choice
from codeact.core.settings.databases import NAMED
from codeact.core.settings.file import read_config
from codeact.core.settings.read_options import ReadOptions
from codeact.render.document.wording import day_in_words


class Settling(Body):
    ways: tuple[Way, ...] = ()
    """The user's word on how to read files that were refused."""


class Bringing(Settling):
    """Where the data is from. None of these is a path on the server."""

    upload: str | None = None
    sample: bool = False
    login: Login | None = None
    named: ShortText | None = None
    """A database of the settings file."""


def _uploads(request: Request) -> Uploads:
    uploads: Uploads = request.app.state.uploads
    return uploads


def _sources(request: Request, body: Bringing, logins: Logins) -> list[str]:
    if body.upload:
        return _uploads(request).take(body.upload)
    if body.login:
        return [logins.keep(body.login.address())]
    if body.named:
        check_choice("database", body.named, read_config().databases)
        return [NAMED + body.named]
    if not body.sample:
        raise InputError("Choose some files, a database or the sample.")
    return sample()


async def upload(request: Request) -> Response:
    size = request.headers.get("content-length", "")
    if not size.isdecimal() or "transfer-encoding" in request.headers:
        raise InputError("An upload must state its length.")
    batch, name = request.path_params["batch"], request.query_params.get("name", "")
    await _uploads(request).receive(batch, name, int(size), request.stream())
    return reply()


async def discard(request: Request) -> Response:
    _uploads(request).discard(request.path_params["batch"])
    return reply()


async def create(request: Request) -> Response:
    """Begin a conversation. The reply waits for the tables, so that a bad file leaves nothing."""
    sessions, body = sessions_of(request), await body_of(request, Bringing)
    about = About(reading=reading_with(ReadOptions(), body.ways), matches=matches_of(body.ways))
    about.sources = _sources(request, body, logins := Logins())
    return reply({"id": (await sessions.begin(about, logins)).folder.id})


async def add(request: Request) -> Response:
    body, session = await body_of(request, Bringing), await session_of(request)
    sessions = sessions_of(request)
    session.job.check_free()
    sources = _sources(request, body, session.logins)
    try:
        await session.job.run("add", lambda: sessions.add_data(session, sources, body.ways))
    finally:
        sessions.remove_unused(sources)
    return reply()


async def open_tables(request: Request) -> Response:
    """Try again to open a conversation's tables, perhaps read in another way."""
    body, session = await body_of(request, Settling), await session_of(request)
    about = session.folder.about
    about.reading = reading_with(about.reading, body.ways)
    about.matches |= matches_of(body.ways)
    session.folder.save()
    session.open_in_background()
    return reply()


async def log_in(request: Request) -> Response:
    """Open a conversation whose database has asked for its password."""
    body, session = await body_of(request, Bringing), await session_of(request)
    if not body.login or body.login.address().label not in session.folder.about.sources:
        raise InputError("That is not this conversation's database.")
    session.logins.keep(body.login.address())
    try:
        await session.opened()
    except InputError as error:
        if not isinstance(error, NeedsLogin):  # Otherwise it is another database's turn.
            session.logins.forget(body.login.address())
            raise
        session.open_in_background()
    return reply()


async def run_again(request: Request) -> Response:
    """Run a conversation on new data. The reply comes once the data is known to fit.

    Its databases are asked afresh, so with those the body may name nothing.
    """
    sessions, body = sessions_of(request), await body_of(request, Bringing)
    earlier = await session_of(request)
    earlier.job.check_free()
    session = sessions.create(About(reading=earlier.folder.about.reading))
    about, servers = session.folder.about, servers_among(earlier.folder.about.sources)
    earlier.logins.share_with(session.logins)
    try:
        is_today = servers and body.model_fields_set <= {"ways"}
        about.sources = [] if is_today else _sources(request, body, session.logins)
        what = about.source_names or day_in_words(date.today())
        about.title = f"{earlier.folder.about.name.partition(' · on ')[0]} · on {what}"
        about.sources += [] if servers_among(about.sources) else servers
        session.job.start("replay", lambda: sessions.run_again(earlier, session, body.ways))
        while session.job.is_running and not session.turns:
            await sessions.changes.wait(lambda: bool(session.turns) or not session.job.is_running)
        if not session.turns:
            session.job.raise_failure()
    except BaseException:
        await sessions.delete(session.folder.id)
        raise
    return reply({"id": session.folder.id})


ROUTES = [
    Route("/uploads/{batch}", upload, methods=["PUT"]),
    Route("/uploads/{batch}", discard, methods=["DELETE"]),
    Route("/conversations", create, methods=["POST"]),
    Route("/conversations/{id}/sources", add, methods=["POST"]),
    Route("/conversations/{id}/open", open_tables, methods=["POST"]),
    Route("/conversations/{id}/login", log_in, methods=["POST"]),
    Route("/conversations/{id}/replay", run_again, methods=["POST"]),
]
