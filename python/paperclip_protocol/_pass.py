"""One pass of a durable handler: gives it what is stored, and stores what it does anew."""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ._errors import AgentError, ChildError, Misfit, log, misuse
from ._parking import Clock, Parking
from ._pending import NEW, Act, Pending, Turns
from ._request import DurableRequest
from ._step import CURRENT
from ._step_errors import blame, describe, rebuild
from ._step_log import StepLog, Stored
from ._step_results import stored_copy
from ._waiting import running_loop, settle
from ._wire import Json

if TYPE_CHECKING:
    from ._attempt import Attempt

#: A handler that asks for this many things after its attempt's end is catching that in a loop.
_MAX_LATE_REQUESTS = 100
#: What such handlers wait for. Freeing one would raise in its loop once more.
_STRANDED: list[Pending] = []


class Pass:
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

    def emit(self, name: str, payload: Json) -> None:
        with self._lock:
            self.parking.touch()
            if (step := self._current_step()) is None:
                self.log.marks.emit(name, payload)
            else:
                self._attempt.stream.send(name, payload, step)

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
            read = value_of or (lambda record: stored_value(pending, record))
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
                return stored_value(pending, record)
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


def stored_value(pending: Pending, record: Json, callee: str | None = None) -> Any:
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
