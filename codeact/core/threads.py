"""The private event loop, and the two ways between it and blocking code."""

import asyncio
import concurrent.futures
import functools
import os
import threading
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

TIDY_SECONDS = 10
"""How long cancelled work is waited for."""
stopping: ContextVar[threading.Event] = ContextVar("stopping")
"""The event that tells a tool on the host that the cell which called it is being stopped."""
_LOOP_THREAD = "codeact-loop"
_TICK_SECONDS = 0.12
_starting = threading.RLock()


@functools.cache
def _loop(process: int) -> concurrent.futures.Future[asyncio.AbstractEventLoop]:
    """Start the loop of this process. A forked child needs its own, as it inherits no thread."""
    made: concurrent.futures.Future[asyncio.AbstractEventLoop] = concurrent.futures.Future()

    def serve() -> None:
        try:
            made.set_result(asyncio.new_event_loop())  # No Ctrl-C can reach this thread.
        except OSError as error:
            made.set_exception(error)
        else:
            made.result().run_forever()

    threading.Thread(target=serve, name=_LOOP_THREAD, daemon=True).start()
    return made


def _submit(work: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
    """Start a coroutine on the private loop, which leaves a notebook's own loop alone."""
    with _starting:
        return asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()).result())


def blocking(work: Coroutine[Any, Any, T], meanwhile: Callable[[], None] | None = None) -> T:
    """Run a coroutine to its end. Ctrl-C cancels it, and waits for it to tidy up.

    `meanwhile` is called on this thread, several times a second. Its error cancels the work too.
    """
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            ended.set()

    future = _submit(watched())
    try:
        while meanwhile and not concurrent.futures.wait([future], _TICK_SECONDS).done:
            meanwhile()
        return future.result()
    except BaseException:
        if future.cancel():
            ended.wait(TIDY_SECONDS)
        raise


def tidy_up(work: Coroutine[Any, Any, None]) -> None:
    """Run a coroutine from a finalizer, which may be called on the loop's own thread."""
    if threading.current_thread().name == _LOOP_THREAD:
        _submit(work)
    else:
        blocking(work)


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Like `in_background`, for a coroutine to await."""
    return asyncio.wrap_future(in_background(work))


def in_background(work: Callable[[], T]) -> concurrent.futures.Future[T]:
    """Run a function on a daemon thread, so that abandoned work cannot delay the exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    try:
        threading.Thread(target=call, daemon=True).start()
    except RuntimeError:  # Python 3.12 starts no thread once it is exiting.
        call()
    return future
