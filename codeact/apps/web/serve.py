"""Runs the server on a loopback port, until it is cancelled."""

import asyncio
import contextlib
import os
import socket
import webbrowser
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import uvicorn

from codeact.agent.state import Setup, check_names
from codeact.apps.web.app import create_app
from codeact.apps.web.databases import Logins, servers_among
from codeact.apps.web.folders import About
from codeact.apps.web.guard import Access, Guard
from codeact.apps.web.session import Session
from codeact.apps.web.sessions import Sessions
from codeact.apps.web.uploads import Uploads, local_copy
from codeact.core.errors import InputError
from codeact.core.threads import in_background, in_thread
from codeact.records import recent

USUAL_PORT = 8642
"""The default port. A browser keeps drafts by port, so the same one is tried each time."""
TIDY_EVERY_SECONDS = 10


@dataclass(frozen=True)
class Launch:
    """What the command line asks of the server, beside the settings."""

    sources: Sequence[str] = ()
    port: int | None = None
    opens_browser: bool = False
    confirms: bool = False
    save: str | None = None
    resume: str | None = None


async def serve(setup: Setup, launch: Launch, announce: Callable[[str], None]) -> None:
    """Serve the app. `announce` gets its address, once the named sources have been read."""
    check_names(setup.settings, [setup.strategy])
    async with contextlib.AsyncExitStack() as opened:
        listening = opened.enter_context(_listen(launch.port))
        uploads = opened.enter_context(contextlib.closing(Uploads()))
        sessions = Sessions(setup, launch.confirms)
        opened.push_async_callback(sessions.close)
        sessions.models.job.start("find", sessions.models.find)
        if launch.sources or launch.resume:
            first = await _first_session(sessions, launch)
            sessions.first = first.folder.id
            first.warm_up()

        access = Access(listening.getsockname()[1])
        config = uvicorn.Config(
            Guard(create_app(sessions, uploads), access),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        serving = asyncio.create_task(server.serve([listening]))
        announce(access.address(access.token))
        if launch.opens_browser:
            in_background(lambda: webbrowser.open(access.address(access.launch_token)))
        try:
            while not serving.done():
                await asyncio.wait([serving], timeout=TIDY_EVERY_SECONDS)
                await sessions.release_idle()
        finally:
            server.should_exit = True
            sessions.changes.close()
            await serving


def _listen(port: int | None) -> socket.socket:
    try:
        listening = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot use port {port} ({cause}). Choose another --port.") from error
    # asyncio leaves this out for a socket that it is given, and each reply would wait 40 ms.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


async def _first_session(sessions: Sessions, launch: Launch) -> Session:
    """Return the conversation that the command line names, with its tables read."""
    logins = Logins()
    sources = [await in_thread(partial(_stored, one, logins)) for one in launch.sources]
    save = str(Path(launch.save).expanduser().absolute()) if launch.save else None
    if launch.resume:
        if save or sources != servers_among(sources):
            raise InputError("With --resume, leave out files and --save: the app takes new data.")
        is_last = launch.resume == "last"
        run = recent.newest() if is_last else Path(launch.resume)
        session = await sessions.adopt(run, in_place=not is_last)
        session.folder.about.sources = [*dict.fromkeys([*session.folder.about.sources, *sources])]
        logins.share_with(session.logins)
        return session
    for folder in sessions.folders.values():
        about = folder.about
        if about.sources == sources and not (about.questions or about.reports or about.run or save):
            session = sessions.get(folder.id)
            logins.share_with(session.logins)
            await session.refresh()
            await session.opened()
            return session
    return await sessions.begin(About(sources=sources, run=save), logins)


def _stored(source: str, logins: Logins) -> str:
    """Return a source in a form that holds no secret, and means the same in any folder."""
    source = local_copy(logins.keep(source))
    return str(Path(source).absolute()) if os.path.lexists(source) else source
