"""What `run.start` gives: a child run, with its events to read."""

import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from ._children import Child
from ._errors import ChildError
from ._waiting import outcome
from ._wire import Json

if TYPE_CHECKING:
    from ._attempt import Attempt

#: How far the reading may be ahead of the handler.
_MAX_UNREAD_EVENTS = 256


class ChildRun:
    """A child that is under way. `for` or `async for` gives its events, from the first."""

    def __init__(self, attempt: "Attempt", child: Child, result: Callable[[], Any]) -> None:
        #: The child's `paperclip_id`.
        self.id = child.id
        self._attempt, self._child, self._result = attempt, child, result

    def result(self) -> Any:
        """Gives or raises what `run.call` would. In async code, await it."""
        return self._result()

    def __iter__(self) -> Iterator[Json]:
        with closing(_Reader(self._attempt, self._child)) as reader:
            while event := outcome(reader.next()):
                yield event

    async def __aiter__(self) -> AsyncIterator[Json]:
        with closing(_Reader(self._attempt, self._child)) as reader:
            while event := await outcome(reader.next()):
                yield event

    def __await__(self) -> Generator[None, None, "ChildRun"]:
        """There is nothing to wait for, but async code may await `run.start` like the rest."""
        yield from ()
        return self


class _Reader:
    """Reads a child's journal on a thread. Meanwhile the run parks only if the child waits."""

    def __init__(self, attempt: "Attempt", child: Child) -> None:
        self._attempt, self._known, self._child = attempt, child.known, child.another()
        self._room = threading.Condition(attempt.lock)
        self._unread: deque[Json | Exception | None] = deque()
        self._wanted: Future[Json | None] | None = None
        self._child_waits = False
        self._live = attempt.while_live(Future())
        self._live.add_done_callback(lambda _: self._stop())
        threading.Thread(target=self._read, daemon=True).start()

    def next(self) -> "Future[Json | None]":
        """Gives None after the last event."""
        with self._room:
            wanted = self._wanted = self._attempt.while_live(Future())
            self._hand_over()
            return wanted

    def close(self) -> None:
        self._live.cancel()

    def _stop(self) -> None:
        self._child.hang_up()
        with self._room:
            self._hand_over()

    def _read(self) -> None:
        self._known.wait()
        try:
            with closing(self._child.events()) as events:
                for event in events:
                    self._add(event)
        except Exception as error:
            # A child that was refused, or has been deleted, has no events.
            if not (isinstance(error, ChildError) and error.code == "unknown_run"):
                return self._add(error)
        self._add(None)

    def _add(self, item: Json | Exception | None) -> None:
        with self._room:
            self._room.wait_for(lambda: len(self._unread) < _MAX_UNREAD_EVENTS or self._live.done())
            if self._live.done():
                return
            self._child_waits = isinstance(item, dict) and _is_waiting(item, self._child_waits)
            self._unread.append(item)
            self._hand_over()

    def _hand_over(self) -> None:
        self._room.notify()
        if self._wanted and self._unread and not self._live.done():
            wanted, item, self._wanted = self._wanted, self._unread.popleft(), None
            with suppress(InvalidStateError):
                if isinstance(item, Exception):
                    wanted.set_exception(item)
                else:
                    wanted.set_result(item)
        durable = self._attempt.durable
        if durable and (self._live.done() or (self._wanted and self._child_waits)):
            durable.parking.done(self)
        elif durable:
            durable.parking.working(self)


def _is_waiting(event: Json, was: bool) -> bool:
    name = event["event"]
    if name == "queued":
        return "wake_at" in event["payload"]
    ends_wait = name in ("started", "answered", "paperclip_question_closed", "retrying")
    return name == "input_required" or (was and not ends_wait)
