"""Carries an attempt's events to whichever gateway holds it, across broken connections."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import islice

from ._connection import Connection
from ._errors import AgentError
from ._request import Address
from ._unsent import HIGH_WATER_BYTES, Counter, Limits
from ._wire import GRACE_S, MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS, MIB, Json, encode

MAX_BACKLOG_BYTES = 16 * MIB


class Stream:
    def __init__(
        self, to: Address, resumable: bool, limits: Limits, on_lost: Callable[[str], None]
    ) -> None:
        self.resumable = resumable
        self.created_at = to.created_at
        self.ended = False
        #: Whether a gateway held the stream when it ended, or has come for it since.
        self.delivered = False
        self.backlog_bytes = 0
        self._id, self._attempt = to.paperclip_id, to.attempt
        self._limits = limits
        #: The bytes that the present connection holds, or that wait for the next one.
        self._unsent = Counter()
        self._drains: deque[Future[None]] = deque()
        self._on_lost: Callable[[str], None] | None = on_lost
        self._lock = threading.RLock()
        self._connection: Connection | None = None
        self._timer: threading.Timer | None = None
        self._backlog: deque[bytes] = deque()
        self._seq = self._bytes = self._epoch = 0

    @property
    def is_ahead(self) -> bool:
        """Whether the action is so far ahead of the gateway that it should wait."""
        return self._unsent.bytes > HIGH_WATER_BYTES

    @property
    def connected(self) -> bool:
        return self._connection is not None

    @property
    def seq(self) -> int:
        """That of the latest event."""
        return self._seq

    def when_drained(self, future: "Future[None]") -> None:
        """Resolves `future` once the gateway has caught up."""
        self._drains.append(future)
        self._wake()

    def open(
        self, connection: Connection, handshake: bytes, sent: Callable[[], None] | None
    ) -> None:
        """Sends `started` too, and then calls `sent`, unless that is None."""
        with self._lock:
            self._attach(connection)
            if sent:
                connection.open(handshake + self._number("started", {}), sent)
            else:
                connection.write(handshake)

    def send(self, event: str, payload: Json, step: str | None = None) -> bool:
        """Gives False if the stream had ended. Raises for an event that is past a limit."""
        with self._lock:
            if self.ended:
                return False
            line = self._number(event, payload, step)
            connection = self._connection
            if event in ("completed", "failed", "paperclip_park"):
                self.ended, self.delivered = True, connection is not None
                self._on_lost = None
                self._attach(None)
                if connection:
                    connection.end(line)
            elif connection:
                self._write(connection, line)
            else:
                self._unsent.add(len(line))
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
            self._write(connection, lines)
            self._wake()
            return True

    def cut(self) -> bool:
        """Lets go of the connection, so that it carries no ending. Gives False if there is none."""
        with self._lock:
            connection = self._connection
            self._attach(None)
            if connection:
                connection.end(b"")
            return connection is not None

    def _write(self, connection: Connection, lines: bytes) -> None:
        own, total, size = self._unsent, self._limits.unsent, len(lines)

        def written() -> None:
            own.add(-size)
            total.add(-size)
            self._wake()

        own.add(size)
        total.add(size)
        connection.write_then(lines, written)

    def _wake(self) -> None:
        while self._drains and not self.is_ahead:
            # Another thread may have taken the last one, or the attempt's end cancelled it.
            with suppress(IndexError, InvalidStateError):
                self._drains.popleft().set_result(None)

    def _attach(self, connection: Connection | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._connection, self._timer = connection, None
        if connection:
            self._unsent = Counter()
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

    def _number(self, event: str, payload: Json, step: str | None = None) -> bytes:
        message = {"paperclip_id": self._id, "event": event, "payload": payload}
        if step is not None:
            message["step"] = step
        line = encode("event", {**message, "seq": self._seq + 1, "attempt": self._attempt})
        if event not in ("started", "failed", "paperclip_park", "paperclip_question_closed"):
            self._measure(event, len(line) - 1)
            self._bytes += len(line) - 1
        self._seq += 1
        if self.resumable:
            self._backlog.append(line)
            self.backlog_bytes += len(line)
            while self.backlog_bytes > MAX_BACKLOG_BYTES and len(self._backlog) > 1:
                self.backlog_bytes -= len(self._backlog.popleft())
        return line

    def _measure(self, event: str, size: int) -> None:
        """Raises if the event is past a limit, which fails only this run.

        An oversize line on stdio would make the gateway restart the agent.
        """
        limits = self._limits
        if size > limits.max_message_bytes:
            problem = (
                f'"{event}" takes {size} bytes, '
                f"and max_message_bytes is {limits.max_message_bytes}. "
                "Send less at once, or raise that limit in the agent and the gateway."
            )
        elif self._seq >= MAX_JOURNAL_EVENTS or self._bytes + size > MAX_JOURNAL_BYTES:
            problem = (
                f"A run may send at most {MAX_JOURNAL_EVENTS} events and {MAX_JOURNAL_BYTES} "
                "bytes. Send fewer, or split the work."
            )
        elif event not in ("completed", "paperclip_step") and self._is_full():
            problem = (
                "The gateway is behind, and the agent holds its max_unsent_bytes "
                f"({limits.max_unsent_bytes}) of events. "
                "Wait for run.drain() between events, or raise that limit."
            )
        else:
            return
        raise AgentError(problem, code="invalid_execution_flow")

    def _is_full(self) -> bool:
        """Whether the agent holds all that it may, and this attempt is one of those to blame."""
        limits = self._limits
        return limits.unsent.bytes > limits.max_unsent_bytes and self.connected and self.is_ahead
