"""The HTTP binding, for any ASGI server that runs on asyncio."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import suppress
from typing import Any

from ._connection import Connection
from ._dispatcher import Dispatcher
from ._errors import AgentError
from ._unsent import MAX_WRITE_BYTES
from ._wire import HEARTBEAT_S, MIB, decode, encode, version_of

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
_Written = Callable[[], None]

_STATUS = {
    **dict.fromkeys(("invalid_request", "unsupported_version", "invalid_payload"), 400),
    **dict.fromkeys(("tool_unavailable", "unknown_run"), 404),
    **dict.fromkeys(("conflict", "cancelled"), 409),
    "unauthorized": 401,
    "forbidden": 403,
    "too_large": 413,
    "unsupported_media_type": 415,
    "overloaded": 503,
}
_JSON = [(b"content-type", b"application/json")]
_STREAM = [
    (b"content-type", b"application/x-ndjson"),
    # These keep proxies, and Starlette's GZipMiddleware, from holding events back.
    (b"cache-control", b"no-store, no-transform"),
    (b"content-encoding", b"identity"),
    (b"x-accel-buffering", b"no"),
]
#: An oversize body is read this far past the limit, so that its sender sees the refusal.
_MAX_DRAIN_BYTES = 64 * MIB


async def serve(dispatcher: Dispatcher, scope: Message, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await receive()
        dispatcher.closing = False
        await send({"type": "lifespan.startup.complete"})
        await receive()
        dispatcher.abandon_all("The agent is stopping.")
        return await send({"type": "lifespan.shutdown.complete"})
    if scope["type"] != "http":
        return await send({"type": "websocket.close"})

    connection = _HttpConnection()
    message = None
    try:
        _check_head(scope)
        body = await _read_body(dispatcher, receive)
        if body is None:
            return
        try:
            message = decode(body)
        except ValueError as error:
            raise AgentError(f"The body is not JSON: {error}.", code="invalid_request") from None
        dispatcher.receive(message, connection)
    except AgentError as refusal:
        payload = {"data": None, "status": "error", "metadata": refusal.failure}
        connection.reply(encode("response", payload, version_of(message) or "1.2"), refusal.code)
        if scope["method"] != "POST":
            connection.head = 405, [*_JSON, (b"allow", b"POST")]
    if dispatcher.closing:
        # The retry then takes a new connection, which a load balancer can send elsewhere.
        connection.head = connection.head[0], [*connection.head[1], (b"connection", b"close")]
    await connection.pump(receive, send)


def _check_head(scope: Message) -> None:
    headers = dict(scope["headers"])
    # A browser names its origin on every POST, even after DNS rebinding. A gateway names none.
    if b"origin" in headers:
        raise AgentError("An agent takes no browser calls. Use its gateway.", code="forbidden")
    if scope["method"] != "POST":
        error = "This is a Paperclip agent. Give its address to a gateway, or POST an envelope."
        raise AgentError(error, code="invalid_request")
    if headers.get(b"content-type", b"").split(b";")[0].strip().lower() != b"application/json":
        raise AgentError("Send Content-Type: application/json.", code="unsupported_media_type")


async def _read_body(dispatcher: Dispatcher, receive: Receive) -> bytearray | None:
    """Gives None if the sender has left."""
    body, size, limit, more = bytearray(), 0, dispatcher.max_request_bytes, True
    while more and size <= limit + _MAX_DRAIN_BYTES:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        chunk, more = message.get("body", b""), message.get("more_body", False)
        size += len(chunk)
        if size <= limit:
            body += chunk
    if size > limit:
        raise dispatcher.too_large()
    return body


async def _departure(receive: Receive) -> None:
    # After an early refusal, some of the body is still to come.
    while (await receive())["type"] != "http.disconnect":
        await asyncio.sleep(0)


class _HttpConnection(Connection):
    replaceable = True
    loop: asyncio.AbstractEventLoop

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.head = 200, _STREAM
        #: Lines, and what to call once they have left. None for the lines marks the end.
        self._queue: deque[tuple[bytes | None, _Written | None]] = deque()
        self._closed = False
        self._ready = asyncio.Event()
        self._waking = False
        self._on_break: Callable[[], None] = lambda: None

    def write_then(self, lines: bytes, written: _Written) -> None:
        self._put(lines, written)

    def write(self, lines: bytes) -> None:
        self._put(lines)

    def end(self, lines: bytes) -> None:
        # Together, so that the end costs no write of its own.
        self._queue.append((lines, None))
        self._put(None)

    def reply(self, line: bytes, code: str | None = None) -> None:
        self.head = (_STATUS.get(code, 502) if code else 200, _JSON) if line else (204, [])
        self.end(line)

    def on_break(self, listener: Callable[[], None]) -> None:
        self._on_break = listener

    def _put(self, lines: bytes | None, written: _Written | None = None) -> None:
        self._queue.append((lines, written))
        if self._closed:
            self._discard()
        elif not self._waking and not self.loop.is_closed():
            self._waking = True
            self.loop.call_soon_threadsafe(self._ready.set)

    def _beat(self, begun: bool) -> None:
        self._put(b"\n" if begun else b"")
        if self.on_silence:
            self.on_silence()

    async def pump(self, receive: Receive, send: Send) -> None:
        """Sends what is written, until the end or until the peer leaves."""
        left = asyncio.ensure_future(_departure(receive))
        left.add_done_callback(lambda _: self._ready.set())
        begun, more = False, True
        written: list[_Written] = []
        try:
            while more:
                # Always, since `send` need not yield and a thread may refill the queue for ever.
                beat = self.loop.call_later(HEARTBEAT_S, self._beat, begun)
                await self._ready.wait()
                beat.cancel()
                self._ready.clear()
                self._waking = False
                if left.done():
                    return
                body, more = self._take(written)
                if more and not body:
                    continue
                if not begun:
                    status, headers = self.head
                    start = {"type": "http.response.start", "status": status, "headers": headers[:]}
                    await send(start)
                    begun = True
                await send({"type": "http.response.body", "body": body, "more_body": more})
                while written:
                    written.pop()()
                if more and self._queue:
                    self._put(b"")
        except OSError:
            pass  # How some servers say that the peer has left.
        finally:
            left.cancel()
            self._closed = True
            self._on_break()
            for callback in written:
                callback()
            self._discard()

    def _take(self, written: list[_Written]) -> tuple[bytes, bool]:
        """Gives the next piece of the body, and whether more will follow. Adds to `written`."""
        body = bytearray()
        while self._queue and len(body) < MAX_WRITE_BYTES:
            lines, callback = self._queue.popleft()
            if lines is None:
                return bytes(body), False
            body += lines
            if callback:
                written.append(callback)
        return bytes(body), True

    def _discard(self) -> None:
        """Drops what can no longer be sent. Any thread may be doing the same."""
        with suppress(IndexError):
            while True:
                if written := self._queue.popleft()[1]:
                    written()
