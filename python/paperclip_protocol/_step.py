"""The body of a step: what it is given, and where it runs."""

import asyncio
import contextvars
import hashlib
import inspect
import json
import threading
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from ._waiting import call_on, running_loop

#: The attempt and the name of the step whose body this code is part of.
CURRENT: contextvars.ContextVar[tuple[object, str] | None] = contextvars.ContextVar(
    "paperclip_step", default=None
)
#: A loop holds its tasks only weakly.
_TASKS: set["asyncio.Task[None]"] = set()


class Step:
    """What the body of `run.step` is given, if it has a parameter."""

    def __init__(self, key_seed: str, name: str) -> None:
        self._source = [key_seed, name]
        #: True once nobody waits for the result. An async body is also cancelled.
        self.cancelled = False

    @property
    def key(self) -> str:
        """A UUID that is the same on each try of this step of this run, and for no other."""
        text = json.dumps(self._source, ensure_ascii=False, separators=(",", ":"))
        digest = bytearray(hashlib.sha256(text.encode(errors="backslashreplace")).digest()[:16])
        digest[6] = digest[6] & 0x0F | 0x80
        digest[8] = digest[8] & 0x3F | 0x80
        return str(uuid.UUID(bytes=bytes(digest)))


#: Takes the result, and the exception or None. It is called once, on any thread.
Ended = Callable[[Any, BaseException | None], None]

#: Wraps a body's run. It takes the function that starts the body, and the callback for its end.
Watch = Callable[[Callable[[Ended], None], Ended], None]


class Body:
    """Made where the handler asks for the step, whose context variables it then has."""

    def __init__(
        self,
        function: Callable[..., Any],
        step: Step,
        current: tuple[object, str] | None,
        server_loop: asyncio.AbstractEventLoop | None,
        watch: Watch | None = None,
    ) -> None:
        self._function, self._step, self._watch = function, step, watch
        self._context = contextvars.copy_context()
        self._context.run(CURRENT.set, current)
        self._handler_loop = running_loop()
        self._loop = self._handler_loop or server_loop
        self._task: asyncio.Task[Any] | None = None

    def run(self, ended: Ended) -> None:
        if self._watch:
            # In a copy, since a context cannot be entered twice.
            self._context.copy().run(self._watch, self._run, ended)
        else:
            self._run(ended)

    def _run(self, ended: Ended) -> None:
        """A plain function never runs on an event loop, since it may block."""
        if not self._handler_loop or inspect.iscoroutinefunction(self._function):
            return self._context.run(self._call, ended)
        try:
            work = self._context.run
            threading.Thread(target=lambda: work(self._call, ended), daemon=True).start()
        except RuntimeError as error:
            ended(None, error)

    def cancel(self) -> None:
        self._step.cancelled = True
        if task := self._task:
            call_on(task.get_loop(), task.cancel)

    def _call(self, ended: Ended) -> None:
        try:
            result = self._function(*([self._step] if _takes_step(self._function) else []))
        except BaseException as error:
            return ended(None, error)
        if not inspect.isawaitable(result):
            ended(result, None)
        elif loop := self._loop:
            call_on(loop, lambda: _keep(loop.create_task(self._await(result, ended))))
        else:
            asyncio.run(self._await(result, ended))

    async def _await(self, awaitable: Awaitable[Any], ended: Ended) -> None:
        self._task = asyncio.current_task()
        if self._step.cancelled and inspect.iscoroutine(awaitable):
            awaitable.close()
            return ended(None, asyncio.CancelledError())
        try:
            result = await awaitable
        except BaseException as error:
            return ended(None, error)
        ended(result, None)


def _keep(task: "asyncio.Task[None]") -> None:
    _TASKS.add(task)
    task.add_done_callback(_TASKS.discard)


def _takes_step(function: Callable[..., Any]) -> bool:
    """A parameter with a default, as in `lambda item=item: …`, is not for the step."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return False
    return any(
        each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
        for each in parameters
    )
