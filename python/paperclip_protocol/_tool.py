"""One call of a tool: its name, its events, and the JSON that it takes and gives."""

import hashlib
import json
import math
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ._errors import AgentError, Misfit, misuse, report_tool
from ._json_forms import hinted_form
from ._step import Ended
from ._step_results import stored_copy
from ._values import to_json
from ._wire import Json, clip

_MAX_ERROR_LENGTH = 10_000
STOPPED = "The tool call was stopped before it finished."


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    input: Any
    #: Tells this call from the run's others, and is the same in a replay.
    step_name: str
    run_id: str
    send: Callable[[Json], None]

    def begin(self) -> None:
        self._show("running", input=self.input)

    def complete(self, output: Any) -> None:
        self._show("completed", output=output)

    def fail(self, error: BaseException | str) -> None:
        """Callers see a string as it is."""
        if not isinstance(error, str):
            stopped = not isinstance(error, Exception)
            error = STOPPED if stopped else report_tool(error, self.run_id, self.name)
        # If even this is past a limit, the run's end closes the call.
        with suppress(AgentError):
            self._show("failed", error=clip(error, _MAX_ERROR_LENGTH))

    def watch(self, run: Callable[[Ended], None], ended: Ended) -> None:
        """Runs a body between the call's two events."""

        def shown(result: Any, error: BaseException | None) -> None:
            if error is None:
                try:
                    result = _copy(self.name, "output", result)
                    self.complete(result)
                except Exception as refusal:
                    error = refusal
            if error is not None:
                self.fail(error)
            ended(result, error)

        try:
            self.begin()
        except AgentError as refusal:
            return ended(None, refusal)
        run(shown)

    def _show(self, status: str, **fields: Any) -> None:
        self.send({"id": self.id, "name": self.name, "status": status, **fields})


class ToolCalls:
    """Names each call of one attempt by its content, and by how many of its like came before."""

    def __init__(self, run_id: str, send: Callable[[Json], None]) -> None:
        self._run_id, self._send = run_id, send
        self._alike: Counter[str] = Counter()
        self._lock = threading.Lock()

    def new(self, name: str, input: object, id: str | None) -> ToolCall:
        input = _copy(name, "input", input)
        content = digest(name, id or [input])
        with self._lock:
            self._alike[content] += 1
            step_name = f"{clip(name, 100)}#{content}#{self._alike[content]}"
        # Some providers refuse a history in which two turns have a call with the same id.
        id = id or f"call_{digest(self._run_id, step_name)}"
        return ToolCall(id, name, input, step_name, self._run_id, self._send)


def digest(*content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:22]


def tool_form(value: Any) -> Any:
    """As `hinted_form`, with a very large number as text, and NaN or an infinity as None."""
    if isinstance(value, (int, float)):
        return str(value) if isinstance(value, int) or math.isfinite(value) else None
    return hinted_form(value)


def _copy(name: str, what: str, value: object) -> Any:
    try:
        return stored_copy(to_json(value, form=tool_form))
    except Misfit as misfit:
        message = f'The {what} of the tool "{clip(name)}" is not JSON: {misfit.describe(what)}.'
        if what == "input":
            raise misuse(message) from None
        raise AgentError(message, code="invalid_output", details=misfit.details) from None
