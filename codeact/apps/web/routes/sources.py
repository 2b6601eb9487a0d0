"""Bringing data: to a new conversation, to one that is open, or to run one again."""

import shutil

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from codeact.apps.web.folders import About, Folder
from codeact.apps.web.routes.requests import Body, body_of, reply, session_of, sessions_of
from codeact.apps.web.uploads import Uploads
from codeact.core import paths
from codeact.core.errors import CodeactError, InputError

SAMPLE = ("coffee_sales.csv", "coffee_menu.csv")


class Bringing(Body):
    """Where the data is from. None of these is a path on the server."""

    upload: str | None = None
    sample: bool = False


def _uploads(request: Request) -> Uploads:
    uploads: Uploads = request.app.state.uploads
    return uploads


def _sources(request: Request, body: Bringing, folder: Folder) -> list[str]:
    if body.upload:
        return _uploads(request).take(body.upload, folder)
    if not body.sample:
        raise InputError("Choose some files, a database or the sample.")
    (target := folder.path / "data" / "sample").mkdir(parents=True, exist_ok=True)
    return [str(shutil.copy(paths.shipped("datasets") / name, target)) for name in SAMPLE]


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
    session = sessions.create(About())
    try:
        await sessions.add_data(session, _sources(request, body, session.folder))
    except BaseException:
        await sessions.delete(session.folder.id)
        raise
    session.warm_up()
    return reply({"id": session.folder.id})


async def add(request: Request) -> Response:
    body, session = await body_of(request, Bringing), await session_of(request)
    sessions = sessions_of(request)
    session.job.check_free()
    sources = _sources(request, body, session.folder)
    try:
        await session.job.run("add", lambda: sessions.add_data(session, sources))
    except CodeactError:
        if body.upload:
            shutil.rmtree(session.folder.path / "data" / body.upload)
        raise
    return reply()


async def run_again(request: Request) -> Response:
    """Run a conversation on new data. The reply comes once the data is known to fit."""
    sessions, body = sessions_of(request), await body_of(request, Bringing)
    earlier = await session_of(request)
    earlier.job.check_free()
    session = sessions.create(About(reading=earlier.folder.about.reading))
    about = session.folder.about
    try:
        about.sources = _sources(request, body, session.folder)
        about.title = (
            f"{earlier.folder.about.name.partition(' · on ')[0]} · on {about.source_names}"
        )
        session.job.start("replay", lambda: sessions.run_again(earlier, session))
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
    Route("/conversations/{id}/replay", run_again, methods=["POST"]),
]
