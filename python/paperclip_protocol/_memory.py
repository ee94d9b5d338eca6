"""What a process keeps of attempts that are over, within bounds."""

import time
from collections import OrderedDict

from ._stream import Stream
from ._wire import GRACE_S

#: What it costs to keep an attempt, beyond its events.
_ENTRY_BYTES = 2048


class RecentKeys:
    """Remembers at least the last `capacity` keys, and each key for at least `keep_s`."""

    def __init__(self, capacity: int, keep_s: float) -> None:
        self._capacity, self._keep_s = capacity, keep_s
        self._added: OrderedDict[str, float] = OrderedDict()

    def add(self, key: str) -> None:
        now = self._added[key] = time.monotonic()
        self._added.move_to_end(key)
        while len(self._added) > self._capacity:
            if next(iter(self._added.values())) + self._keep_s > now:
                break
            self._added.popitem(last=False)

    def __contains__(self, key: str) -> bool:
        return key in self._added


class Shelf:
    """Keeps the streams of ended attempts for a minute. Past its size, the oldest go early."""

    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes
        self._entries: OrderedDict[str, tuple[Stream, float]] = OrderedDict()

    def get(self, key: str) -> Stream | None:
        self._sweep()
        return self._entries[key][0] if key in self._entries else None

    def add(self, key: str, stream: Stream) -> None:
        self._entries[key] = stream, time.monotonic() + GRACE_S
        self._room -= stream.backlog_bytes + _ENTRY_BYTES
        self._sweep()

    def _sweep(self) -> None:
        while self._entries:
            stream, until = next(iter(self._entries.values()))
            if self._room >= 0 and until > time.monotonic():
                return
            self._entries.popitem(last=False)
            self._room += stream.backlog_bytes + _ENTRY_BYTES
