"""Choosing the model, and the switch for privacy."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from codeact.apps.web.model_choice import Choice
from codeact.apps.web.routes.requests import Body, ShortText, body_of, reply, sessions_of


class Choosing(Body):
    choice: Choice
    key: ShortText = ""


class Privacy(Body):
    private: bool


async def choose(request: Request) -> Response:
    sessions, body = sessions_of(request), await body_of(request, Choosing)
    sessions.check_all_free()

    async def work() -> None:
        await sessions.models.choose(body.choice, body.key)
        await sessions.release_all()

    sessions.models.job.start(body.choice.kind, work)
    return reply()


async def stop(request: Request) -> Response:
    job = sessions_of(request).models.job
    await job.stop()
    job.dismiss()
    return reply()


async def set_privacy(request: Request) -> Response:
    sessions, body = sessions_of(request), await body_of(request, Privacy)
    sessions.check_all_free()
    sessions.models.set_private(body.private)
    await sessions.release_all()
    sessions.touch()
    return reply()


ROUTES = [
    Route("/model", choose, methods=["POST"]),
    Route("/model/stop", stop, methods=["POST"]),
    Route("/privacy", set_privacy, methods=["POST"]),
]
