"""Holds a value to the `type` keywords of a schema, where Pydantic would take "1" for 1."""

from collections.abc import Iterator
from typing import Any

from ._errors import Misfit
from ._shapes import SCALARS
from ._values import step
from ._wire import Json

_SCALARS = {shape.schema["type"]: shape.convert for shape in SCALARS.values()}
_CONTAINERS = {"object": dict, "array": list}


def check_json_types(value: Any, schema: Json, definitions: Json, path: str) -> None:
    """Raises `Misfit` at the first value of a wrong type. All other rules are left to Pydantic."""
    # The members of a recursive union would each check the same parts again, at every level.
    checked: dict[tuple[str, str], Misfit | None] = {}

    def misfit_of(value: Any, schema: Any, path: str) -> Misfit | None:
        if not isinstance(schema, dict):
            return None
        if "$ref" in schema:
            key = schema["$ref"], path
            if key not in checked:
                checked[key] = misfit_of(value, definitions.get(key[0].rpartition("/")[2]), path)
            return checked[key]
        misfits = []
        for member in schema.get("anyOf") or schema.get("oneOf") or ():
            if not (misfit := misfit_of(value, member, path)):
                break
            misfits.append(misfit)
        else:
            if misfits:
                return max(misfits, key=lambda each: len(each.details[0]["path"]))
        if misfit := _wrong_type(value, schema.get("type"), path):
            return misfit
        for name, part, rule in _parts(value, schema):
            if misfit := misfit_of(part, rule, step(path, name)):
                return misfit
        return None

    if misfit := misfit_of(value, schema, path):
        raise misfit


def _wrong_type(value: Any, wanted: Any, path: str) -> Misfit | None:
    if not isinstance(wanted, str):
        return None
    if wanted in _CONTAINERS:
        fits = isinstance(value, _CONTAINERS[wanted])
        return None if fits else Misfit.at(path, f"must be an {wanted}")
    try:
        _SCALARS[wanted](value, path)
    except Misfit as misfit:
        return misfit
    return None


def _parts(value: Any, schema: Json) -> Iterator[tuple[object, Any, Any]]:
    if isinstance(value, dict):
        listed, others = schema.get("properties", {}), schema.get("additionalProperties")
        yield from ((name, part, listed.get(name, others)) for name, part in value.items())
    elif isinstance(value, list):
        first, others = schema.get("prefixItems", ()), schema.get("items")
        yield from (
            (i, part, first[i] if i < len(first) else others) for i, part in enumerate(value)
        )
