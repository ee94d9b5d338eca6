"""The four kinds of step that a durable handler has: a body, a sleep, a question and a call."""

import threading
import time
from collections.abc import Callable
from typing import Any

from ._children import Child, Unreached
from ._errors import AgentError, ChildError
from ._pass import Pass, stored_value
from ._pending import Pending
from ._questions import Question, Signal, closed, watch
from ._step import Body, Step, Watch
from ._step_errors import blame
from ._wire import Json, clip, new_id


class Durable(Pass):
    def step(
        self, name: str, function: Callable[..., Any], once: bool, watch: Watch | None = None
    ) -> Pending:
        step = Step(self._key_seed, name)
        body = Body(function, step, (self, name), self._attempt.connection.loop, watch)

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
            self._replay(pending, stored, begin, lambda each: stored_value(pending, each, callee))
        return child, pending
