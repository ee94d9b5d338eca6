"""Shapes for Pydantic's models, and for the hints that only it knows. Imported when needed."""

import json
from functools import reduce
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ._errors import Misfit
from ._shapes import Shape
from ._values import step
from ._wire import Json


def pydantic_shape(hint: Any, incoming: bool, definitions: Json) -> Shape:
    """Adds what its schema refers to into `definitions`, under names that are not taken."""
    adapter: TypeAdapter[Any] = TypeAdapter(hint)
    suffix = f"_{len(definitions)}" if definitions else ""
    schema = adapter.json_schema(
        mode="validation" if incoming else "serialization",
        ref_template="#/$defs/{model}" + suffix,
    )
    definitions.update({name + suffix: part for name, part in schema.pop("$defs", {}).items()})

    def convert(value: Any, path: str) -> Any:
        try:
            if incoming:
                # Strict, so that "1" is not 1. As JSON, so that a date may still be a string.
                return adapter.validate_json(json.dumps(value), strict=True)
            return adapter.dump_python(adapter.validate_python(value), mode="json", by_alias=True)
        except ValidationError as error:
            raise Misfit(
                [
                    {"path": reduce(step, each["loc"], path), "message": f"is bad: {each['msg']}"}
                    for each in error.errors()
                ]
            ) from None

    return Shape(schema, convert)
