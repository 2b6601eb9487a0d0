"""What every route needs: the request's conversation, its checked body, and a JSON reply."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, StringConstraints, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from codeact.apps.web.problems import TooLarge
from codeact.apps.web.session import Session
from codeact.apps.web.sessions import Sessions
from codeact.core.errors import InputError
from codeact.records import Transcript

MAX_BODY_BYTES = 2**18

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
ShortText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class Body(BaseModel, extra="forbid"):
    """A request's JSON. A key that is not declared is refused, such as a path or a sandbox."""


SomeBody = TypeVar("SomeBody", bound=Body)


async def body_of(request: Request, kind: type[SomeBody]) -> SomeBody:
    content = b""
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BODY_BYTES:
            raise TooLarge(f"That is longer than the limit of {MAX_BODY_BYTES // 2**10} kB.")
    try:
        return kind.model_validate_json(content or b"{}")
    except ValidationError as error:  # The message leaves the values out, since one may be a key.
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "body"
        raise InputError(f"The request's {place} is not valid: {first['msg']}.") from None


def sessions_of(request: Request) -> Sessions:
    sessions: Sessions = request.app.state.sessions
    return sessions


async def session_of(request: Request) -> Session:
    session = sessions_of(request).get(request.path_params["id"])
    await session.refresh()
    return session


async def transcript_of(request: Request) -> tuple[Session, Transcript]:
    session = await session_of(request)
    return session, session.transcript(request.path_params["turn"])


def reply(content: Any = None, status: int = 200) -> Response:
    # The JSON is ASCII, since a file's name or a cell may hold what UTF-8 cannot.
    return Response(
        json.dumps(content, separators=(",", ":")), status, media_type="application/json"
    )
