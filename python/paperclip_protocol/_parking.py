"""Keeps count of what a durable attempt is doing, ends its sleeps, and decides when it parks."""

import heapq
import itertools
import threading
import time
from collections.abc import Callable

from ._pending import LAST, Act, Pending
from ._wire import Json

#: A smaller difference between two clocks may be only the time that the request took.
_MAX_SKEW_MS = 1000


class Clock:
    """The gateway's time, in milliseconds since 1970."""

    def __init__(self, now: int) -> None:
        skew = now - time.time() * 1000
        self._skew = skew if abs(skew) > _MAX_SKEW_MS else 0
        self._origin = now - time.monotonic() * 1000

    def now(self) -> float:
        # Never before the request's time, or a run that woke for a sleep would park for it again.
        return max(time.time() * 1000 + self._skew, time.monotonic() * 1000 + self._origin)

    def skip_to(self, moment: float) -> None:
        self._origin = max(self._origin, moment - time.monotonic() * 1000)


class Parking:
    """Whoever calls a method holds the lock."""

    def __init__(
        self,
        lock: "threading.RLock",
        clock: Clock,
        after_ms: float,
        park: Act,
        instead: Callable[["Parking"], None] | None,
    ) -> None:
        self.clock = clock
        self.after_s = after_ms / 1000
        #: No new body begins, and the run parks as soon as none is running.
        self.stopping = False
        self.bodies = 0
        self._park, self._instead = park, instead
        self._work: set[object] = set()
        #: Each with its part of the `paperclip_park` event.
        self._waits: dict[Pending, Json] = {}
        self._sleeps: list[tuple[int, int, Pending, Act]] = []
        self._tickets = itertools.count()
        self._changed = threading.Condition(lock)
        self._active_at = time.monotonic()
        self._watching = self._deciding = False

    def working(self, on: object) -> None:
        """`on` keeps the run from parking for a wait."""
        if isinstance(on, Pending):
            self._waits.pop(on, None)
        self._work.add(on)
        self.reconsider()

    def waiting(self, pending: Pending, what: Json) -> None:
        self._work.discard(pending)
        self._waits[pending] = what
        if not self._watching:
            self._watching = True
            threading.Thread(target=self._watch, daemon=True).start()
        self.reconsider()

    def sleeping(self, pending: Pending, wake_at: int, due: Act) -> None:
        heapq.heappush(self._sleeps, (wake_at, next(self._tickets), pending, due))
        self.waiting(pending, {"wake_at": wake_at})

    def done(self, on: object) -> None:
        if isinstance(on, Pending):
            self._waits.pop(on, None)
        self._work.discard(on)
        self.reconsider()

    def reconsider(self) -> None:
        self._active_at, self._deciding = time.monotonic(), False
        if self.stopping and not self.bodies and (self._work or self._waits):
            self._park()
        elif self._watching:
            self._changed.notify()

    def touch(self) -> None:
        """Notes an event, without waking the watcher for each."""
        self._active_at = time.monotonic()
        if self._deciding:
            self.reconsider()

    def is_quiet(self) -> bool:
        return self._only_waits() and time.monotonic() >= self._active_at + self.after_s

    def wake_at(self) -> int | None:
        times = (what["wake_at"] for what in self._waits.values() if "wake_at" in what)
        return min(times, default=None)

    def event(self, question_id: str | None) -> Json:
        """What the run waits for. Nothing, if it has work left, so that it wakes at once."""
        if self._work:
            return {}
        children = [what for what in self._waits.values() if "paperclip_id" in what]
        fields = {"wake_at": self.wake_at(), "question_id": question_id, "children": children}
        return {name: value for name, value in fields.items() if value}

    def clear(self) -> list[Pending]:
        """Gives all that was pending."""
        pending = [each for each in (*self._work, *self._waits) if isinstance(each, Pending)]
        for collection in (self._work, self._waits, self._sleeps):
            collection.clear()
        self._changed.notify()
        return pending

    def _only_waits(self) -> bool:
        return bool(self._waits) and not self._work and not self.bodies

    def _watch(self) -> None:
        with self._changed:
            while self._waits:
                self._changed.wait(self._look())
            self._watching = False

    def _look(self) -> float | None:
        """Does one thing that is due. Gives the seconds until the next."""
        delays = []
        while self._sleeps and self._sleeps[0][2] not in self._waits:
            heapq.heappop(self._sleeps)
        if self._sleeps:
            delays.append((self._sleeps[0][0] - self.clock.now()) / 1000)
            if delays[0] <= 0:
                heapq.heappop(self._sleeps)[3]()
                return 0
        if self._only_waits() and not self._deciding:
            delays.append(self._active_at + self.after_s - time.monotonic())
            if delays[-1] <= 0:
                self._deciding = True
                # On the handler's event loop, which may be busy with the rest of a `gather`.
                next(reversed(self._waits)).in_turn(self._decide, LAST, prompt=False)
                return 0
        return min(*delays, threading.TIMEOUT_MAX) if delays else None

    def _decide(self) -> None:
        if not self.is_quiet():
            return
        if self._instead:
            self._instead(self)
        else:
            self._park()
