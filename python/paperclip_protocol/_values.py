"""Python values as the JSON that the protocol can carry."""

import dataclasses
import json
import math
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any

from ._errors import MAX_DETAILS, Detail, Misfit
from ._json_forms import scalar_form
from ._wire import MAX_JSON_DEPTH

#: Takes a value and its JSON Pointer. Gives the value to pass on, or raises `Misfit`.
Convert = Callable[[Any, str], Any]


def step(path: str, key: object) -> str:
    return f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}"


def convert_all(parts: Iterable[tuple[Convert, Any, str]]) -> list[Any]:
    """Goes on past a misfit, so that one refusal names them all."""
    values = []
    details: list[Detail] = []
    for convert, value, path in parts:
        try:
            values.append(convert(value, path))
        except Misfit as misfit:
            details += misfit.details
            if len(details) >= MAX_DETAILS:
                break
    if details:
        raise Misfit(details)
    return values


def to_json(
    value: Any, path: str = "", depth: int = 2, form: Callable[[Any], Any] = scalar_form
) -> Any:
    """A copy made of JSON's own types, with `form` for the others, such as a date.

    `depth` counts the levels around it on the wire.
    """
    if isinstance(value, Enum):
        return to_json(value.value, path, depth, form)
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, (int, float)):
        if not abs(value) < 2**53 and (written := form(value)) is not value:
            return written
        if isinstance(value, float) and not math.isfinite(value):
            raise Misfit.at(path, f"is {value}, which JSON cannot carry")
        if 2**53 <= abs(value) <= 2**64:
            raise Misfit.at(path, "is too large a number to arrive exact; send it as a string")
        return value
    if depth >= MAX_JSON_DEPTH:
        raise Misfit.at(path, f"is nested past {MAX_JSON_DEPTH} levels")
    if isinstance(value, (list, tuple)):
        return [to_json(item, f"{path}/{i}", depth + 1, form) for i, item in enumerate(value)]
    if hasattr(value, "model_dump"):
        return to_json(value.model_dump(mode="json", by_alias=True), path, depth)
    fields = fields_of(value)
    if fields is None:
        try:
            written = form(value)
        except UnicodeDecodeError:
            raise Misfit.at(path, "is bytes that are not UTF-8; send them as base64") from None
        if written is value:
            raise Misfit.at(path, f"is of type {type(value).__name__}, which JSON cannot carry")
        return to_json(written, path, depth, form)
    copy = {
        key if type(key) is str else _key(key, path, form): (
            to_json(item, step(path, key), depth + 1, form)
        )
        for key, item in fields.items()
    }
    if len(copy) < len(fields):
        raise Misfit.at(path, "has two keys that are the same as text")
    return copy


def _key(key: Any, path: str, form: Callable[[Any], Any]) -> str:
    written = key if type(key) is int else to_json(key, step(path, key), form=form)
    if isinstance(written, (list, dict)):
        raise Misfit.at(path, "must have only strings, numbers, dates and the like as keys")
    return written if isinstance(written, str) else json.dumps(written)


def fields_of(value: Any) -> Mapping[Any, Any] | None:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value if isinstance(value, Mapping) else None
