"""Reading and editing the definitions, and approving an answer."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from codeact.apps.web.problems import Busy
from codeact.apps.web.routes.requests import Body, body_of, reply, session_of, transcript_of
from codeact.apps.web.session import Session
from codeact.core.errors import InputError
from codeact.core.threads import in_thread
from codeact.records.definitions import split_at_examples, without_example


class Editing(Body):
    text: str
    before: str
    """The text that the user began from."""


class Forgetting(Body):
    question: str


async def _change(session: Session, change: Callable[[str], str]) -> Response:
    """Rewrite the file. Each question reads it anew, so one that is under way need not end."""
    workspace = (await session.opened()).state.workspace
    try:
        await in_thread(lambda: workspace.definition_files.edit(workspace.tables, change))
    finally:
        await session.describe_definitions()
    return reply()


async def look(request: Request) -> Response:
    """Have the pages sent the definitions as they are now, since others may edit the file."""
    session = await session_of(request)
    await session.opened()
    await session.describe_definitions()
    return reply()


async def edit(request: Request) -> Response:
    session, body = await session_of(request), await body_of(request, Editing)

    def change(text: str) -> str:
        words, examples = split_at_examples(text)
        if words != body.before:
            raise Busy("The definitions were changed elsewhere. Save again to replace them.")
        return f"{body.text.strip()}\n\n{examples}"

    return await _change(session, change)


async def forget(request: Request) -> Response:
    session, body = await session_of(request), await body_of(request, Forgetting)
    return await _change(session, lambda text: without_example(text, body.question))


async def approve(request: Request) -> Response:
    session, transcript = await transcript_of(request)
    if request.path_params["turn"] <= session.outdated:
        raise InputError("The data has changed since this answer. Ask again, and approve that.")
    session.job.check_free()
    await (await session.opened()).approve(transcript)
    await session.describe_definitions()
    return reply()


ROUTES = [
    Route("/conversations/{id}/definitions", look),
    Route("/conversations/{id}/definitions", edit, methods=["PUT"]),
    Route("/conversations/{id}/definitions/examples", forget, methods=["DELETE"]),
    Route("/conversations/{id}/turns/{turn:int}/approve", approve, methods=["POST"]),
]
