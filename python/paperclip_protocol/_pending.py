"""What a durable handler has asked for and not yet got, and the order in which it gets it."""

import asyncio
import heapq
import itertools
import math
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from ._waiting import call_on, outcome

Act = Callable[[], object]
#: A place in the order of turns. Stored outcomes have their rank in the log, and so come first.
Place = tuple[float, float]
NEW: Place = (math.inf, 0)
LAST: Place = (math.inf, math.inf)

#: The passes of the event loop that a result gets to reach the handler, through `gather` and such.
_REST_TICKS = 12


class Turns:
    """Hands outcomes to the code on one event loop singly, so that a race has only one winner."""

    def __init__(self, loop: asyncio.AbstractEventLoop, lock: "threading.RLock") -> None:
        self.loop = loop
        self.busy = False
        self._lock = lock
        self._queue: list[tuple[Place, int, Pending, Act]] = []
        self._tickets = itertools.count()
        self._rest = 0

    def add(self, place: Place, pending: "Pending", act: Act, prompt: bool) -> None:
        """`prompt` says that nothing which the handler has yet to ask for could come before it."""
        heapq.heappush(self._queue, (place, next(self._tickets), pending, act))
        if not self.busy:
            self.busy, self._rest = True, 0 if prompt else _REST_TICKS
            call_on(self.loop, self._tick)

    def _tick(self) -> None:
        with self._lock:
            self._rest -= 1
            while self._queue and self._rest < 0:
                *_, pending, act = heapq.heappop(self._queue)
                if not pending.future.done():
                    act()
                    self._rest = _REST_TICKS if pending.future.done() else -1
            self.busy = bool(self._queue)
            if self.busy:
                self.loop.call_soon(self._tick)


class Pending:
    """One step, sleep, question or call. It has `turns` if it was asked for on an event loop."""

    def __init__(self, kind: str, name: str, turns: Turns | None) -> None:
        self.kind, self.name, self.turns = kind, name, turns
        self.future: Future[Any] | asyncio.Future[Any] = (
            turns.loop.create_future() if turns else Future()
        )
        #: Stops the work, if the handler no longer wants it or the attempt is over.
        self.on_cancel: Act = lambda: None
        self._task = asyncio.current_task() if turns else None
        self._chores: queue.SimpleQueue[Act] = queue.SimpleQueue()

    def in_turn(self, act: Act, place: Place = NEW, prompt: bool = True) -> None:
        """Threads have no order to keep, so there it acts at once."""
        if self.turns:
            self.turns.add(place, self, act, prompt)
        elif not self.future.done():
            act()

    def in_handler(self, act: Act) -> None:
        """Acts on the thread that waits for the outcome. On an event loop, call it in a turn."""
        if self.turns:
            act()
        else:
            self._chores.put(act)

    def outcome(self) -> Any:
        future = self.future
        if isinstance(future, asyncio.Future):
            return future
        if self.kind == "step":
            future.add_done_callback(lambda _: self._chores.put(lambda: None))
            while not future.done():
                self._chores.get()()
        return outcome(future)

    def cancel(self, with_task: bool) -> None:
        """Only a cancel of the task passes through `wait` and `gather(return_exceptions=True)`."""

        def cancel() -> None:
            if with_task and self._task:
                self._task.cancel()
            self.future.cancel()

        if self.turns:
            call_on(self.turns.loop, cancel)
        else:
            cancel()
