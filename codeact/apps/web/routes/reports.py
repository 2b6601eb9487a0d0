"""Writing a report, and reading it."""

from dataclasses import replace

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from codeact.apps.web.problems import NotFound
from codeact.apps.web.routes.requests import Body, Text, body_of, reply, session_of
from codeact.apps.web.views.reports import report_view
from codeact.core.errors import ModelError
from codeact.core.threads import in_thread
from codeact.render.document import blocks as b
from codeact.render.export.report import report_document


class Topic(Body):
    text: Text


async def write(request: Request) -> Response:
    session, body = await session_of(request), await body_of(request, Topic)
    if session.models.job.kind == "find":  # That takes a moment, just after the start.
        await session.models.job.wait()
    if not session.models.model or session.models.job.is_running:
        raise ModelError("No model is ready yet.")
    settings = replace(session.settings, private=session.is_private)
    sources = session.logins.restored(session.folder.about.sources)
    session.reports.write(body.text, sources, settings, session.setup.tools)
    return reply()


async def stop(request: Request) -> Response:
    job = (await session_of(request)).reports.job
    await job.stop()
    job.dismiss()
    return reply()


async def _document(request: Request) -> b.Document:
    reports, number = (await session_of(request)).reports, request.path_params["report"]
    return await in_thread(lambda: report_document(reports.read(number)))


async def read(request: Request) -> Response:
    reports, number = (await session_of(request)).reports, request.path_params["report"]
    address = f"{request.url.path}/charts"
    return reply(await in_thread(lambda: report_view(reports.read(number), number, address)))


async def chart(request: Request) -> Response:
    pictures = [block for block in (await _document(request)).body if isinstance(block, b.Picture)]
    if request.path_params["chart"] >= len(pictures):
        raise NotFound("There is no such chart.")
    return Response(pictures[request.path_params["chart"]].png, media_type="image/png")


ROUTES = [
    Route("/conversations/{id}/reports", write, methods=["POST"]),
    Route("/conversations/{id}/reports/stop", stop, methods=["POST"]),
    Route("/conversations/{id}/reports/{report:int}", read),
    Route("/conversations/{id}/reports/{report:int}/charts/{chart:int}", chart),
]
