"""Carries an attempt's events to whichever gateway holds it, across broken connections."""

import threading
from collections import deque
from collections.abc import Callable
from itertools import islice

from ._connection import Connection
from ._errors import AgentError
from ._request import Address
from ._wire import GRACE_S, MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS, MIB, Json, encode

MAX_BACKLOG_BYTES = 16 * MIB


class Stream:
    def __init__(
        self, to: Address, resumable: bool, max_bytes: int, on_lost: Callable[[str], None]
    ) -> None:
        self.resumable = resumable
        self.created_at = to.created_at
        self.ended = False
        #: Whether a gateway held the stream when it ended, or has come for it since.
        self.delivered = False
        self.backlog_bytes = 0
        self._id, self._attempt = to.paperclip_id, to.attempt
        self._max_bytes = max_bytes
        self._on_lost: Callable[[str], None] | None = on_lost
        self._lock = threading.RLock()
        self._connection: Connection | None = None
        self._timer: threading.Timer | None = None
        self._backlog: deque[bytes] = deque()
        self._seq = self._bytes = self._epoch = 0

    def open(self, connection: Connection, handshake: bytes, sent: Callable[[], None]) -> None:
        with self._lock:
            self._attach(connection)
            connection.open(handshake + self._number("started", {}), sent)

    def send(self, event: str, payload: Json) -> bool:
        """Gives False if the stream had ended. Raises for an event that is past a limit."""
        with self._lock:
            if self.ended:
                return False
            line = self._number(event, payload)
            connection = self._connection
            if event in ("completed", "failed"):
                self.ended, self.delivered = True, connection is not None
                self._on_lost = None
                self._attach(None)
                if connection:
                    connection.end(line)
            elif connection:
                connection.write(line)
            return True

    def resume(self, connection: Connection, handshake: bytes, after: int, epoch: int) -> bool:
        """Moves to `connection`, from the event after `after`. Gives False if that one is gone."""
        with self._lock:
            if not self.resumable:
                return False
            if epoch < self._epoch or (epoch == self._epoch and self._connection):
                held = f"Epoch {self._epoch} holds attempt {self._attempt} of {self._id}."
                raise AgentError(f"{held} Send a higher one.", code="conflict")
            skip = len(self._backlog) - (self._seq - after)
            if skip < 0 or after > self._seq:
                return False
            self._epoch = epoch
            lines = handshake + b"".join(islice(self._backlog, skip, None))
            if self.ended:
                connection.end(lines)
                return True
            if self._connection:
                self._connection.end(b"")
            self._attach(connection)
            connection.write(lines)
            return True

    def cut(self) -> bool:
        """Lets go of the connection, so that it carries no ending. Gives False if there is none."""
        with self._lock:
            connection = self._connection
            self._attach(None)
            if connection:
                connection.end(b"")
            return connection is not None

    def _attach(self, connection: Connection | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._connection, self._timer = connection, None
        if connection:
            connection.on_break(lambda: self._broken(connection))

    def _broken(self, connection: Connection) -> None:
        with self._lock:
            on_lost = self._on_lost
            if self._connection is not connection or not on_lost:
                return
            self._connection = None
            if self.resumable:
                reason = f"No gateway came back within {GRACE_S:g} s."
                self._timer = threading.Timer(GRACE_S, on_lost, [reason])
                self._timer.daemon = True
                return self._timer.start()
        on_lost("The connection to the gateway was lost.")

    def _number(self, event: str, payload: Json) -> bytes:
        message = {"paperclip_id": self._id, "event": event, "payload": payload}
        line = encode("event", {**message, "seq": self._seq + 1, "attempt": self._attempt})
        if event not in ("started", "failed"):
            self._measure(event, len(line) - 1)
        self._seq += 1
        self._bytes += len(line)
        if self.resumable:
            self._backlog.append(line)
            self.backlog_bytes += len(line)
            while self.backlog_bytes > MAX_BACKLOG_BYTES and len(self._backlog) > 1:
                self.backlog_bytes -= len(self._backlog.popleft())
        return line

    def _measure(self, event: str, size: int) -> None:
        """Refused here, an oversize line costs one run. On stdio it would cost the process."""
        if size > self._max_bytes:
            problem = (
                f'"{event}" takes {size} bytes, and max_message_bytes is {self._max_bytes}. '
                "Send less at once, or raise that limit in the agent and the gateway."
            )
        elif self._seq >= MAX_JOURNAL_EVENTS or self._bytes + size > MAX_JOURNAL_BYTES:
            problem = (
                f"A run may send at most {MAX_JOURNAL_EVENTS} events and {MAX_JOURNAL_BYTES} "
                "bytes. Send fewer, or split the work."
            )
        else:
            return
        raise AgentError(problem, code="invalid_execution_flow")
