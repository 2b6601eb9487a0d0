"""Runs the server on a loopback port, until it is cancelled."""

import asyncio
import contextlib
import os
import socket
import webbrowser
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from codeact.agent.state import Setup, check_names
from codeact.apps.web.app import create_app
from codeact.apps.web.folders import About
from codeact.apps.web.guard import Access, Guard
from codeact.apps.web.session import Session
from codeact.apps.web.sessions import Sessions
from codeact.apps.web.uploads import Uploads
from codeact.core.errors import InputError
from codeact.core.threads import in_background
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
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot use port {port} ({cause}). Choose another --port.") from error


async def _first_session(sessions: Sessions, launch: Launch) -> Session:
    """Return the conversation that the command line names, with its tables read."""
    sources = [str(Path(one).absolute()) if Path(one).exists() else one for one in launch.sources]
    save = str(Path(launch.save).expanduser().absolute()) if launch.save else None
    for folder in sessions.folders.values():
        about = folder.about
        is_unused = not (about.questions or about.reports or about.run or save or launch.resume)
        if is_unused and about.sources == sources:
            await sessions.get(folder.id).opened()
            return sessions.get(folder.id)
    if launch.resume:
        if sources or save:
            raise InputError("With --resume, leave out files and --save: the app takes new data.")
        is_last = launch.resume == "last"
        run = recent.newest() if is_last else Path(launch.resume)
        return await sessions.adopt(run, in_place=not is_last)
    session = sessions.create(About(run=save))
    try:
        await sessions.add_data(session, sources)
    except BaseException:
        await sessions.delete(session.folder.id)
        raise
    return session
