"""A step's exception as JSON, and the one that every pass raises in its place."""

import copy
import json
import sys
import traceback
from contextlib import suppress
from typing import Any

from ._errors import AgentError, ChildError, Misfit
from ._step_results import stored_copy
from ._wire import Json, clip

_MAX_PART_CHARS = 8 * 1024
_STEP = "_paperclip_step"


def describe(error: BaseException) -> Json:
    """Its classes, and those of its arguments and attributes that are small and are JSON."""
    message = type(error).__name__
    with suppress(Exception):
        message = clip(str(error), _MAX_PART_CHARS)
    args, attributes = error.args, dict(vars(error))
    if isinstance(error, OSError) and error.filename is not None and len(args) == 2:
        args = (*args, str(error.filename))
    described: Json = {"name": type(error).__name__, "message": message}
    if isinstance(error, (AgentError, ChildError)) and "failure" in attributes:
        described["code"] = str(error.code)
        # Whatever else is too large, the rest of it decides whether the gateway retries.
        failure = {**error.failure, "error": clip(str(error.failure.get("error")), _MAX_PART_CHARS)}
        described["failure"] = _small_parts(failure, 2 * _MAX_PART_CHARS)
        del attributes["failure"]
    attributes.pop(_STEP, None)
    return {
        **described,
        "classes": [
            [kind.__module__, kind.__qualname__]
            for kind in type(error).__mro__
            if issubclass(kind, Exception)
        ],
        "args": _small_parts({"args": args}).get("args", [message]),
        "attributes": _small_parts(attributes),
    }


def rebuild(described: Json, callee: str | None = None) -> Exception:
    """An exception of the nearest class that can be had without importing or running its code."""
    described = copy.deepcopy(described)
    message, code = described.get("message", "The step failed."), described.get("code")
    failure = {
        **AgentError(message, code=code or "agent_error").failure,
        **described.get("failure", {}),
    }
    for index, (module, name) in enumerate(described.get("classes", ())):
        with suppress(Exception):
            error = _instance(_find(module, name), [message] if index else described["args"])
            # A traceback looks for notes, and urllib's HTTPError would ask its lost file for them.
            vars(error).update({"__notes__": [], **described["attributes"]})
            if isinstance(error, (AgentError, ChildError)):
                error.code, error.failure = failure["code"], described.get("failure", failure)
            # A class that needs what could not be stored shows it here.
            str(error), repr(error), traceback.format_exception_only(error)
            return error
    if callee:
        return ChildError(callee, failure)
    return AgentError(message, code=code) if code else Exception(message)


def blame(error: Exception, kind: str, name: str) -> Exception:
    """Notes that `error` is the stored failure of this step."""
    vars(error)[_STEP] = {"kind": kind, "name": name}
    return error


def step_of(error: BaseException) -> Json | None:
    """The step whose stored failure is `error`, or caused it."""
    cause: BaseException | None = error
    seen = set()
    while cause is not None and id(cause) not in seen:
        if step := vars(cause).get(_STEP):
            return dict(step)
        seen.add(id(cause))
        cause = cause.__cause__
    return None


def _small_parts(parts: Json, max_chars: int = _MAX_PART_CHARS) -> Json:
    kept = {}
    for name, value in parts.items():
        with suppress(Misfit, TypeError, ValueError, RecursionError):
            if len(json.dumps(value, ensure_ascii=False)) <= max_chars:
                kept[name] = stored_copy([[value]])[0][0]
    return kept


def _find(module: str, name: str) -> type[Exception]:
    found: Any = sys.modules[module]
    for part in name.split("."):
        found = vars(found)[part]
    # A future cannot carry a StopIteration.
    if not issubclass(found, Exception) or issubclass(found, StopIteration):
        raise TypeError(name)
    if hasattr(found, "__del__"):
        raise TypeError(name)
    return found  # type: ignore[no-any-return]


def _instance(kind: type[Exception], args: list[Any]) -> Exception:
    built_in: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    error: Exception = built_in.__new__(kind, *args)
    built_in.__init__(error, *args)
    return error
