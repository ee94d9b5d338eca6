"""Reads type hints into shapes."""

import dataclasses
import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from . import _shapes as shapes
from ._errors import Misfit
from ._file_hint import FileBounds
from ._shapes import Shape
from ._union import union
from ._values import to_json
from ._wire import Json

#: `in`: JSON becomes what the hint names. `out`: that, or a dict like it, is checked for sending.
Direction = Literal["in", "out"]


def shape_of(hint: Any, direction: Direction, closed: bool = False) -> Shape:
    """If it is `closed`, its dataclasses and TypedDicts refuse the fields that they do not list."""
    reader = _Reader(direction, closed)
    return reader.finish(reader.read(hint))


def shape_of_parameters(parameters: list[inspect.Parameter], hints: Json) -> Shape:
    reader = _Reader("in", closed=True)
    return reader.finish(reader.parameters(parameters, hints, dict))


def is_record(hint: Any) -> bool:
    """Whether `hint` is a dataclass, a TypedDict or a Pydantic model."""
    marks = ("__dataclass_fields__", "__required_keys__", "model_fields")
    return isinstance(hint, type) and any(hasattr(hint, mark) for mark in marks)


class _Reader:
    def __init__(self, direction: Direction, closed: bool) -> None:
        self._direction = direction
        self._closed = closed
        self._definitions: Json = {}
        self._records: dict[type, Shape] = {}
        self._recursive: dict[type, str] = {}
        self._reading: set[type] = set()

    def finish(self, shape: Shape) -> Shape:
        definitions = {"$defs": self._definitions} if self._definitions else {}
        return Shape({**shape.schema, **definitions}, shape.convert)

    def read(self, hint: Any) -> Shape:
        hint = type(None) if hint is None else getattr(hint, "__supertype__", hint)
        origin, args = get_origin(hint) or hint, get_args(hint)
        if hint is Any or hint is object:
            return shapes.ANYTHING
        if isinstance(hint, Shape):
            return hint
        if isinstance(hint, (dict, list)):
            raise TypeError(
                f"{hint!r} is not a type hint. Use a TypedDict, a dataclass or list[X]."
            )
        notes = args[1:] if origin is Annotated else (hint,)
        if bounds := [note for note in notes if isinstance(note, FileBounds)]:
            shape, words = bounds[-1].shape(self._closed), [n for n in notes if isinstance(n, str)]
            return _noted(shape, description=" ".join(words)) if words else shape
        if origin is Annotated and all(isinstance(note, str) for note in args[1:]):
            return _noted(self.read(args[0]), description=" ".join(args[1:]))
        if origin is Annotated and isinstance(args[1], shapes.Prefix):
            return args[1].shape()
        if _marker(hint):
            return self.read(args[0])
        if origin in shapes.SCALARS:
            return shapes.SCALARS[origin]
        if origin is Literal:
            return shapes.choice(list(args))
        if origin in (Union, types.UnionType):
            return self._union(hint)
        if origin is tuple and args and args[-1] is not ...:
            return shapes.row([self.read(item) for item in args])
        if origin in (list, tuple, Sequence):
            item = self.read(args[0] if args else Any)
            return shapes.array(item, tuple if origin is tuple else list)
        if origin in (dict, Mapping) and (not args or args[0] in (str, Any)):
            return shapes.mapping(self.read(args[1] if args else Any))
        if origin is hint and isinstance(hint, type) and issubclass(hint, Enum):
            return shapes.choice(list(hint))
        if is_record(hint) and not hasattr(hint, "__pydantic_validator__"):
            return self._record(hint)
        return self._by_pydantic(hint)

    def parameters(
        self, parameters: list[inspect.Parameter], hints: Json, build: Callable[..., Any]
    ) -> Shape:
        fields = {}
        for parameter in parameters:
            name = parameter.name
            fields[name] = self.read(hints.get(name, Any))
            with suppress(Misfit):
                fields[name] = _noted(fields[name], default=to_json(parameter.default))
        required = [each.name for each in parameters if each.default is each.empty]
        return shapes.record(fields, required, build, self._closed)

    def _union(self, hint: Any) -> Shape:
        members = get_args(hint)
        # Between its own models, Pydantic chooses as it does for FastAPI.
        models = [each for each in members if hasattr(each, "__pydantic_validator__")]
        if len(models) > 1 and all(each in models or each in shapes.SCALARS for each in members):
            return self._by_pydantic(hint)
        return union([self.read(member) for member in members], members)

    def _record(self, kind: type) -> Shape:
        if kind in self._reading:
            name = self._recursive.setdefault(kind, f"{kind.__name__}{len(self._recursive)}")
            return Shape(
                {"$ref": f"#/$defs/{name}"},
                lambda value, path: self._records[kind].convert(value, path),
            )
        if kind not in self._records:
            self._reading.add(kind)
            self._records[kind] = self._fields(kind)
            self._reading.remove(kind)
            if kind in self._recursive:
                self._definitions[self._recursive[kind]] = self._records[kind].schema
        return self._records[kind]

    def _fields(self, kind: Any) -> Shape:
        hints = get_type_hints(kind, include_extras=True)
        if not dataclasses.is_dataclass(kind):
            # `__required_keys__` misses the markers in hints that are written as strings.
            required = [
                name
                for name, hint in hints.items()
                if _marker(hint) == "Required"
                or (not _marker(hint) and name in kind.__required_keys__)
            ]
        elif self._direction == "in" and isinstance(kind, type):
            return self.parameters(list(inspect.signature(kind).parameters.values()), hints, kind)
        else:
            hints = {field.name: hints[field.name] for field in dataclasses.fields(kind)}
            required = list(hints)
        fields = {name: self.read(hints[name]) for name in hints}
        shape = shapes.record(fields, required, dict, self._closed)
        return shapes.with_defaults(shape, kind) if dataclasses.is_dataclass(kind) else shape

    def _by_pydantic(self, hint: Any) -> Shape:
        try:
            from ._pydantic import pydantic_shape
        except ImportError:
            raise TypeError(
                f"{hint!r} has no JSON form. Use a simpler hint, or install Pydantic 2."
            ) from None
        return pydantic_shape(hint, self._direction == "in", self._definitions)


def _noted(shape: Shape, **notes: Any) -> Shape:
    return Shape({**shape.schema, **notes}, shape.convert)


def _marker(hint: Any) -> str | None:
    """Goes by name, since before Python 3.11 these come from typing_extensions."""
    name = getattr(get_origin(hint), "_name", None)
    return name if name in ("Required", "NotRequired") else None
