"""The `run` argument of an action."""

import asyncio
from concurrent.futures import CancelledError, Future
from typing import TYPE_CHECKING, Any, Literal

from ._errors import AgentError, Misfit
from ._hints import shape_of
from ._values import to_json
from ._wire import Json

if TYPE_CHECKING:
    from ._attempt import Attempt


class Run:
    """One attempt at a run. An action gets it through a parameter with this hint.

    Any thread may use it. An event that breaks the contract raises, and one sent after the attempt
    is over is dropped.
    """

    def __init__(self, attempt: "Attempt") -> None:
        self._attempt = attempt
        #: The `paperclip_id`, which is the same for every attempt.
        self.id: str = attempt.request.paperclip_id
        #: Counts from 1.
        self.attempt: int = attempt.request.attempt
        #: The caller's context, with the fields that the gateway sets, such as `user_id`.
        self.context: Json = attempt.request.context

    @property
    def cancelled(self) -> bool:
        """True once the attempt is cancelled or has timed out, or its gateway is gone."""
        return self._attempt.cancelled

    def emit(self, name: str, payload: object = None) -> None:
        """Sends an event that the action declares."""
        self._attempt.emit(name, {} if payload is None else payload)

    def progress(self, percent: float | None = None, message: str | None = None) -> None:
        """`percent` runs from 0 to 100."""
        self._attempt.emit("progress", _given(percent=percent, message=message), built_in=True)

    def delta(self, text: str, channel: Literal["text", "reasoning"] | None = None) -> None:
        """Appends to the text that callers see as it is written."""
        self._attempt.emit("delta", _given(text=text, channel=channel), built_in=True)

    def drain(self) -> Any:
        """Waits while the gateway is behind with this attempt's events. In async code, await it.

        Raises `CancelledError` once the attempt is over.
        """
        return _outcome(self._attempt.drain())

    def call(
        self,
        agent_id: str,
        action: str,
        input: object = None,
        *,
        context: Json | None = None,
        timeout_ms: int | None = None,
        priority: Literal["low", "normal", "high"] | None = None,
    ) -> Any:
        """Runs another agent's action as a child run. In async code, await it.

        Gives a dict of `status`, `data` and `metadata`, or raises `ChildError`.
        """
        inherited = {key: self.context.get(key) for key in ("timezone", "preferred_language")}
        request = {
            "agent_id": agent_id,
            "action": action,
            "input": {} if input is None else input,
            "context": {**_given(**inherited), **(context or {})},
            "meta": _given(timeout_ms=timeout_ms, priority=priority),
        }
        try:
            return _outcome(self._attempt.call(to_json(request, depth=1)))
        except Misfit as misfit:
            raise TypeError(f"run.call: {misfit.describe('request')}.") from None

    def ask(self, question: str, hint: Any = Any) -> Any:
        """Asks a person, and gives an answer that fits `hint`. In async code, await it."""
        schema, convert = shape_of(hint, "in", closed=True)

        def read(value: Any) -> Any:
            try:
                return convert(value, "")
            except Misfit as misfit:
                message = f"The answer does not fit its question: {misfit.describe('value')}."
                raise AgentError(message, code="invalid_payload", details=misfit.details) from None

        return _outcome(self._attempt.ask(_given(question=question, schema=schema or None), read))


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _outcome(future: "Future[Any]") -> Any:
    """On an event loop, something to await. Elsewhere, the result, after waiting for it."""
    if loop := running_loop():
        return asyncio.wrap_future(future, loop=loop)
    try:
        return future.result()
    except CancelledError:
        # Unlike the other, this one passes through `except Exception`.
        raise asyncio.CancelledError from None
