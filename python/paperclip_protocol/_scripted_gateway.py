"""The gateway's side of a run, for `run_action`: it stores steps, and skips what takes time."""

import math
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

from ._connection import Connection
from ._dispatcher import Dispatcher
from ._errors import AgentError
from ._memory_files import MemoryFiles
from ._parking import Clock, Parking
from ._questions import answered, closed
from ._values import to_json
from ._wire import Json, decode, new_id

#: What `on_ask` gives for a question that nobody answers.
NO_ANSWER: Final[Any] = object()
#: Each replay goes through all the steps before it, and a name that is random never replays.
_MAX_REPLAYS = 1000
#: How long the action has to withdraw a question that nothing else will close.
_PATIENCE_S = 5


@dataclass(frozen=True)
class Answer:
    """What `on_ask` gives to say who answered."""

    value: object
    user_id: str = "local"


@dataclass
class Script:
    on_ask: Callable[[Json], object] | None
    on_call: Callable[[Json], object] | None
    cancel_when: Callable[[Json], bool] | None
    replay: bool


class ScriptedGateway(Connection):
    def __init__(self, dispatcher: Dispatcher, script: Script, attempt: int) -> None:
        self.events: list[Json] = []
        self.records: list[Json] = []
        self.files = self.memory = MemoryFiles()
        self._dispatcher, self._script = dispatcher, script
        self._inbox: queue.SimpleQueue[Json | Parking | Exception] = queue.SimpleQueue()
        self.stand_in, self.on_idle = self._child_events, self._inbox.put
        self._id, self._attempt = new_id(), attempt
        self._connection_id = ""
        self._replays = 0
        self._durable = dispatcher.has_durable_actions
        self._clock = Clock(round(time.time() * 1000))
        #: The question that got no answer and is still open, and when its time is up.
        self._unanswered: tuple[Json, float] | None = None
        self._asked: set[str] = set()
        self._children: dict[str, list[Json]] = {}
        self._children_lock = threading.Lock()

    def write(self, lines: bytes) -> None:
        for line in lines.splitlines():
            self._inbox.put(decode(line)["payload"])

    def run(self, request: Json) -> Json:
        """Gives the last event, or the handshake that rejected the request."""
        try:
            self._request(request)
            while True:
                message = self._next()
                if "failure" in message:
                    return message
                if message.get("event") == "paperclip_park":
                    self._attempt += 1
                    self._request(request)
                elif "event" in message:
                    self._on_event(message)
                    if message["event"] in ("completed", "failed"):
                        return message
        finally:
            self._send("cancel")

    def _send(self, kind: str, **fields: object) -> None:
        payload = {"paperclip_id": self._id, "attempt": self._attempt, **fields}
        try:
            self._dispatcher.receive({"version": "1.2", "type": kind, "payload": payload}, self)
        except AgentError as refusal:
            if refusal.code != "unknown_run":
                raise

    def _request(self, request: Json) -> None:
        if not self._durable:
            return self._send("request", **request)
        self._connection_id = new_id()
        to = {"connection_id": self._connection_id}
        now = math.ceil(self._clock.now())
        durable = {**to, "records": len(self.records), "key_seed": self._id, "now": now}
        self._send("request", **request, durable=durable)
        self._send("steps", **to, after=0, records=to_json(self.records, depth=0))

    def _next(self) -> Json:
        while True:
            try:
                item = self._inbox.get(timeout=_PATIENCE_S if self._unanswered else None)
            except queue.Empty:
                assert self._unanswered
                message = f'The action waits for good for "{self._unanswered[0]["question"]}".'
                raise AssertionError(f"{message} Answer it, or give it a timeout_ms.") from None
            if isinstance(item, Exception):
                raise item
            if not isinstance(item, Parking):
                return item
            with self._dispatcher.lock:
                if self._inbox.empty() and item.is_quiet():
                    self._skip(item)
                else:
                    item.reconsider()

    def _skip(self, parking: Parking) -> None:
        """Moves the time on to the first sleep or question that runs out."""
        wake_at = parking.wake_at() or math.inf
        question, closes_at = self._unanswered or ({}, math.inf)
        if min(wake_at, closes_at) == math.inf:
            return
        for clock in (self._clock, parking.clock):
            clock.skip_to(min(wake_at, closes_at))
        if closes_at < wake_at:
            self._close(question["question_id"], "timeout")
        elif not self._replayed():
            parking.reconsider()

    def _replayed(self) -> bool:
        """At a step's boundary, has the run park if it is to be replayed, as on a deploy."""
        if not (self._durable and self._script.replay) or self._replays >= _MAX_REPLAYS:
            return False
        self._replays += 1
        self._send("park", connection_id=self._connection_id)
        return True

    def _on_event(self, message: Json) -> None:
        event, payload = message["event"], message["payload"]
        if event == "paperclip_step":
            self._on_record(message)
        elif event == "paperclip_question_closed":
            if self._unanswered and self._unanswered[0]["question_id"] == payload["question_id"]:
                self._close(payload["question_id"], "withdrawn")
        elif event != "input_required":
            self._show(message)
        elif payload["question_id"] not in self._asked:
            self._asked.add(payload["question_id"])
            if self._show(message):
                self._ask(payload)

    def _show(self, message: Json) -> bool:
        """Gives False if the event has cancelled the run."""
        self.events.append({**message, "seq": len(self.events) + 1})
        cancel = self._script.cancel_when and self._script.cancel_when(self.events[-1])
        if cancel:
            self._send("cancel")
        return not cancel

    def _on_record(self, message: Json) -> None:
        record = message["payload"]
        self.records.append(record)
        if record["kind"] not in ("step", "call"):
            return
        ended = record["status"] in ("completed", "failed")
        if ended and record["kind"] == "step":
            payload = {key: record.get(key, 0) for key in ("name", "status", "duration_ms")}
            self._show({**message, "payload": payload})
        if not (ended and self._replayed()):
            ack = {"connection_id": self._connection_id, "seq": message["seq"]}
            self._send("stored", acks=[ack])

    def _ask(self, question: Json) -> None:
        if not self._script.on_ask:
            raise AssertionError(f'The action asked "{question["question"]}". Pass on_ask.')
        given, question_id = self._script.on_ask(question), question["question_id"]
        if given is not NO_ANSWER:
            answer = given if isinstance(given, Answer) else Answer(given)
            outcome = answered(self.memory.attach(answer.value), answer.user_id)
            self.records.append({"kind": "ask", "name": question_id, **outcome})
            if not self._replayed():
                self._send("answer", question_id=question_id, **outcome["result"])
        elif "timeout_ms" in question and not self._durable:
            self._close(question_id, "timeout")
        else:
            self._unanswered = question, self._clock.now() + question.get("timeout_ms", math.inf)

    def _close(self, question_id: str, reason: str) -> None:
        self._unanswered = None
        self.records.append({"kind": "ask", "name": question_id, **closed(reason)})
        payload = {"question_id": question_id, "reason": reason}
        address = {"paperclip_id": self._id, "attempt": self._attempt}
        self._show({**address, "event": "paperclip_question_closed", "payload": payload})
        if reason == "withdrawn" or not self._replayed():
            self._send("question_closed", **payload)

    def _child_events(self, paperclip_id: str, request: Json) -> list[Json]:
        """A child runs once, however often it is joined."""
        with self._children_lock:
            if paperclip_id not in self._children:
                events = enumerate([("started", {}), self._call(request)], 1)
                self._children[paperclip_id] = [
                    {"paperclip_id": paperclip_id, "event": event, "payload": payload, "seq": seq}
                    for seq, (event, payload) in events
                ]
            return self._children[paperclip_id]

    def _call(self, request: Json) -> tuple[str, Json]:
        try:
            if not self._script.on_call:
                callee = f"{request['agent_id']}/{request['action']}"
                raise AssertionError(f"The action called {callee}. Pass on_call.")
            data = self.memory.attach(self._script.on_call(request))
            return "completed", {"status": "success", "data": data, "metadata": {}}
        except AgentError as error:
            return "failed", error.failure
        except Exception as error:
            # A fault of the test, which the action must not be able to hide.
            self._inbox.put(error)
            raise
