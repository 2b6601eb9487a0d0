"""The runs that the shell has kept, which a page can list and go on with."""

import itertools
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from codeact.apps.web.problems import NotFound
from codeact.apps.web.routes.requests import reply, sessions_of
from codeact.apps.web.views.blocks import Json
from codeact.core.threads import in_thread
from codeact.records import recent
from codeact.records.listing import RunSummary, list_runs

MAX_LISTED = 8


async def listing(request: Request) -> Response:
    """List the newest runs that hold every word of `search`, and that are not here already."""
    sessions, words = sessions_of(request), request.query_params.get("search", "").split()

    def found() -> list[RunSummary]:
        runs = (run for run in list_runs(words, sessions.own_runs()) if run.kind != "report")
        return [*itertools.islice(runs, MAX_LISTED)]

    return reply([*map(_view, await in_thread(found))])


def _view(run: RunSummary) -> Json:
    sources = ", ".join(Path(source).name for source in run.sources)
    title, changed = run.questions[0].question, run.time.timestamp()
    return {"id": run.id, "title": title, "sources": sources, "changed": changed}


async def adopt(request: Request) -> Response:
    for path in recent.kept_runs():
        if recent.id_of(path) == request.path_params["run"]:
            return reply({"id": (await sessions_of(request).adopt(path)).folder.id})
    raise NotFound("That run is no longer kept.")


ROUTES = [Route("/runs", listing), Route("/runs/{run}", adopt, methods=["POST"])]
