"""An attempt's questions. Only the first in the queue is open."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from ._errors import AgentError
from ._wire import Json


def settle(future: "Future[Any]", work: Callable[[], Any]) -> None:
    """Gives `future` the outcome of `work`, unless it has been cancelled by then."""
    with suppress(InvalidStateError):
        try:
            result = work()
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(result)


class Questions:
    def __init__(self, attempt: int, send: Callable[[Json], object]) -> None:
        self._attempt = attempt
        self._send = send
        self._count = 0
        self._lock = threading.RLock()
        self._queue: deque[tuple[Json, Callable[[Any], Any], Future[Any]]] = deque()

    def ask(self, question: Json, read: Callable[[Any], Any], future: "Future[Any]") -> None:
        with self._lock:
            self._count += 1
            question_id = f"q-{self._attempt}-{self._count}"
            self._queue.append(({"question_id": question_id, **question}, read, future))
            if len(self._queue) == 1:
                self._open()

    def answer(self, question_id: Any, value: Any) -> None:
        """Ignores an answer to any but the open question, and so a repeat."""
        with self._lock:
            if self._queue and self._queue[0][0]["question_id"] == question_id:
                _, read, future = self._queue.popleft()
                settle(future, lambda: read(value))
                self._open()

    def _open(self) -> None:
        while self._queue:
            try:
                self._send(self._queue[0][0])
                return
            except AgentError as error:
                with suppress(InvalidStateError):
                    self._queue.popleft()[2].set_exception(error)
