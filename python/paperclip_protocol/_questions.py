"""An attempt's questions. Only the first in the queue is open."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ._errors import AgentError
from ._wire import Json

_SIGNAL_POLL_S = 0.02


class Signal(Protocol):
    """A `threading.Event` or an `asyncio.Event`."""

    def is_set(self) -> bool: ...


@dataclass(eq=False)
class Question:
    payload: Json
    #: Takes the outcome in the form of a step record: a `result` or an `error`.
    settle: Callable[[Json], None]
    withdrawn: bool = False
    settled: bool = False


def answered(value: object, user_id: object) -> Json:
    return {"status": "completed", "result": {"value": value, "user_id": user_id}}


def closed(reason: object) -> Json:
    return {
        "status": "failed",
        "error": {"code": "timeout" if reason == "timeout" else "cancelled"},
    }


class Questions:
    def __init__(
        self, lock: "threading.RLock", send: Callable[[str, Json], object], durable: bool
    ) -> None:
        self._lock, self._send = lock, send
        self._queue: deque[Question] = deque()
        #: What has become of questions that an earlier attempt asked, and this one has not yet.
        self._early: dict[str, Json] | None = {} if durable else None

    @property
    def open_id(self) -> str | None:
        return self._queue[0].payload["question_id"] if self._queue else None

    def ask(self, question: Question) -> None:
        with self._lock:
            if self._early and (early := self._early.pop(question.payload["question_id"], None)):
                return _settle(question, early)
            self._queue.append(question)
            if len(self._queue) == 1:
                self._open()

    def hear(self, question_id: object, outcome: Json) -> None:
        """Ignores a repeat, and what is not about the open question unless the run is durable."""
        with self._lock:
            if self._queue and question_id == self.open_id:
                question = self._queue.popleft()
                self._open()
                _settle(question, outcome)
            elif self._early is not None and isinstance(question_id, str):
                for question in self._queue:
                    if question.payload["question_id"] == question_id:
                        self._queue.remove(question)
                        return _settle(question, outcome)
                self._early[question_id] = outcome

    def withdraw(self, question: Question) -> None:
        """An open question stays so until the gateway says whether an answer came first."""
        with self._lock:
            if question.settled or question.withdrawn:
                return
            question.withdrawn = True
            if self._queue[0] is question:
                self._send("paperclip_question_closed", {"question_id": self.open_id})
            else:
                self._queue.remove(question)
                _settle(question, closed("withdrawn"))

    def _open(self) -> None:
        while self._queue:
            try:
                self._send("input_required", self._queue[0].payload)
                return
            except AgentError as error:
                refusal = {"code": error.code, "message": str(error)}
                _settle(self._queue.popleft(), {"status": "failed", "error": refusal})


def _settle(question: Question, outcome: Json) -> None:
    question.settled = True
    question.settle(outcome)


def watch(signal: Signal, over: Callable[[], bool], withdraw: Callable[[], None]) -> None:
    """Polls, since neither kind of event can call back."""

    def poll() -> None:
        while not over():
            if signal.is_set():
                return withdraw()
            time.sleep(_SIGNAL_POLL_S)

    threading.Thread(target=poll, daemon=True).start()
