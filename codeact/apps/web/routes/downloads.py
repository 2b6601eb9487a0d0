"""Charts, files, tables and exports. All but a chart is only ever sent as a download."""

import io
import re
import tempfile
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from codeact.apps.web.problems import NotFound
from codeact.apps.web.routes.requests import session_of, transcript_of
from codeact.core.errors import InputError, check_choice
from codeact.core.threads import in_thread
from codeact.core.values import to_python
from codeact.core.values.wire import Frame
from codeact.kernel.spreadsheets import defuse
from codeact.render.export import export_run
from codeact.render.export.formats import FORMATS
from codeact.render.parts import charts_in
from codeact.workflows.export import export_conversation

_OPAQUE = "application/octet-stream"


async def chart(request: Request) -> Response:
    at, (_, transcript) = request.path_params["chart"], await transcript_of(request)
    for picture in await in_thread(lambda: [*charts_in(transcript.pictures[at : at + 1])]):
        return Response(
            picture.png, headers={"Cache-Control": "private, max-age=3600"}, media_type="image/png"
        )
    raise NotFound("There is no such chart.")


async def file(request: Request) -> Response:
    at, (session, transcript) = request.path_params["file"], await transcript_of(request)
    # A run may come from anyone, so its paths count only inside the conversation's own folder.
    for path in (Path(name).resolve() for name in transcript.end.files[at : at + 1]):
        if path.is_relative_to(session.folder.out.resolve()) and path.is_file():
            return FileResponse(path, media_type=_OPAQUE, filename=path.name)
    raise NotFound("That file is no longer there.")


async def table(request: Request) -> Response:
    _, transcript = await transcript_of(request)
    value = transcript.end.value
    if not isinstance(value, Frame) or not transcript.started:
        raise NotFound("This answer has no table.")
    if value.whole and not value.whole.is_held:
        raise InputError("Only this table's first rows were kept. Run its code again for all.")

    def written() -> bytes:
        text = to_python(value).to_csv(index=not value.numbered)
        defuse("table.csv", text.encode("utf-8-sig", "replace"), safe := io.BytesIO())
        return safe.getvalue()

    return _download(await in_thread(written), transcript.started.question, ".csv")


async def export(request: Request) -> Response:
    """Send the conversation, or one of its reports, in the format that the address ends in."""
    session, suffix = await session_of(request), f".{request.path_params['format']}"
    check_choice("format", suffix, FORMATS)
    clean = "clean" in request.query_params
    run, name = session.folder.run, session.folder.about.name
    if (number := request.path_params.get("report")) is not None:
        run, name = session.reports.path(number), session.reports.topics[number - 1]
    elif not session.turns:
        raise InputError("There is nothing to download yet. Ask a question first.")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"export{suffix}")
        # A workbook and a page show the figures' rows, which the run itself does not hold.
        has_rows = suffix == ".xlsx" or (suffix == ".html" and session.conversation)
        if has_rows and number is None and (suffix == ".xlsx" or not clean):
            session.job.check_free()
            await export_conversation(await session.opened(), path, force=False, clean=clean)
        else:
            await in_thread(lambda: export_run(run, path, force=False, clean=clean))
        return _download(path.read_bytes(), name, suffix)


def _download(content: bytes, title: str, suffix: str) -> Response:
    name = " ".join(re.findall(r"\w+", title))[:80].strip() or "codeact"
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name + suffix)}"}
    return Response(content, headers=headers, media_type=_OPAQUE)


ROUTES = [
    Route("/conversations/{id}/turns/{turn:int}/charts/{chart:int}", chart),
    Route("/conversations/{id}/turns/{turn:int}/files/{file:int}", file),
    Route("/conversations/{id}/turns/{turn:int}/table.csv", table),
    Route("/conversations/{id}/export.{format}", export),
    Route("/conversations/{id}/reports/{report:int}/export.{format}", export),
]
