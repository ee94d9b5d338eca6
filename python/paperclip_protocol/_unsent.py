"""Counts the events that have yet to leave the process, because no gateway has read them."""

import threading

#: With more than this unsent, `run.drain` waits.
HIGH_WATER_BYTES = 256 * 1024
#: A connection joins events until it has this much to write.
MAX_WRITE_BYTES = 64 * 1024


class Counter:
    """A number of bytes that any thread may change."""

    def __init__(self) -> None:
        self.bytes = 0
        self._lock = threading.Lock()

    def add(self, size: int) -> None:
        with self._lock:
            self.bytes += size


class Limits:
    """An agent's limits on its attempts, and what they all hold unsent."""

    def __init__(self, max_message_bytes: int, max_unsent_bytes: int, park_after_ms: float) -> None:
        self.park_after_ms = park_after_ms
        self.max_message_bytes = max_message_bytes
        self.max_unsent_bytes = max_unsent_bytes
        self.unsent = Counter()
