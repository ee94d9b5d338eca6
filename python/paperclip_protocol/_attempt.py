"""One attempt at a run: runs its function, and ends exactly once."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ._action import Action
from ._children import call_child
from ._connection import Connection
from ._errors import AgentError, Detail, Misfit, RetryStrategy, report
from ._hints import shape_of
from ._questions import Questions, settle
from ._request import Request
from ._run import Run, running_loop
from ._stream import Stream
from ._unsent import Limits
from ._values import to_json
from ._wire import Json, encode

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
        on_end: Callable[["Attempt"], None],
    ) -> None:
        self.request = request
        #: That of the newest request, so it changes when a gateway reattaches.
        self.context = dict(request.context)
        self.stream = Stream(request, resumable, limits, self.abandon)
        self.questions = Questions(request.attempt, lambda q: self.stream.send("input_required", q))
        self.cancelled = False
        #: The work was given up, so there is nothing to reattach to.
        self.abandoned = False
        self._action = action
        self._connection = connection
        self._max_bytes = limits.max_message_bytes
        self._on_end = on_end
        #: The calls, questions, drains and task that the attempt's end cancels.
        self._pending: set[Future[Any]] = set()

    def start(self, handshake: bytes, arguments: Json) -> None:
        """The function runs only once the handshake has left, so it cannot hold that back."""
        self.stream.open(self._connection, handshake, lambda: self._begin(arguments))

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
        self.stream.send(name, self._action.event(name, payload, built_in))
        # A thread can wait without holding up anything else, so it need not ask to.
        if self.stream.is_ahead and self.stream.connected and not running_loop():
            with suppress(CancelledError):
                self.drain().result()

    def drain(self) -> "Future[None]":
        future = self._while_live(Future())
        self.stream.when_drained(future)
        return future

    def ask(self, question: Json, read: Callable[[Any], Any]) -> "Future[Any]":
        if not self._connection.takes_answers:
            raise AgentError("This action asks a question. Call it with version 1.2.")
        future = self._while_live(Future())
        self.questions.ask(question, read, future)
        return future

    def call(self, request: Json) -> "Future[Any]":
        future = self._while_live(Future())

        def work() -> Json:
            if self._connection.stand_in:
                return self._connection.stand_in(request)
            return call_child(request, lambda: self.context, future.done)

        threading.Thread(target=settle, args=(future, work), daemon=True).start()
        return future

    def _while_live(self, future: "Future[Any]") -> "Future[Any]":
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        if self.stream.ended:
            future.cancel()
        return future

    def _begin(self, arguments: Json) -> None:
        if self._connection.loop and inspect.iscoroutinefunction(self._action.function):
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
            task, loop = asyncio.current_task(), asyncio.get_running_loop()
            assert task
            live = self._while_live(Future())
            live.add_done_callback(lambda _: _cancel(task, loop) if self.cancelled else None)
            try:
                if not self.stream.ended:
                    self._complete(await begin())
            except BaseException as error:
                self._fail(error)

        if self._connection.loop:
            asyncio.run_coroutine_threadsafe(work(), self._connection.loop)
        else:
            asyncio.run(work())

    def _complete(self, output: Any) -> None:
        if not self.stream.ended:
            self._end("completed", self._action.result(output))

    def _fail(self, error: BaseException) -> None:
        if self.stream.ended and isinstance(error, asyncio.CancelledError):
            return
        failure = report(error, self.request.paperclip_id, self._action.name)
        try:
            _FAILURE.convert(to_json(failure), "")
        except Misfit as misfit:
            bug = TypeError(f"AgentError: {misfit.describe('arguments')}.")
            failure = report(bug, self.request.paperclip_id, self._action.name)
        if len(encode("event", failure)) + _ENVELOPE_BYTES > self._max_bytes:
            failure = {key: value for key, value in failure.items() if key != "details"}
            failure["error"] = (
                "The agent failed, with a message that is larger than max_message_bytes."
            )
        self._end("failed", failure)

    def _end(self, event: str, payload: Json) -> None:
        if self.stream.send(event, payload):
            self._on_end(self)
            for future in self._pending.copy():
                future.cancel()


def _cancel(task: "asyncio.Task[Any]", loop: asyncio.AbstractEventLoop) -> None:
    if not loop.is_closed():
        loop.call_soon_threadsafe(task.cancel)
