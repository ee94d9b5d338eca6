"""What a process keeps of attempts that are over, within bounds."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress

from ._request import Address
from ._stream import Stream
from ._wire import GRACE_S

#: What it costs to keep an attempt, beyond its events.
_ENTRY_BYTES = 2048


class RecentKeys:
    """Remembers at least the last `capacity` keys, and each key for at least `keep_s`.

    A deleted run's id is free again, so one key may stand for attempts at several runs.
    `created_at` tells them apart. Where a gateway does not send it, they all count as one.
    """

    def __init__(self, capacity: int, keep_s: float) -> None:
        self._capacity, self._keep_s = capacity, keep_s
        #: When each was added, and when the latest of its runs was created.
        self._added: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def add(self, address: Address) -> None:
        key, now = address.key, time.monotonic()
        created_at = math.inf if address.created_at is None else address.created_at
        self._added[key] = now, max(created_at, self._added.get(key, (now, -math.inf))[1])
        self._added.move_to_end(key)
        while len(self._added) > self._capacity:
            if next(iter(self._added.values()))[0] + self._keep_s > now:
                break
            self._added.popitem(last=False)

    def __contains__(self, address: Address) -> bool:
        """Also true for a run whose id has since gone to another."""
        added = self._added.get(address.key)
        return added is not None and (address.created_at is None or address.created_at <= added[1])


class EndedStreams:
    """Keeps the streams of ended attempts for a minute. Past its size, the oldest go early."""

    def __init__(self, max_bytes: int, lock: "threading.RLock") -> None:
        """`lock` is held by whoever calls a method."""
        self._lock = lock
        self._timer: threading.Timer | None = None
        self._room = max_bytes
        self._entries: OrderedDict[str, tuple[Stream, float]] = OrderedDict()

    def __iter__(self) -> Iterator[Stream]:
        self._sweep()
        return (stream for stream, _ in self._entries.values())

    def get(self, address: Address) -> Stream | None:
        self._sweep()
        entry = self._entries.get(address.key)
        return entry[0] if entry and address.is_of_run(entry[0].created_at) else None

    def remove(self, key: str) -> None:
        if entry := self._entries.pop(key, None):
            self._room += entry[0].backlog_bytes + _ENTRY_BYTES

    def add(self, key: str, stream: Stream) -> None:
        self._entries[key] = stream, time.monotonic() + GRACE_S
        self._room -= stream.backlog_bytes + _ENTRY_BYTES
        self._sweep()
        if not self._timer:
            self._sweep_later()

    def _sweep_later(self) -> None:
        """Frees the memory of an agent that has gone idle."""

        def sweep() -> None:
            with self._lock:
                self._timer = None
                self._sweep()
                if self._entries:
                    self._sweep_later()

        timer = threading.Timer(GRACE_S, sweep)
        timer.daemon = True
        # If the system has no thread to give, the next attempt to end tries again.
        with suppress(RuntimeError):
            timer.start()
            self._timer = timer

    def _sweep(self) -> None:
        while self._entries:
            key, (_, until) = next(iter(self._entries.items()))
            if self._room >= 0 and until > time.monotonic():
                return
            self.remove(key)
