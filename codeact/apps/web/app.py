"""The application: the page's files and the routes, all behind the guard."""

from dataclasses import asdict
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from codeact.apps.web.problems import Busy, NotFound, TooLarge, problem_of
from codeact.apps.web.routes import (
    conversations,
    definitions,
    downloads,
    models,
    reports,
    runs,
    sources,
    tables,
)
from codeact.apps.web.routes.requests import reply
from codeact.apps.web.sessions import Sessions
from codeact.apps.web.uploads import Uploads
from codeact.core.errors import CodeactError

STATIC = Path(__file__).with_name("static")
_STATUS_OF_ERROR: dict[type, int] = {NotFound: 404, Busy: 409, TooLarge: 413}
_STATUS_OF_KIND = {"input": 400, "model": 503, "sandbox": 503, "other": 500}


def create_app(sessions: Sessions, uploads: Uploads) -> Starlette:
    """Return the app. `serve.py` wraps all of it in the guard."""
    modules = (conversations, definitions, downloads, models, reports, runs, sources, tables)
    app = Starlette(
        routes=[
            Mount("/api", routes=[route for module in modules for route in module.ROUTES]),
            Mount("/", StaticFiles(directory=STATIC, html=True)),
        ],
        exception_handlers={
            CodeactError: _failed,
            OSError: _failed,
            ClientDisconnect: lambda request, error: reply(status=400),
        },
    )
    app.state.sessions, app.state.uploads = sessions, uploads
    return app


async def _failed(request: Request, error: Exception) -> Response:
    problem = problem_of(error)
    status = _STATUS_OF_ERROR.get(type(error), _STATUS_OF_KIND[problem.kind])
    return reply({"problem": asdict(problem)}, status)
