"""The kinds of value that a hint can name: each a JSON Schema, and the check that matches it."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from itertools import chain
from typing import Any, NamedTuple

from ._errors import Misfit, nearest_hint
from ._json_forms import COLLECTIONS
from ._values import Convert, convert_all, fields_of, step, to_json
from ._wire import Json, clip


class Shape(NamedTuple):
    schema: Json
    convert: Convert


ANYTHING = Shape({}, lambda value, path: value)


def _scalar(name: str, wanted: str, *types: type) -> Shape:
    def convert(value: Any, path: str) -> Any:
        # JSON has one kind of number, so 2.0 is an integer. To Python, so is True.
        if name == "integer" and isinstance(value, float) and value.is_integer():
            return int(value)
        if name == "number" and isinstance(value, Decimal):
            return float(value)
        if not isinstance(value, types) or (isinstance(value, bool) and name != "boolean"):
            raise Misfit.at(path, f"must be {wanted}")
        return value

    return Shape({"type": name}, convert)


SCALARS: dict[Any, Shape] = {
    str: _scalar("string", "a string", str),
    int: _scalar("integer", "an integer", int),
    float: _scalar("number", "a number", int, float),
    bool: _scalar("boolean", "a boolean", bool),
    type(None): _scalar("null", "null", type(None)),
}


@dataclasses.dataclass(frozen=True)
class Prefix:
    """In `Annotated[str, …]`: how the string begins. It goes into a pattern unescaped."""

    text: str

    def shape(self) -> Shape:
        def convert(value: Any, path: str) -> Any:
            if not SCALARS[str].convert(value, path).startswith(self.text):
                raise Misfit.at(path, f'must begin with "{self.text}"')
            return value

        return Shape({"type": "string", "pattern": f"^{self.text}"}, convert)


def choice(options: list[Any]) -> Shape:
    values = to_json(options)

    def convert(value: Any, path: str) -> Any:
        given = value.value if isinstance(value, Enum) else value
        for option, allowed in zip(options, values, strict=True):
            if given == allowed and isinstance(given, bool) == isinstance(allowed, bool):
                return option
        raise Misfit.at(path, f"must be one of {json.dumps(values, ensure_ascii=False)[1:-1]}")

    return Shape({"enum": values}, convert)


def array(item: Shape, build: Callable[[list[Any]], Any]) -> Shape:
    def convert(value: Any, path: str) -> Any:
        if not isinstance(value, (list, *COLLECTIONS)):
            raise Misfit.at(path, "must be an array")
        return build(convert_all((item.convert, v, f"{path}/{i}") for i, v in enumerate(value)))

    return Shape({"type": "array", "items": item.schema}, convert)


def row(items: list[Shape]) -> Shape:
    size = len(items)

    def convert(value: Any, path: str) -> Any:
        if not isinstance(value, (list, tuple)) or len(value) != size:
            raise Misfit.at(path, f"must be an array of {size} items")
        return tuple(convert_all((items[i].convert, v, f"{path}/{i}") for i, v in enumerate(value)))

    schemas = [item.schema for item in items]
    schema = {"type": "array", "prefixItems": schemas, "minItems": size, "maxItems": size}
    return Shape(schema, convert)


def mapping(item: Shape) -> Shape:
    def convert(value: Any, path: str) -> Any:
        given = _object(value, path)
        values = convert_all((item.convert, v, step(path, key)) for key, v in given.items())
        return dict(zip(given, values, strict=True))

    return Shape({"type": "object", "additionalProperties": item.schema}, convert)


def record(
    fields: dict[str, Shape], required: list[str], build: Callable[..., Any], closed: bool = False
) -> Shape:
    """An object with named fields. Any others are refused if it is `closed`, and else dropped."""

    def unknown(name: Any, path: str) -> Any:
        raise Misfit.at(path, f"is not a known field{nearest_hint(name, fields)}")

    def convert(value: Any, path: str) -> Any:
        given = _object(value, path)
        names = [name for name in fields if name in given or name in required]
        # A misspelt field explains the missing one that follows from it, so it goes first.
        strays = ((unknown, key, step(path, clip(key))) for key in given if key not in fields)
        parts = (
            (fields[name].convert if name in given else _missing, given.get(name), step(path, name))
            for name in names
        )
        values = convert_all(chain(strays, parts) if closed else parts)
        return build(**dict(zip(names, values, strict=True)))

    properties = {name: shape.schema for name, shape in fields.items()}
    schema = {"type": "object", "properties": properties, "required": required}
    return Shape({**schema, "additionalProperties": False} if closed else schema, convert)


def with_defaults(shape: Shape, kind: Any) -> Shape:
    """Fills in the defaults of the dataclass `kind`, where a dict stands in for it."""

    def convert(value: Any, path: str) -> Any:
        if isinstance(value, Mapping):
            value = dict(value)
            for field in dataclasses.fields(kind):
                if field.name not in value and field.default is not dataclasses.MISSING:
                    value[field.name] = field.default
                elif field.name not in value and field.default_factory is not dataclasses.MISSING:
                    value[field.name] = field.default_factory()
        return shape.convert(value, path)

    return Shape(shape.schema, convert)


def _missing(value: Any, path: str) -> Any:
    raise Misfit.at(path, "is required")


def _object(value: Any, path: str) -> Any:
    fields = fields_of(value)
    if fields is None:
        raise Misfit.at(path, "must be an object")
    return fields
