"""One pass of a durable handler: gives it what is stored, and stores what it does anew."""

import asyncio
import hashlib
import json
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ._children import Child, Unreached
from ._errors import AgentError, ChildError, Misfit, log, misuse
from ._parking import Clock, Parking
from ._pending import NEW, Act, Pending, Turns
from ._questions import Question, Signal, closed, watch
from ._request import DurableRequest
from ._step import CURRENT, Body, Step
from ._step_errors import blame, describe, rebuild
from ._step_log import StepLog, Stored
from ._step_results import stored_copy
from ._waiting import running_loop, settle
from ._wire import Json, clip, new_id

if TYPE_CHECKING:
    from ._attempt import Attempt

#: A handler that asks for this many things after its attempt's end is catching that in a loop.
_MAX_LATE_REQUESTS = 100
#: What such handlers wait for. Freeing one would raise in its loop once more.
_STRANDED: list[Pending] = []


class Durable:
    """All of its state is under the attempt's lock."""

    def __init__(self, attempt: "Attempt", request: DurableRequest, park_after_ms: float) -> None:
        self.connection_id = request.connection_id
        self.log = StepLog(attempt.stream, request.records, attempt.max_message_bytes)
        self.parking = Parking(
            attempt.lock, Clock(request.now), park_after_ms, self.park, attempt.connection.on_idle
        )
        self.begun = False
        self._attempt, self._lock, self._key_seed = attempt, attempt.lock, request.key_seed
        self._turns: dict[asyncio.AbstractEventLoop, Turns] = {}
        self._names: set[str] = set()
        self._alike: Counter[bytes] = Counter()
        #: Steps with `once` whose `started` has gone, but whose body has not begun.
        self._announced: set[str] = set()
        #: The highest rank of a stored outcome that the handler has had.
        self._rank = 0
        self._late = 0

    # What the handler asks for

    def emit(self, name: str, payload: Json) -> None:
        with self._lock:
            self.parking.touch()
            if (step := self._current_step()) is None:
                self.log.marks.emit(name, payload)
            else:
                self._attempt.stream.send(name, payload, step)

    def step(self, name: str, function: Callable[..., Any], once: bool) -> Pending:
        step = Step(self._key_seed, name)
        body = Body(function, step, (self, name), self._attempt.connection.loop)

        def prepare(started: Json | None) -> None:
            if started:
                message = (
                    f'The step "{name}" was interrupted, and has once=True, so it does not run '
                    "again. Find out whether it took effect."
                )
                self._finish(pending, None, AgentError(message, code="step_interrupted"))
            elif not once:
                begin()
            elif not self.parking.stopping:
                self._announced.add(name)
                self._write(pending, {"status": "started"}, begin)

        def begin() -> None:
            if self.parking.stopping or self._attempt.stream.ended:
                return
            self._announced.discard(name)
            self.parking.bodies += 1
            began = time.monotonic()
            pending.in_handler(lambda: body.run(lambda *outcome: ended(began, *outcome)))

        def ended(began: float, result: Any, error: BaseException | None) -> None:
            duration_ms = round((time.monotonic() - began) * 1000)
            # What a body raises once it has been told to stop is no failure of the step.
            if error is None or not step.cancelled:
                self._finish(pending, result, error, duration_ms=duration_ms)
            with self._lock:
                self.parking.bodies -= 1
                self.parking.reconsider()

        def cancel() -> None:
            body.cancel()
            self._forget(name)

        with self._lock:
            pending = self._open("step", name)
            pending.on_cancel = cancel
            self._replay(pending, self.log.take("step", name), prepare)
        return pending

    def sleep(self, name: str, wake_at: int) -> Pending:
        def begin(started: Json | None) -> None:
            if started or self._write(pending, {"status": "started", "wake_at": wake_at}):
                self.parking.sleeping(pending, started["wake_at"] if started else wake_at, due)

        def due() -> None:
            self.parking.working(pending)
            self._write(pending, {"status": "completed"}, lambda: self._give(pending, lambda: None))

        with self._lock:
            pending = self._open("sleep", name)
            self._replay(pending, self.log.take("sleep", name), begin)
        return pending

    def ask(
        self, payload: Json, id: str | None, read: Callable[[Json], Any], signal: Signal | None
    ) -> Pending:
        questions = self._attempt.questions

        def value_of(record: Json) -> Any:
            try:
                return read(record)
            except AgentError as error:
                raise blame(error, "ask", name) if error.code == "timeout" else error from None

        def heard(record: Json) -> None:
            if not pending.future.done():
                self.parking.working(pending)
                pending.in_turn(lambda: self._give(pending, lambda: value_of(record)))
            self.parking.done(question)

        def withdraw() -> None:
            with self._lock:
                questions.withdraw(question)
                if not question.settled:
                    self.parking.working(question)

        def begin(_: Json | None) -> None:
            if signal and signal.is_set():
                return heard(closed("withdrawn"))
            pending.on_cancel = withdraw
            self.parking.waiting(pending, {})
            questions.ask(question)
            if signal:
                watch(signal, pending.future.done, withdraw)

        def await_cancel(_: Json | None) -> None:
            """An earlier pass withdrew it by a cancel. This one will too, unless it is new code."""

            def give_up() -> None:
                with self._lock:
                    heard(closed("withdrawn"))

            timer = threading.Timer(min(self.parking.after_s, 60) + 1, give_up)
            timer.daemon = True
            pending.on_cancel = timer.cancel
            timer.start()

        with self._lock:
            like = ["id", id] if id is not None else ["text", payload["question"]]
            name = f"q-{self._digest('ask', *like, payload.get('scope'))}"
            pending = self._open("ask", name)
            question = Question({"question_id": name, **payload}, heard)
            stored = self.log.take("ask", name)
            withdrawn = stored and stored.record.get("error", {}).get("code") == "cancelled"
            if withdrawn and pending.turns and not signal:
                self._replay(pending, None, await_cancel)
            else:
                self._replay(pending, stored, begin, value_of)
        return pending

    def call(self, request: Json, id: str | None) -> tuple[Child, Pending]:
        def begin(started: Json | None) -> None:
            if started:
                follow(True)
            else:
                record = {"status": "started", "paperclip_id": child.id}
                self._write(pending, record, lambda: follow(False))

        def follow(may_exist: bool) -> None:
            threading.Thread(target=work, args=[may_exist], daemon=True).start()

        def on_live() -> None:
            with self._lock:
                if not pending.future.done() and not self._attempt.stream.ended:
                    self.parking.waiting(pending, {"paperclip_id": child.id, "name": name})

        def work(may_exist: bool) -> None:
            try:
                self._finish(pending, child.outcome(on_live, may_exist), None)
            except Exception as error:
                if isinstance(error, ChildError) and not isinstance(error, Unreached):
                    return self._finish(pending, None, error)
                with self._lock:
                    self._refuse(pending, error)

        with self._lock:
            callee = f"{request['agent_id']}/{request['action']}"
            like = ["id", id] if id is not None else [callee, request["input"]]
            name = f"{clip(callee if id is None else id, 100)}#{self._digest('call', *like)}"
            pending, stored = self._open("call", name), self.log.take("call", name)
            child = self._attempt.child(self.log.child_id(name) or new_id(), request)
            pending.future.add_done_callback(lambda _: child.hang_up())
            self._replay(pending, stored, begin, lambda each: _value_of(pending, each, callee))
        return child, pending

    # The attempt's end

    def stop(self) -> None:
        """Begins no new body, and parks once the running ones have ended."""
        self.parking.stopping = True
        self.parking.reconsider()

    def stop_if_unheard(self) -> None:
        """An ack that is overdue may never come: a server that is stopping has closed its port."""
        with self._lock:
            if self.log.awaits_ack:
                self.stop()

    def park(self) -> None:
        if self._attempt.stream.ended:
            return
        event = self.parking.event(self._attempt.questions.open_id)
        self.forget_unbegun()
        with suppress(AgentError):
            self.log.checkpoint()
        self._attempt.park(event)

    def forget_unbegun(self) -> None:
        for name in list(self._announced):
            self._forget(name)

    def end(self, parked: bool) -> None:
        for pending in self.parking.clear():
            pending.cancel(with_task=parked)

    # Replaying and storing

    def _current_step(self) -> str | None:
        current = CURRENT.get()
        return current[1] if current and current[0] is self else None

    def _digest(self, *like: object) -> str:
        """Names a question or a call by its content, and by how many of its like came before."""
        content = hashlib.sha256(json.dumps(like, sort_keys=True).encode())
        self._alike[content.digest()] += 1
        content.update(b"%d" % self._alike[content.digest()])
        return content.hexdigest()[:32]

    def _open(self, kind: str, name: str) -> Pending:
        loop = running_loop()
        if loop and loop not in self._turns:
            self._turns[loop] = Turns(loop, self._lock)
        pending = Pending(kind, name, self._turns[loop] if loop else None)
        if self._attempt.stream.ended:
            return self._too_late(pending)
        if (outer := self._current_step()) is not None:
            what = f'run.{kind}("{name}")' if kind in ("step", "sleep") else f"run.{kind}"
            raise misuse(f'{what} is inside the step "{outer}". Move it out of that body.')
        if kind in ("step", "sleep"):
            if name in self._names:
                raise misuse(
                    f'The step name "{name}" is used twice. Give each step and sleep its own, '
                    "such as one that holds the loop's index."
                )
            self._names.add(name)
        pending.future.add_done_callback(lambda _: self._closed(pending))
        return pending

    def _too_late(self, pending: Pending) -> Pending:
        self._late += 1
        if self._late <= _MAX_LATE_REQUESTS:
            pending.cancel(with_task=self._attempt.parked)
        else:
            log.warning(
                "Run %s catches CancelledError in a loop, so it is left waiting for good. "
                "Catch only Exception.",
                self._attempt.request.paperclip_id,
            )
            _STRANDED.append(pending)
        return pending

    def _closed(self, pending: Pending) -> None:
        if pending.future.cancelled():
            with self._lock:
                pending.on_cancel()
                self.parking.done(pending)

    def _replay(
        self,
        pending: Pending,
        stored: Stored | None,
        begin: Callable[[Json | None], None],
        value_of: Callable[[Json], Any] | None = None,
    ) -> None:
        """Gives the stored outcome. If there is none, calls `begin` with any `started` record."""

        def give(ended: Stored) -> None:
            self._rank = max(self._rank, ended.rank)
            self.log.marks.reach(ended.position)
            read = value_of or (lambda record: _value_of(pending, record))
            self._give(pending, lambda: read(ended.record))

        def go_on() -> None:
            if not self._attempt.stream.ended:
                self.log.marks.reach()
                begin(stored.record if stored else None)

        if self._attempt.stream.ended:
            return
        self.parking.working(pending)
        if stored and stored.rank:
            pending.in_turn(lambda: give(stored), (stored.rank, 0), stored.rank == self._rank + 1)
        elif stored or self._rank < self.log.last_rank:
            # After all that is stored, so that the loser of a race does not begin again.
            wake_at = stored.record.get("wake_at", 0) if stored else 0
            pending.in_turn(go_on, (NEW[0], wake_at), prompt=False)
        else:
            go_on()

    def _finish(
        self, pending: Pending, result: Any, error: BaseException | None, **more: int
    ) -> None:
        """Stores how a step or a call has ended. It takes the lock only once it has the record."""
        if error is None:
            try:
                copy = stored_copy(result)
                record = {"status": "completed", **({} if copy is None else {"result": copy})}
                with self._lock:
                    return self._store(pending, {**record, **more}, None)
            except Misfit as misfit:
                problem = f"{misfit.describe('result')}. Return plain JSON, and less if need be."
                error = _unstorable(pending, problem, details=misfit.details)
            except AgentError as refusal:
                advice = "Keep a large result elsewhere, and return a reference to it."
                error = _unstorable(pending, f"{refusal} {advice}")
            except Exception as other:
                error = other
        failed = {"status": "failed", "error": describe(error), **more}
        with self._lock:
            try:
                self._store(pending, failed, error)
            except AgentError as refusal:
                self._refuse(pending, _unstorable(pending, str(refusal)))

    def _store(self, pending: Pending, record: Json, original: BaseException | None) -> None:
        def value() -> Any:
            try:
                return _value_of(pending, record)
            except Exception as error:
                # For the log, which shows the traceback of a cause.
                expected = isinstance(original, (AgentError, ChildError))
                raise error from original.__cause__ if original and expected else original

        record = {"kind": pending.kind, "name": pending.name, **record}
        self.log.write(record, lambda: pending.in_turn(lambda: self._give(pending, value)))
        if not pending.future.done() and not self._attempt.stream.ended:
            self.parking.working(pending)

    def _write(self, pending: Pending, record: Json, then: Act | None = None) -> bool:
        """Gives False, and fails `pending`, if the attempt may send no more."""
        try:
            record = {"kind": pending.kind, "name": pending.name, **record}
            self.log.write(record, then and (lambda: pending.in_turn(then)))
            return True
        except AgentError as refusal:
            self._refuse(pending, _unstorable(pending, str(refusal)))
            return False

    def _forget(self, name: str) -> None:
        if name in self._announced:
            self._announced.remove(name)
            with suppress(AgentError):
                self.log.write({"kind": "step", "name": name, "status": "forgotten"})

    def _refuse(self, pending: Pending, error: Exception) -> None:
        """Fails `pending` in this pass alone."""

        def fail() -> None:
            raise error

        if not pending.future.done():
            self.parking.working(pending)
            pending.in_turn(lambda: self._give(pending, fail))

    def _give(self, pending: Pending, value: Callable[[], Any]) -> None:
        if not self._attempt.stream.ended:
            settle(pending.future, value)
            self.parking.done(pending)


def _value_of(pending: Pending, record: Json, callee: str | None = None) -> Any:
    if record["status"] == "completed":
        return record.get("result")
    described = record.get("error", {})
    error = rebuild(described, callee)
    # Were it named, a retry would run the body a second time.
    if pending.kind == "step" and described.get("code") == "step_interrupted":
        raise error
    raise blame(error, pending.kind, pending.name)


def _unstorable(pending: Pending, problem: str, **more: Any) -> AgentError:
    message = f'The {pending.kind} "{pending.name}" cannot be stored: {problem}'
    return AgentError(message, code="invalid_output", **more)
