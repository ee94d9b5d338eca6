"""A function as an action: its contract, and the checks on all that enters and leaves it."""

import inspect
import re
import types
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from ._errors import AgentError, Misfit, nearest_hint
from ._hints import is_record, shape_of, shape_of_parameters
from ._json_forms import hinted_form, unhinted_form
from ._run import Run
from ._shapes import ANYTHING, Shape, mapping, record
from ._values import to_json
from ._wire import MAX_TIMEOUT_MS, Json, clip

Function = TypeVar("Function", bound=Callable[..., Any])

_OBJECT = mapping(ANYTHING)
_BUILT_IN = {
    "progress": record(
        {"percent": shape_of(float, "out"), "message": shape_of(str, "out")}, [], dict
    ),
    "delta": record(
        {"text": shape_of(str, "out"), "channel": shape_of(Literal["text", "reasoning"], "out")},
        ["text"],
        dict,
    ),
    "paperclip_draft": record({"text": shape_of(str, "out")}, ["text"], dict),
    # `Run` has checked these.
    "paperclip_tool": ANYTHING,
    "paperclip_usage": ANYTHING,
}
_RESERVED = re.compile(
    "paperclip_.*|queued|started|progress|delta|input_required|answered|retrying"
    "|completed|failed|cancelled"
)


class Partial:
    """Return one to end as `partial`. The keywords, such as `reason`, become its metadata."""

    def __init__(self, data: object = None, /, **metadata: object) -> None:
        self.data = data
        self.metadata = metadata


def paperclip_action(
    name: str,
    *,
    idempotent: bool = False,
    durable: bool = False,
    timeout_ms: int | None = None,
    events: Mapping[str, Any] | None = None,
) -> Callable[[Function], Function]:
    """Makes a plain or async function an action. It can still be called as before.

    Its type hints are the contract, and its docstring the description. `events` gives the hint of
    each event's payload, by name. A `durable` action keeps its side effects in `run.step`, and may
    be run again from the top in any process.
    """
    if not isinstance(name, str):
        raise TypeError('Give the action a name, as in @paperclip_action("summarize").')
    for each in (name, *(events or {})):
        if not re.fullmatch("[a-z][a-z0-9_]{0,127}", each):
            raise ValueError(f'"{each}" must be a-z, then at most 127 of a-z, 0-9 and _.')
    for each in events or {}:
        if _RESERVED.fullmatch(each):
            raise ValueError(f'The protocol reserves the event name "{each}". Choose another.')
    if timeout_ms is not None and not 0 < timeout_ms <= MAX_TIMEOUT_MS:
        raise ValueError(f"timeout_ms must be from 1 to {MAX_TIMEOUT_MS}.")
    traits: Json = {"idempotent": idempotent, **({"timeout_ms": timeout_ms} if timeout_ms else {})}
    if durable:
        traits["durable"] = True

    def decorate(function: Function) -> Function:
        vars(function)["_paperclip"] = Declaration(name, traits, dict(events or {}))
        return function

    return decorate


class Declaration(NamedTuple):
    name: str
    traits: Json
    events: Json


def declaration_of(function: object) -> Declaration | None:
    declaration = getattr(function, "_paperclip", None) if callable(function) else None
    return declaration if isinstance(declaration, Declaration) else None


class Action:
    """Each check gives the value to pass on, or raises an `AgentError`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        declaration = declaration_of(function)
        if not declaration:
            raise TypeError(f'{function!r} is not an action. Add @paperclip_action("name").')
        self.name, self._traits, events = declaration
        self.function = function
        self.durable = "durable" in self._traits
        try:
            self._read_signature()
            self._events = {name: shape_of(hint, "out") for name, hint in events.items()}
        except (TypeError, NameError) as error:
            raise TypeError(f'The action "{self.name}" has no contract: {error}') from error

    def _read_signature(self) -> None:
        hints = get_type_hints(self.function, include_extras=True)
        parameters = list(inspect.signature(self.function).parameters.values())
        for each in parameters:
            if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                raise TypeError(f'"{each}" cannot be passed by name. Use plain parameters.')
        self._handles = [p.name for p in parameters if hints.get(p.name) in (Run, Run | None)]
        fields = [each for each in parameters if each.name not in self._handles]
        if len(fields) == 1 and is_record(hints.get(fields[0].name)):
            name = fields[0].name
            schema, convert = shape_of(hints[name], "in", closed=True)
            self._input = Shape(schema, lambda value, path: {name: convert(value, path)})
        else:
            self._input = shape_of_parameters(fields, hints)
        self._output = shape_of(_without_partial(hints.get("return", Any)), "out")
        self._form = hinted_form if "return" in hints else unhinted_form

    @cached_property
    def contract(self) -> Json:
        description = inspect.getdoc(self.function)
        return {
            **({"description": description} if description else {}),
            **self._traits,
            "input": self._input.schema,
            "output": self._output.schema,
            "events": {name: shape.schema for name, shape in self._events.items()},
        }

    def arguments(self, given: Json) -> Any:
        try:
            return self._input.convert(to_json(given), "")
        except Misfit as misfit:
            raise self._refusal("invalid_payload", "input", misfit) from None

    def invoke(self, arguments: Json, run: Run) -> Any:
        return self.function(**arguments, **dict.fromkeys(self._handles, run))

    def result(self, output: Any) -> Json:
        """The payload of `completed`, for what the function returned."""
        try:
            if not isinstance(output, Partial):
                converted = self._output.convert(output, "")
                return {"data": to_json(converted, depth=3, form=self._form)}
            data, metadata = to_json(output.data, depth=3), to_json(output.metadata, depth=3)
            return {"data": data, "status": "partial", "metadata": metadata}
        except Misfit as misfit:
            raise self._refusal("invalid_output", "output", misfit) from None

    def event(self, name: str, payload: Any, built_in: bool) -> Any:
        shape = (_BUILT_IN if built_in else self._events).get(name)
        if not shape:
            hint = nearest_hint(name, self._events)
            message = f'"{self.name}" declares no event "{clip(name)}"{hint}. Add it to events=.'
            raise AgentError(message, code="invalid_execution_flow")
        try:
            sent = _OBJECT.convert(to_json(shape.convert(payload, "")), "")
            if name == "progress" and not 0 <= sent.get("percent", 0) <= 100:
                raise Misfit.at("/percent", "must be from 0 to 100")
            return sent
        except Misfit as misfit:
            raise self._refusal("invalid_execution_flow", name, misfit) from None

    def _refusal(self, code: str, subject: str, misfit: Misfit) -> AgentError:
        what = f'event "{subject}"' if code == "invalid_execution_flow" else subject
        message = f'The {what} does not fit "{self.name}": {misfit.describe(subject)}.'
        return AgentError(message, code=code, details=misfit.details)


def _without_partial(hint: Any) -> Any:
    members = get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)
    whole = tuple(member for member in members if member is not Partial)
    return Union[whole] if whole else Any  # noqa: UP007
