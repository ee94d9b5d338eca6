"""Calls to other agents, through the gateway that holds the attempt."""

import random
import socket
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

from ._connection import StandIn
from ._errors import AgentError, ChildError, log
from ._wire import GRACE_S, Json, decode, encode

#: Several of the gateway's heartbeats.
_SILENCE_S = 60
_ENDINGS = ("completed", "failed", "cancelled")


class Unreached(ChildError):
    """The call did not get through to a gateway, so this says nothing of the child."""


class Child:
    """One connection at a time about one child run. It blocks, and any thread may hang up."""

    def __init__(
        self,
        paperclip_id: str,
        request: Json,
        parent_context: Callable[[], Json],
        stand_in: StandIn | None,
    ) -> None:
        self.id = paperclip_id
        self.callee = f"{request['agent_id']}/{request['action']}"
        #: Set once the gateway has the child, or never will.
        self.known = threading.Event()
        self._request, self._parent_context, self._stand_in = request, parent_context, stand_in
        self._over = threading.Event()
        self._socket: socket.socket | None = None

    def another(self) -> "Child":
        """The same child, on a connection of its own."""
        return Child(self.id, self._request, self._parent_context, self._stand_in)

    def hang_up(self) -> None:
        self._over.set()
        self.known.set()
        if connected := self._socket:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)

    def outcome(self, on_live: Callable[[], None] = lambda: None, may_exist: bool = False) -> Json:
        """Starts or joins the child, and gives its response.

        Calls `on_live` once the gateway has a child that has yet to end.
        """
        if self._stand_in:
            messages = self.events()
        elif snapshot := may_exist and self._snapshot():
            self.known.set()
            if snapshot["status"] == "completed":
                return dict(snapshot["response"])
            if snapshot["status"] not in _ENDINGS:
                on_live()
            messages = self.events(max(snapshot["last_seq"] - 1, 0))
        else:
            messages = self._start(on_live)
        with closing(messages):
            last = next(each for each in messages if each.get("event") in _ENDINGS)
        payload = last.get("payload", {})
        if last["event"] == "completed":
            return dict(payload)
        if last["event"] == "cancelled":
            reason = payload.get("reason") or "The run was cancelled."
            payload = AgentError(reason, code="cancelled", retryable=True).failure
        raise ChildError(self.callee, payload)

    def events(self, after: int = 0) -> Generator[Json, None, None]:
        """The child's journal, to its last event."""
        if self._stand_in:
            yield from self._stand_in(self.id, self._request)
            return
        with closing(self._exchange(lambda: f"/runs/{self.id}/events?after={after}")) as messages:
            for message in messages:
                if "event" in message:
                    after = message["seq"]
                    yield message
                    if message["event"] in _ENDINGS:
                        return

    def _start(self, on_live: Callable[[], None]) -> Generator[Json, None, None]:
        """Every try carries one id, so a gateway that has the child already joins it."""
        body = encode("request", {**self._request, "paperclip_id": self.id})
        with closing(self._exchange(lambda: "", body)) as messages:
            for message in messages:
                if not self.known.is_set():
                    self.known.set()
                    on_live()
                yield message

    def _snapshot(self) -> Json | None:
        try:
            with closing(self._exchange(lambda: f"/runs/{self.id}")) as replies:
                return next(replies)
        except ChildError as error:
            if error.code != "unknown_run":
                raise
            return None

    def _exchange(
        self, path: Callable[[], str], body: bytes | None = None
    ) -> Generator[Json, None, None]:
        """Gives what the gateway replies, and asks again whenever the connection ends."""
        deadline, delay = time.monotonic() + GRACE_S, 0.1
        while not self._over.is_set():
            # A gateway that reattaches brings its own address and a fresh token.
            context = self._parent_context()
            if not all(isinstance(context.get(key), str) for key in ("gateway_url", "scope_token")):
                message = "The request named no gateway to call through."
                raise self._unreached(f"{message} Set its server.internal_url.", "invalid_request")
            url = urlsplit(context["gateway_url"])
            connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
            try:
                with closing(connect(url.netloc, timeout=_SILENCE_S)) as connection:
                    connection.connect()
                    self._socket = connection.sock
                    if self._over.is_set():
                        break
                    method = "POST" if body else "GET"
                    connection.request(method, url.path + path(), body, _headers(context))
                    with connection.getresponse() as response:
                        if response.status != 200:
                            raise self._refusal(response)
                        try:
                            yield from _messages(response)
                        finally:
                            deadline = time.monotonic() + GRACE_S
                raise ConnectionError("the gateway's stream ended early")
            except (OSError, HTTPException, ValueError) as error:
                if time.monotonic() > deadline:
                    message = "The gateway could not be reached."
                    raise self._unreached(message, "network_error", retryable=True) from error
                if delay == 0.1 and not self._over.is_set():
                    log.warning("The call to %s will be tried again: %s", self.callee, error)
            self._over.wait(delay * random.uniform(1, 1.25))
            delay = min(delay * 2, 2)
        raise self._unreached("The parent run has ended.", "cancelled")

    def _refusal(self, response: HTTPResponse) -> Exception:
        if response.status >= 500:
            return ConnectionError(f"the gateway answered {response.status}")
        try:
            failure = decode(response.read())["payload"]["metadata"]
        except (ValueError, LookupError, TypeError):
            message = f"The gateway's address answered {response.status}."
            return self._unreached(f"{message} Check server.internal_url.", "network_error")
        # A token is refused once its attempt is over, and the next attempt's will do.
        return (Unreached if response.status == 401 else ChildError)(self.callee, failure)

    def _unreached(self, message: str, code: str, retryable: bool = False) -> Unreached:
        return Unreached(self.callee, AgentError(message, code=code, retryable=retryable).failure)


def _headers(context: Json) -> dict[str, str]:
    return {
        "Content-Type": "application/json",
        "Accept": "text/event-stream",
        "Authorization": f"Bearer {context['scope_token']}",
        **({"traceparent": context["traceparent"]} if "traceparent" in context else {}),
    }


def _messages(response: HTTPResponse) -> Iterator[Json]:
    if response.headers.get_content_type() == "application/json":
        yield decode(response.read())
    else:
        yield from (decode(line[5:])["payload"] for line in response if line.startswith(b"data:"))
