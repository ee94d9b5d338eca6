"""The `run` argument of an action."""

import math
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import TYPE_CHECKING, Any, Literal

from ._child_run import ChildRun
from ._errors import AgentError, Misfit, misuse
from ._files import FileBody, open_file, save_file
from ._hints import shape_of
from ._questions import Signal
from ._step import Step
from ._tool import ToolCalls
from ._values import to_json
from ._waiting import outcome
from ._wire import MAX_STEP_NAME_LENGTH, MAX_TOKENS, MAX_WAIT_MS, Json, clip

if TYPE_CHECKING:
    from ._attempt import Attempt
    from ._durable import Durable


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
        self._tools = ToolCalls(
            self.id, lambda event: attempt.emit("paperclip_tool", event, built_in=True)
        )

    @property
    def cancelled(self) -> bool:
        """True once the attempt is cancelled or has timed out, or its gateway is gone."""
        return self._attempt.cancelled

    @property
    def parked(self) -> bool:
        """True once a durable run has parked. A later attempt goes on with it."""
        return self._attempt.parked

    def emit(self, name: str, payload: object = None) -> None:
        """Sends an event that the action declares."""
        self._attempt.emit(name, {} if payload is None else payload)

    def progress(self, percent: float | None = None, message: str | None = None) -> None:
        """`percent` runs from 0 to 100."""
        self._attempt.emit("progress", _given(percent=percent, message=message), built_in=True)

    def delta(self, text: str, channel: Literal["text", "reasoning"] | None = None) -> None:
        """Appends to the text that callers see as it is written."""
        self._attempt.emit("delta", _given(text=text, channel=channel), built_in=True)

    def draft(self, text: str) -> None:
        """Appends to the JSON of the output, which callers see as `draft` while it is written."""
        self._attempt.emit("paperclip_draft", {"text": text}, built_in=True)

    def usage(
        self,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        model: str | None = None,
    ) -> None:
        """Adds to the run's count of tokens. A count that is None or NaN is taken as 0."""
        counts = {"input_tokens": _known(input_tokens), "output_tokens": _known(output_tokens)}
        for name, count in counts.items():
            if not _is_number(count) or not 0 <= count <= MAX_TOKENS or count % 1:
                raise misuse(f"run.usage: {name} must be a whole number from 0 to {MAX_TOKENS}.")
        _check_name("The model in run.usage", model, optional=True)
        self._attempt.emit("paperclip_usage", _given(**counts, model=model), built_in=True)

    def tool(
        self,
        name: str,
        input: object,
        body: Callable[[], Any] | Callable[[Step], Any],
        id: str | None = None,
    ) -> Any:
        """Runs `body`, and shows it to callers as a tool call. In async code, await it.

        Gives the output as JSON. In a durable action it is a step, which is known by the name and
        `id`, the model's id for the call, or else by the name and the input.
        """
        _check_name("The name of a tool", name)
        _check_name("The id of a tool call", id, optional=True)
        if not name:
            raise misuse("The name of a tool is empty. Give it one.")
        _check_body(f'the tool "{name}"', body)
        return self._attempt.tool(self._tools.new(name, input, id), body)

    def drain(self) -> Any:
        """Waits while the gateway is behind with this attempt's events. In async code, await it.

        Raises `CancelledError` once the attempt is over.
        """
        return outcome(self._attempt.drain())

    def step(
        self, name: str, body: Callable[[], Any] | Callable[[Step], Any], *, once: bool = False
    ) -> Any:
        """Gives the result of `body`, as JSON, once it is stored. In async code, await it.

        A replay gives the stored result, or raises the stored failure. After a crash in the body it
        runs again with the same `key`, or with `once` raises an `AgentError`: `step_interrupted`.
        """
        durable = self._durable("step", name)
        _check_body(f'the step "{name}"', body)
        return durable.step(name, body, once).outcome()

    def sleep(self, name: str, duration: float | timedelta | datetime) -> Any:
        """Waits for so many milliseconds, or until a time. In async code, await it."""
        durable = self._durable("sleep", name)
        now = durable.parking.clock.now()
        if isinstance(duration, datetime):
            duration = duration.timestamp() * 1000 - now
        elif isinstance(duration, timedelta):
            duration = duration.total_seconds() * 1000
        if not _is_number(duration) or not duration <= MAX_WAIT_MS:
            raise misuse(
                f'The sleep "{name}" takes milliseconds, a timedelta or a datetime, up to a year '
                "ahead. For longer, sleep several times."
            )
        return durable.sleep(name, math.ceil(now + max(duration, 0))).outcome()

    def call(
        self,
        agent_id: str,
        action: str,
        input: object = None,
        *,
        context: Json | None = None,
        timeout_ms: int | None = None,
        priority: Literal["low", "normal", "high"] | None = None,
        start_at: datetime | None = None,
        id: str | None = None,
    ) -> Any:
        """Runs another agent's action as a child run. In async code, await it.

        Gives a dict of `status`, `data` and `metadata`, or raises `ChildError`. In a durable action
        it is a step, which is known by `id`, or else by the agent, the action and the input.
        With `start_at`, the child is parked until then.
        """
        return self.start(
            agent_id,
            action,
            input,
            context=context,
            timeout_ms=timeout_ms,
            priority=priority,
            start_at=start_at,
            id=id,
        ).result()

    def start(
        self,
        agent_id: str,
        action: str,
        input: object = None,
        *,
        context: Json | None = None,
        timeout_ms: int | None = None,
        priority: Literal["low", "normal", "high"] | None = None,
        start_at: datetime | None = None,
        id: str | None = None,
    ) -> ChildRun:
        """As `call`, but gives the child at once, with its events to read and its `result()`."""
        inherited = {key: self.context.get(key) for key in ("timezone", "preferred_language")}
        request = {
            "agent_id": agent_id,
            "action": action,
            "input": {} if input is None else input,
            "context": {**_given(**inherited), **(context or {})},
            "meta": _given(timeout_ms=timeout_ms, priority=priority, start_at=_timestamp(start_at)),
        }
        try:
            request = to_json(request, depth=1)
        except Misfit as misfit:
            raise TypeError(f"run.call: {misfit.describe('request')}.") from None
        _check_name("The id of a call", id, optional=True)
        return ChildRun(self._attempt, *self._attempt.call(request, id))

    def ask(
        self,
        question: str,
        hint: Any = Any,
        *,
        scope: str | None = None,
        with_user: bool = False,
        timeout_ms: float | None = None,
        signal: Signal | None = None,
        id: str | None = None,
    ) -> Any:
        """Asks a person, and gives an answer that fits `hint`. In async code, await it.

        With a `scope`, only a supervisor who has it may answer. `with_user` gives a dict of `value`
        and `user_id`. It raises an `AgentError` with the code `timeout` after `timeout_ms`, and
        `cancelled` once the event `signal` is set. In a durable action it is a step, which is known
        by `id`, or else by the question.
        """
        schema, convert = shape_of(hint, "in", closed=True)
        _check_name("The id of a question", id, optional=True)
        _check_name("The scope of a question", scope, optional=True)
        if scope == "":
            raise misuse("The scope of a question is empty. Name one, or leave it out.")
        if timeout_ms is not None:
            if not _is_number(timeout_ms) or not 0 < timeout_ms <= MAX_WAIT_MS:
                raise misuse(f"timeout_ms must be from 1 to {MAX_WAIT_MS}, which is a year.")
            timeout_ms = math.ceil(timeout_ms)

        def read(record: Json) -> Any:
            if record["status"] == "failed":
                raise _unanswered(question, record["error"])
            user_id = record["result"].get("user_id")
            if scope and not user_id:
                message = "The gateway did not check the scope of a question. Upgrade the gateway."
                raise AgentError(message, code="forbidden")
            try:
                value = convert(record["result"].get("value"), "")
            except Misfit as misfit:
                message = f"The answer does not fit its question: {misfit.describe('value')}."
                raise AgentError(message, code="invalid_payload", details=misfit.details) from None
            return {"value": value, "user_id": user_id} if with_user else value

        payload = _given(
            question=question, schema=schema or None, scope=scope, timeout_ms=timeout_ms
        )
        return self._attempt.ask(payload, id, read, signal)

    def open(self, file: object) -> Any:
        """Gives one of this run's files, by its reference, as a binary file to read.

        In async code, await it and each `read`, or take pieces with `async for`. Raises an
        `AgentError` with the code `invalid_payload` if the file is gone.
        """
        return open_file(self._attempt, file)

    def save(self, name: str, body: FileBody, *, type: str | None = None) -> Any:
        """Stores a file as the user's, and gives its reference. In async code, await it.

        `type` is by default `text/plain` for a string, and else `application/octet-stream`. Each
        call makes a new file, so in a durable action it belongs in a step.
        """
        return save_file(self._attempt, name, body, type)

    def _durable(self, kind: str, name: str) -> "Durable":
        if not self._attempt.durable:
            raise misuse(f"run.{kind} needs a durable action. Add durable=True to its decorator.")
        _check_name(f"The name of a {kind}", name)
        return self._attempt.durable


def _timestamp(start_at: object) -> str | None:
    if start_at is None:
        return None
    if not isinstance(start_at, datetime):
        raise misuse("start_at must be a datetime, such as datetime.now() + timedelta(hours=1).")
    return start_at.astimezone(timezone.utc).isoformat()


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _known(tokens: float | None) -> float:
    """Providers give a count that they do not know as None or NaN."""
    return 0 if tokens is None or (isinstance(tokens, float) and math.isnan(tokens)) else tokens


def _is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def _check_body(owner: str, body: object) -> None:
    if not callable(body):
        raise misuse(
            f"The body of {owner} is of type {type(body).__name__}. "
            "Pass a function, as in lambda: work()."
        )


def _check_name(what: str, name: object, optional: bool = False) -> None:
    if name is None and optional:
        return
    if not isinstance(name, str):
        raise misuse(f"{what} is of type {type(name).__name__}. Pass a string.")
    # As the gateway counts.
    if len(name.encode("utf-16-le", "surrogatepass")) > 2 * MAX_STEP_NAME_LENGTH:
        raise misuse(
            f'{what}, "{clip(name, 40)}", has over {MAX_STEP_NAME_LENGTH} characters. Shorten it.'
        )


def _unanswered(question: str, error: Json) -> AgentError:
    messages = {
        "timeout": f'Nobody answered "{clip(str(question))}" in time.',
        "cancelled": f'The question "{clip(str(question))}" was withdrawn.',
    }
    return AgentError(messages.get(error["code"]) or error["message"], code=error["code"])
