"""Shapes for Pydantic's models, and for the hints that only it knows. Imported when needed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from ._errors import Misfit
from ._json_types import check_json_types
from ._pydantic_schema import published_schema
from ._shapes import Shape
from ._values import step
from ._wire import Json


def pydantic_shape(hint: Any, incoming: bool, definitions: Json) -> Shape:
    """Adds what its schema refers to into `definitions`, under names that are not taken."""
    adapter: TypeAdapter[Any] = TypeAdapter(hint)
    suffix = f"_{len(definitions)}" if definitions else ""
    schema = published_schema(adapter, incoming, "#/$defs/{model}" + suffix)
    definitions.update({name + suffix: part for name, part in schema.pop("$defs", {}).items()})

    def validate(value: Any, path: str) -> Any:
        """The same call as FastAPI makes."""
        try:
            return adapter.validate_python(value, from_attributes=True)
        except ValidationError as error:
            raise Misfit(
                [
                    {"path": _path_of(each, value, path), "message": f"is bad: {each['msg']}"}
                    for each in error.errors()
                ]
            ) from None

    def take(value: Any, path: str) -> Any:
        # Validators may change what they are given, so each try has its own copy.
        text = json.dumps(value)
        try:
            check_json_types(value, schema, definitions, path)
            return validate(json.loads(text), path)
        except Misfit:
            # A strict model takes a date or a tuple only from JSON text.
            with suppress(ValidationError):
                return adapter.validate_json(text, strict=True)
            raise

    def give(value: Any, path: str) -> Any:
        return adapter.dump_python(validate(value, path), mode="json", by_alias=True)

    return Shape(schema, take if incoming else give)


def _path_of(error: ErrorDetails, value: Any, path: str) -> str:
    """Pydantic's locations also name the members of unions, which are no place in the value."""
    for number, key in enumerate(error["loc"], 1):
        if isinstance(value, Mapping) and key in value:
            value = value[key]
        elif isinstance(value, (list, tuple)) and isinstance(key, int) and key < len(value):
            value = value[key]
        elif hasattr(value, "__dict__") and hasattr(value, str(key)):
            value = getattr(value, str(key))
        elif error["type"] != "missing" or number < len(error["loc"]):
            continue
        path = step(path, key)
    return path
