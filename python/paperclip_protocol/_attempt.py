"""One attempt at a run: runs its function, and ends exactly once."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ._action import Action
from ._children import Child
from ._connection import Connection
from ._durable import Durable
from ._errors import AgentError, Detail, Misfit, RetryStrategy, report
from ._hints import shape_of
from ._questions import Question, Questions, Signal, closed, watch
from ._request import Request
from ._run import Run
from ._step import CURRENT, Body, Step
from ._step_errors import step_of
from ._stream import Stream
from ._tool import ToolCall
from ._unsent import Limits
from ._values import to_json
from ._waiting import call_on, outcome, running_loop, settle
from ._wire import Json, encode, new_id

THREAD_NAME = "paperclip-action"


@dataclass
class _Failure:
    code: str
    error: str
    retryable: bool
    retry_strategy: RetryStrategy
    details: list[Detail] = field(default_factory=list)


_FAILURE = shape_of(_Failure, "in")
#: Room for the envelope around a failure.
_ENVELOPE_BYTES = 256


class Attempt:
    def __init__(
        self,
        request: Request,
        action: Action,
        connection: Connection,
        resumable: bool,
        limits: Limits,
        lock: "threading.RLock",
        on_end: Callable[["Attempt"], None],
    ) -> None:
        self.request = request
        #: That of the newest request, so it changes when a gateway reattaches.
        self.context = dict(request.context)
        self.stream = Stream(request, resumable, limits, self.abandon)
        #: The dispatcher's. With only one, no two threads can take them in different orders.
        self.lock = lock
        self.questions = Questions(lock, self.stream.send, action.durable)
        self.cancelled = self.parked = False
        #: The work was given up, so there is nothing to reattach to.
        self.abandoned = False
        self._action = action
        self.connection = connection
        self.max_message_bytes = limits.max_message_bytes
        self._on_end = on_end
        self._asked = 0
        self._arguments: Json = {}
        #: The calls, questions and drains that the attempt's end cancels.
        self._pending: set[Future[Any]] = set()
        self._task: asyncio.Task[Any] | None = None
        self.durable = request.durable and Durable(self, request.durable, limits.park_after_ms)

    def start(self, handshake: bytes, arguments: Json) -> None:
        """The function runs only once the handshake has left, so it cannot hold that back."""
        if self.durable and not self.durable.log.is_loaded:
            self._arguments = arguments
            return self.stream.open(self.connection, handshake, None)
        if self.durable:
            self.durable.begun = True
        self.stream.open(self.connection, handshake, lambda: self._begin(arguments))

    def load(self, after: int, records: list[Json]) -> None:
        """Takes a page of a durable run's log, and starts once it has them all."""
        if self.durable and not self.durable.begun:
            self.durable.log.load(after, records)
            if self.durable.log.is_loaded:
                self.durable.begun = True
                self.stream.send("started", {})
                self._begin(self._arguments)

    def park(self, waits_for: Json) -> None:
        self.parked = True
        self._end("paperclip_park", waits_for)

    def park_now(self) -> bool:
        """Parks a durable run, whatever its handler is doing, unless that is the body of a step."""
        if self.durable and self.durable.begun and not self.durable.parking.bodies:
            self.durable.park()
        return self.parked

    def abort(self, reason: str) -> None:
        """Ends the attempt now, whether or not its function takes notice."""
        if not self.stream.ended:
            self.cancelled = True
            self._end("failed", AgentError(reason, code="cancelled", retryable=True).failure)

    def abandon(self, reason: str) -> None:
        self.abandoned = True
        self.abort(reason)

    def interrupt(self, reason: str) -> bool:
        """Abandons the attempt with no ending, so that its gateway takes it for `interrupted`.

        After a `failed` it would not retry an idempotent action, and would pass any other to a
        fallback. Gives True if the gateway will come to reattach, and does not know until then.
        """
        connected = self.stream.cut()
        self.abandon(reason)
        return connected and self.stream.resumable

    def emit(self, name: str, payload: Any, built_in: bool = False) -> None:
        if self.stream.ended:
            return
        (self.durable.emit if self.durable else self.stream.send)(
            name, self._action.event(name, payload, built_in)
        )
        # A thread can wait without holding up anything else, so it need not ask to.
        if self.stream.is_ahead and self.stream.connected and not running_loop():
            with suppress(CancelledError):
                self.drain().result()

    def drain(self) -> "Future[None]":
        future = self.while_live(Future())
        self.stream.when_drained(future)
        return future

    def ask(
        self, payload: Json, id: str | None, read: Callable[[Json], Any], signal: Signal | None
    ) -> Any:
        """`read` takes the outcome in the form of a step record."""
        if self.durable:
            return self.durable.ask(payload, id, read, signal).outcome()
        if not self.connection.takes_answers:
            raise AgentError("This action asks a question. Call it with version 1.2.")
        future = self.while_live(Future())
        if signal and signal.is_set():
            settle(future, lambda: read(closed("withdrawn")))
            return outcome(future)
        with self.lock:
            self._asked += 1
            payload = {"question_id": f"q-{self.request.attempt}-{self._asked}", **payload}
            question = Question(payload, lambda record: settle(future, lambda: read(record)))
            self.questions.ask(question)
        future.add_done_callback(lambda _: self.questions.withdraw(question))
        if signal:
            watch(signal, future.done, lambda: self.questions.withdraw(question))
        return outcome(future)

    def tool(self, call: ToolCall, function: Callable[..., Any]) -> Any:
        if self.durable:
            return self.durable.step(call.step_name, function, False, call.watch).outcome()
        step = Step(self.request.paperclip_id, call.step_name)
        body = Body(function, step, CURRENT.get(), self.connection.loop, call.watch)
        future = self.while_live(Future())
        future.add_done_callback(lambda _: body.cancel() if future.cancelled() else None)

        def ended(result: Any, error: BaseException | None) -> None:
            with suppress(InvalidStateError):
                if error is None:
                    future.set_result(result)
                elif isinstance(error, asyncio.CancelledError):
                    future.cancel()
                elif isinstance(error, StopIteration):
                    # An event loop's future cannot carry one.
                    future.set_exception(RuntimeError("The tool raised StopIteration."))
                else:
                    future.set_exception(error)

        if not future.done():
            body.run(ended)
        return outcome(future)

    def call(self, request: Json, id: str | None) -> tuple[Child, Callable[[], Any]]:
        """Gives the child, and a function that waits for its response."""
        if self.durable:
            child, pending = self.durable.call(request, id)
            return child, pending.outcome
        child, future = self.child(new_id(), request), self.while_live(Future())
        future.add_done_callback(lambda _: child.hang_up())
        threading.Thread(target=settle, args=(future, child.outcome), daemon=True).start()
        return child, lambda: outcome(future)

    def child(self, paperclip_id: str, request: Json) -> Child:
        return Child(paperclip_id, request, lambda: self.context, self.connection.stand_in)

    def while_live(self, future: "Future[Any]") -> "Future[Any]":
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        if self.stream.ended:
            future.cancel()
        return future

    def _begin(self, arguments: Json) -> None:
        if self.connection.loop and inspect.iscoroutinefunction(self._action.function):
            return self._schedule(lambda: self._action.invoke(arguments, Run(self)))
        # A thread each: in a pool, functions that wait on a person or a child would starve others.
        run = contextvars.copy_context().run
        try:
            threading.Thread(
                target=lambda: run(self._work, arguments), name=THREAD_NAME, daemon=True
            ).start()
        except RuntimeError as error:
            # The system has no more threads to give. That costs this run, and not the others.
            self._fail(error)

    def _work(self, arguments: Json) -> None:
        if self.stream.ended:
            return
        try:
            output = self._action.invoke(arguments, Run(self))
            if inspect.isawaitable(output):
                return self._schedule(lambda: output)
            self._complete(output)
        except BaseException as error:
            self._fail(error)

    def _schedule(self, begin: Callable[[], Awaitable[Any]]) -> None:
        async def work() -> None:
            self._task = asyncio.current_task()
            try:
                if not self.stream.ended:
                    self._complete(await begin())
            except BaseException as error:
                self._fail(error)

        if self.connection.loop:
            asyncio.run_coroutine_threadsafe(work(), self.connection.loop)
        else:
            asyncio.run(work())

    def _complete(self, output: Any) -> None:
        if not self.stream.ended:
            self._finish("completed", self._action.result(output))

    def _fail(self, error: BaseException) -> None:
        if self.stream.ended and isinstance(error, asyncio.CancelledError):
            return
        failure = report(error, self.request.paperclip_id, self._action.name)
        try:
            _FAILURE.convert(to_json(failure), "")
        except Misfit as misfit:
            bug = TypeError(f"AgentError: {misfit.describe('arguments')}.")
            failure = report(bug, self.request.paperclip_id, self._action.name)
        if len(encode("event", failure)) + _ENVELOPE_BYTES > self.max_message_bytes:
            failure = {key: value for key, value in failure.items() if key != "details"}
            failure["error"] = (
                "The agent failed, with a message that is larger than max_message_bytes."
            )
        step = self.durable and step_of(error)
        self._finish("failed", {**failure, "step": step} if step else failure)

    def _finish(self, event: str, payload: Json) -> None:
        """The function has returned or raised."""
        self._task = None
        if not self.durable:
            return self._end(event, payload)
        with self.lock:
            self.durable.log.marks.reach()
            self.durable.forget_unbegun()
            self._end(event, payload)

    def _end(self, event: str, payload: Json) -> None:
        if not self.stream.send(event, payload):
            return
        self._on_end(self)
        # First, so that a `gather` in the task does not take the other cancels for results.
        if task := self._task:
            call_on(task.get_loop(), task.cancel)
        for future in self._pending.copy():
            future.cancel()
        if self.durable:
            with self.lock:
                self.durable.end(self.parked)
