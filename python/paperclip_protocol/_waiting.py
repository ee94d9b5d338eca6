"""How a handler waits: it blocks in a plain function, and awaits on an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from typing import Any


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def outcome(future: "Future[Any]") -> Any:
    """On an event loop, something to await. Elsewhere, the result, after waiting for it."""
    if loop := running_loop():
        return asyncio.wrap_future(future, loop=loop)
    try:
        return future.result()
    except CancelledError:
        if not future.cancelled():
            raise
        # Unlike the other, this one passes through `except Exception`.
        raise asyncio.CancelledError from None


def settle(future: "Future[Any] | asyncio.Future[Any]", work: Callable[[], Any]) -> None:
    """Gives `future` the outcome of `work`, unless it has been cancelled by then."""
    with suppress(InvalidStateError, asyncio.InvalidStateError):
        try:
            result = work()
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(result)


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    """From any thread. Does nothing if the loop has closed."""
    with suppress(RuntimeError):
        if running_loop() is loop:
            loop.call_soon(callback)
        else:
            loop.call_soon_threadsafe(callback)
