"""Reads and stores files at the gateway that holds the attempt. All of it blocks."""

import io
import random
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, BinaryIO, Protocol, TypeVar
from urllib.parse import quote, urlsplit

from ._errors import AgentError
from ._wire import GRACE_S, Json, clip, decode

PIECE_BYTES = 256 * 1024
_SILENCE_S = 60

Result = TypeVar("Result")


class FileStore(Protocol):
    def open(self, file: Json) -> BinaryIO: ...

    def save(self, name: str, media_type: str, body: bytes | Iterable[bytes]) -> Json: ...


def gone(name: str) -> AgentError:
    message = f'The file "{clip(name)}" is gone, or is not one of this run\'s. Upload it again.'
    return AgentError(message, code="invalid_payload")


class _Lost(Exception):
    """The gateway did not answer, or asks to be tried later."""


class GatewayFiles:
    def __init__(self, context: Callable[[], Json], is_over: Callable[[], bool]) -> None:
        self._context, self._is_over = context, is_over

    def open(self, file: Json) -> BinaryIO:
        return io.BufferedReader(_Download(self, file), PIECE_BYTES)

    def save(self, name: str, media_type: str, body: bytes | Iterable[bytes]) -> Json:
        """A stream can be sent only once, so only bytes outlast a lost connection."""
        headers = {"Content-Type": media_type}
        if isinstance(body, bytes):
            headers["Content-Length"] = str(len(body))
        else:
            headers["Transfer-Encoding"] = "chunked"
        path = f"/files?name={quote(name, safe='', errors='replace')}"
        subject = f'The file "{clip(name)}" could not be saved.'
        begun = False

        def once() -> Json:
            nonlocal begun
            with closing(self._request("POST", path, headers)) as connection:
                begun = not isinstance(body, bytes)
                for piece in _framed(body):
                    self.check_live()
                    try:
                        connection.send(piece)
                    except OSError:
                        # The gateway may have refused the rest, and said why.
                        break
                with _reply(connection, 201, name, subject) as response:
                    return dict(_over_wire(lambda: decode(response.read())))

        return self.persist(once, subject, lambda: not begun)

    def get(self, file: Json, start: int, subject: str) -> HTTPResponse:
        headers = {"Connection": "close", **({"Range": f"bytes={start}-"} if start else {})}
        connection = self._request("GET", f"/files/{quote(file['file_id'], safe='')}", headers)
        try:
            return _reply(connection, 206 if start else 200, file["name"], subject)
        except BaseException:
            connection.close()
            raise

    def check_live(self) -> None:
        if self._is_over():
            raise AgentError("The attempt is over.", code="cancelled", retryable=True)

    def persist(
        self,
        once: Callable[[], Result],
        subject: str,
        may_repeat: Callable[[], bool] = lambda: True,
    ) -> Result:
        deadline, delay = None, 0.1
        while True:
            self.check_live()
            try:
                return once()
            except _Lost as error:
                deadline = deadline or time.monotonic() + GRACE_S
                if not may_repeat() or time.monotonic() > deadline:
                    message = f"{subject} The gateway could not be reached."
                    raise AgentError(message, retryable=True) from error
            time.sleep(delay * random.uniform(1, 1.25))
            delay = min(delay * 2, 2)

    def _request(self, method: str, path: str, headers: dict[str, str]) -> HTTPConnection:
        # A gateway that reattaches brings its own address and a fresh token.
        context = self._context()
        if not all(isinstance(context.get(key), str) for key in ("gateway_url", "scope_token")):
            raise AgentError("The request named no gateway. Set its server.internal_url.")
        url = urlsplit(context["gateway_url"])
        connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
        connection = connect(url.netloc, timeout=_SILENCE_S)
        connection.putrequest(method, url.path.rstrip("/") + path)
        for header in {"Authorization": f"Bearer {context['scope_token']}", **headers}.items():
            connection.putheader(*header)
        _over_wire(connection.endheaders)
        return connection


def _over_wire(work: Callable[[], Result]) -> Result:
    """Keeps a lost connection apart from an `OSError` of the handler's own stream."""
    try:
        return work()
    except (OSError, HTTPException) as error:
        raise _Lost from error


def _framed(body: bytes | Iterable[bytes]) -> Iterable[bytes | memoryview]:
    if isinstance(body, bytes):
        view = memoryview(body)
        yield from (view[at : at + PIECE_BYTES] for at in range(0, len(body), PIECE_BYTES))
    else:
        yield from (b"%x\r\n%b\r\n" % (len(piece), piece) for piece in body if piece)
        yield b"0\r\n\r\n"


def _reply(connection: HTTPConnection, status: int, name: str, subject: str) -> HTTPResponse:
    response = _over_wire(connection.getresponse)
    if response.status == status:
        return response
    with response:
        if response.status >= 500:
            raise _Lost(f"the gateway answered {response.status}")
        why = f"The gateway's address answered {response.status}. Check server.internal_url."
        failure = {"error": why}
        with suppress(ValueError, LookupError, TypeError):
            failure = decode(_over_wire(response.read))["payload"]["metadata"]
    if failure.get("code") == "unknown_run":
        raise gone(name)
    code = "too_large" if response.status == 413 else "agent_error"
    raise AgentError(f"{subject} {failure['error']}", code=code)


class _Download(io.RawIOBase):
    """If the connection breaks, it goes on from where it was."""

    _response: HTTPResponse | None = None

    def __init__(self, files: GatewayFiles, file: Json) -> None:
        self._files, self._file, self._at = files, file, 0
        self._subject = f'The file "{clip(file["name"])}" could not be opened.'
        files.persist(self._connected, self._subject)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._file["size"] or not len(buffer):
            self._hang_up()
            return 0
        return self._files.persist(lambda: self._read(buffer), self._subject)

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _connected(self) -> HTTPResponse:
        if self._response is None:
            self._response = self._files.get(self._file, self._at, self._subject)
        return self._response

    def _read(self, buffer: Any) -> int:
        with suppress(OSError, HTTPException):
            if count := self._connected().readinto(buffer):
                self._at += count
                return count
        self._hang_up()
        raise _Lost("the file ended early")

    def _hang_up(self) -> None:
        if self._response is not None:
            self._response.close()
            self._response = None
