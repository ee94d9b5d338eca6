"""`run.open` and `run.save`, for plain and async functions."""

import asyncio
import contextvars
import re
import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, BinaryIO

from ._errors import Misfit, misuse
from ._file_hint import FileBounds
from ._file_transfer import PIECE_BYTES, FileStore, GatewayFiles
from ._waiting import outcome, running_loop, settle
from ._wire import clip

if TYPE_CHECKING:
    from ._attempt import Attempt

FileBody = str | bytes | bytearray | BinaryIO | Iterable[str | bytes] | AsyncIterable[str | bytes]

_REFERENCE = FileBounds().shape()
_MEDIA_TYPE = re.compile(r"[\w!#$&^.+-]+/[\w!#$&^.+-]+ *(;[ -~]*)?", re.ASCII)


class AsyncFile:
    """What `await run.open(…)` gives. Iterating gives pieces of bytes."""

    def __init__(self, attempt: "Attempt", file: BinaryIO) -> None:
        self._attempt, self._file = attempt, file

    async def read(self, size: int = -1) -> bytes:
        piece: bytes = await _in_thread(self._attempt, lambda: self._file.read(size))
        return piece

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while piece := await self.read(4 * PIECE_BYTES):
            yield piece

    def close(self) -> None:
        # It waits for a read that is under way, which the event loop must not.
        threading.Thread(target=self._file.close, daemon=True).start()

    async def __aenter__(self) -> "AsyncFile":
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


def open_file(attempt: "Attempt", file: object) -> Any:
    try:
        reference = _REFERENCE.convert(file, "")
    except Misfit as misfit:
        raise misuse(f"run.open needs a file's reference: {misfit.describe('file')}.") from None
    store = _store_of(attempt)
    if running_loop():
        return _in_thread(attempt, lambda: AsyncFile(attempt, store.open(reference)))
    return _in_thread(attempt, lambda: store.open(reference))


def save_file(attempt: "Attempt", name: str, body: FileBody, media_type: str | None) -> Any:
    if not isinstance(name, str) or not name:
        raise misuse('run.save needs a name, such as "report.csv".')
    chosen = media_type or ("text/plain" if isinstance(body, str) else "application/octet-stream")
    if not isinstance(chosen, str) or not _MEDIA_TYPE.fullmatch(chosen):
        raise misuse(f'run.save needs a media type, such as "text/csv", not "{clip(str(chosen))}".')
    content = _content_of(body)
    return _in_thread(attempt, lambda: _store_of(attempt).save(name, chosen, content))


def _store_of(attempt: "Attempt") -> FileStore:
    return attempt.connection.files or GatewayFiles(
        lambda: attempt.context, lambda: attempt.stream.ended
    )


def _in_thread(attempt: "Attempt", work: Callable[[], Any]) -> Any:
    """With the caller's context, so that what a stream's own code sends belongs to its step."""
    future = attempt.while_live(Future())
    if not future.done():
        run = contextvars.copy_context().run
        threading.Thread(target=run, args=(settle, future, work), daemon=True).start()
    return outcome(future)


def _content_of(body: Any) -> bytes | Iterable[bytes]:
    if isinstance(body, (str, bytes, bytearray, memoryview)):
        return _bytes_of(body)
    if isinstance(body, AsyncIterable):
        if not (loop := running_loop()):
            raise misuse("run.save takes an async stream only in an async function.")
        return map(_bytes_of, _from_loop(aiter(body), loop))
    if hasattr(body, "read"):
        return map(_bytes_of, iter(lambda: body.read(PIECE_BYTES) or None, None))
    if isinstance(body, Iterable) and not isinstance(body, dict):
        return map(_bytes_of, body)
    raise misuse("run.save takes a string, bytes, an open file or an iterable of pieces.")


def _bytes_of(piece: object) -> bytes:
    if isinstance(piece, str):
        return piece.encode()
    if isinstance(piece, (bytes, bytearray, memoryview)):
        return bytes(piece)
    raise misuse(f"A stream for run.save gave a {type(piece).__name__}. Give strings or bytes.")


def _from_loop(pieces: AsyncIterator[object], loop: asyncio.AbstractEventLoop) -> Iterator[object]:
    end = object()

    async def take() -> object:
        return await anext(pieces, end)

    while (piece := asyncio.run_coroutine_threadsafe(take(), loop).result()) is not end:
        yield piece
