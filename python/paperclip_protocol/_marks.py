"""Keeps a replay from sending again the events that a handler sends outside its steps."""

import hashlib
import json
import math
from collections import deque
from collections.abc import Callable, Iterable

from ._errors import AgentError, log
from ._wire import Json


class Marks:
    def __init__(self, send: Callable[[str, Json], object], checkpoint: Callable[[], None]) -> None:
        #: The marks of the events that have gone since the last record.
        self.unrecorded: list[str] = []
        self._send, self._checkpoint = send, checkpoint
        #: For each stored mark, the positions in the log of the records that have it.
        self._positions: dict[str, deque[int]] = {}
        #: How many unused marks each of those records has.
        self._unused: dict[int, int] = {}
        #: Those records that the replay has yet to reach, and the sum of their unused marks.
        self._ahead: deque[int] = deque()
        self._unused_ahead = 0
        self._held: deque[tuple[str, Json, str]] = deque()

    def load(self, position: int, marks: Iterable[str]) -> None:
        count = 0
        for mark in marks:
            self._positions.setdefault(mark, deque()).append(position)
            count += 1
        if count:
            self._unused[position] = count
            self._ahead.append(position)
            self._unused_ahead += count

    def emit(self, name: str, payload: Json) -> None:
        text = json.dumps([name, payload], sort_keys=True)
        mark = hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
        if self._use(mark):
            return
        if self._unused_ahead or self._held:
            # It may be one that has been sent, but differs in each pass, as the time does.
            self._held.append((name, payload, mark))
        else:
            self._send_new(name, payload, mark)

    def reach(self, position: float = math.inf) -> None:
        """The replay has come to this record, or by default to the end of the log."""
        while self._ahead and self._ahead[0] <= position:
            reached = self._ahead.popleft()
            self._unused_ahead -= self._unused[reached]
            # A mark that is left stays good, for an event from a branch that is behind.
            while self._held and self._unused[reached]:
                self._held.popleft()
                self._unused[reached] -= 1
        while self._held:
            try:
                self._send_new(*self._held.popleft())
            except AgentError as refusal:
                # The code that sent it has gone on, so there is nobody to raise this to.
                log.warning("An event was dropped in a replay: %s", refusal)

    def _send_new(self, name: str, payload: Json, mark: str) -> None:
        self._send(name, payload)
        self.unrecorded.append(mark)
        # No retry withdraws usage, so a crash before the next record would count it twice.
        if name == "paperclip_usage":
            self._checkpoint()

    def _use(self, mark: str) -> bool:
        positions = self._positions.get(mark)
        while positions:
            position = positions.popleft()
            if self._unused[position]:
                self._unused[position] -= 1
                if self._ahead and position >= self._ahead[0]:
                    self._unused_ahead -= 1
                return True
        return False
