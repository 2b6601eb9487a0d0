"""Watching, listing, asking, stopping, renaming and deleting."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from codeact.apps.web.routes.requests import (
    Body,
    ShortText,
    Text,
    body_of,
    reply,
    session_of,
    sessions_of,
)
from codeact.apps.web.views.state import app_view, conversation_view
from codeact.core.errors import InputError


class Typed(Body):
    text: Text


class Renaming(Body):
    title: ShortText


class Reply(Body):
    text: Text | None


async def watch(request: Request) -> Response:
    """Return what is newer than the version `after`, as soon as anything is."""
    sessions, query = sessions_of(request), request.query_params
    if not (given := query.get("after", "0")).isdecimal() or len(given) > 20:
        raise InputError("`after` takes a version.")
    after, name = int(given), query.get("conversation", "")
    session = sessions.get(name) if name in sessions.folders else None
    if session:
        await session.refresh()
        if not after or not (session.data or session.opening.problem):
            session.open_in_background()
    await sessions.changes.wait(
        lambda: max(sessions.version, session.version if session else 0) > after
    )
    news: dict[str, object] = {"version": sessions.changes.version}
    if sessions.version > after:
        news["app"] = app_view(sessions)
    if name and name not in sessions.folders:
        news["isGone"] = True
    elif session and session.version > after:
        news["conversation"] = conversation_view(session, after)
    return reply(news)


async def listing(request: Request) -> Response:
    """List the conversations that hold every word of `search`, with the newest first."""
    wanted, found = request.query_params.get("search", "").casefold().split(), []
    for folder in sessions_of(request).folders.values():
        about = folder.about
        text = " ".join([about.title, about.source_names, *about.questions]).casefold()
        if all(word in text for word in wanted):
            names = {"id": folder.id, "title": about.name, "sources": about.source_names}
            found.append((about.changed, names))
    found.sort(key=lambda pair: pair[0], reverse=True)
    return reply([names | {"changed": changed} for changed, names in found])


async def rename(request: Request) -> Response:
    session, body = await session_of(request), await body_of(request, Renaming)
    session.folder.about.title = body.title
    session.folder.save()
    session.touch()
    sessions_of(request).touch()
    return reply()


async def delete(request: Request) -> Response:
    await sessions_of(request).delete(request.path_params["id"])
    return reply()


async def ask(request: Request) -> Response:
    body = await body_of(request, Typed)
    (await session_of(request)).ask(body.text)
    return reply()


async def run(request: Request) -> Response:
    body = await body_of(request, Typed)
    (await session_of(request)).run(body.text)
    return reply()


async def give_reply(request: Request) -> Response:
    session, body = await session_of(request), await body_of(request, Reply)
    session.person.reply(body.text)
    return reply()


async def warm_up(request: Request) -> Response:
    (await session_of(request)).warm_up()
    return reply()


async def stop(request: Request) -> Response:
    """Stop the work under way, or else put its failure away."""
    job = (await session_of(request)).job
    await job.stop()
    job.dismiss()
    return reply()


ROUTES = [
    Route("/watch", watch),
    Route("/conversations", listing),
    Route("/conversations/{id}", rename, methods=["PATCH"]),
    Route("/conversations/{id}", delete, methods=["DELETE"]),
    Route("/conversations/{id}/ask", ask, methods=["POST"]),
    Route("/conversations/{id}/run", run, methods=["POST"]),
    Route("/conversations/{id}/reply", give_reply, methods=["POST"]),
    Route("/conversations/{id}/warm", warm_up, methods=["POST"]),
    Route("/conversations/{id}/stop", stop, methods=["POST"]),
]
