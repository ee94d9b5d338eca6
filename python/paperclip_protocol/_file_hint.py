"""A file in an action's hints."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias, TypedDict

from ._errors import Misfit
from ._shapes import SCALARS, Shape, record
from ._values import to_json
from ._wire import Json, clip

_MEDIA_TYPE = re.compile(r"[a-z0-9][\w!#$&^.+-]*/(\*|[a-z0-9][\w!#$&^.+-]*)", re.ASCII)


@dataclass(frozen=True)
class FileBounds:
    types: tuple[str, ...] = ()
    max_bytes: int | None = None

    def shape(self, closed: bool = False) -> Shape:
        text = SCALARS[str]
        fields = {
            "file_id": text,
            "name": text,
            "type": self._type() if self.types else text,
            "size": self._size(),
            "sha256": text,
        }
        schema, convert = record(fields, list(fields), dict, closed)
        # A generated Pydantic model may stand for a reference.
        return Shape(
            {**schema, "x-paperclip-file": True},
            lambda value, path: convert(to_json(value, path), path),
        )

    def _type(self) -> Shape:
        each = (re.sub(r"[$^.+/]", r"\\\g<0>", one).replace("*", "[^;]+") for one in self.types)
        pattern = f"^(?:{'|'.join(each)}) *(?:;|$)"

        def convert(value: Any, path: str) -> Any:
            if not re.match(pattern, SCALARS[str].convert(value, path)):
                raise Misfit.at(path, f"must be {' or '.join(self.types)}")
            return value

        listed = {"x-paperclip-types": list(self.types)}
        return Shape({"type": "string", "pattern": pattern, **listed}, convert)

    def _size(self) -> Shape:
        most = 2**53 - 1 if self.max_bytes is None else self.max_bytes

        def convert(value: Any, path: str) -> Any:
            size = SCALARS[int].convert(value, path)
            if not 0 <= size <= most:
                raise Misfit.at(path, f"must be from 0 to {most}")
            return size

        return Shape({"type": "integer", "minimum": 0, "maximum": most}, convert)

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        convert = self.shape().convert

        def validate(value: Any) -> Any:
            try:
                return convert(value, "")
            except Misfit as misfit:
                raise ValueError(misfit.describe("file")) from None

        return core_schema.no_info_after_validator_function(validate, core_schema.any_schema())

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Json:
        return self.shape().schema


def file(*, types: Sequence[str] | None = None, max_bytes: int | None = None) -> FileBounds:
    """Bounds for a file, as in `Annotated[FileReference, file(types=["image/*"])]`."""
    if types is not None and (isinstance(types, str) or not types):
        raise TypeError('file() takes types as a list of one or more, such as ["image/*"].')
    if max_bytes is not None and (type(max_bytes) is not int or not 0 <= max_bytes < 2**53):
        raise TypeError(f"file() takes max_bytes as a whole number, not {max_bytes!r}.")
    listed = tuple(str(one).lower() for one in types or ())
    if "*/*" in listed:
        listed = ()
    for one in listed:
        if not _MEDIA_TYPE.fullmatch(one):
            raise TypeError(
                'file() takes media types, such as "application/pdf" or "image/*", '
                f'not "{clip(one)}".'
            )
    return FileBounds(listed, max_bytes)


class Reference(TypedDict):
    file_id: str
    name: str
    type: str
    size: int
    sha256: str


#: A file that the gateway keeps. Pass it on as it is: the gateway refuses an altered one.
FileReference: TypeAlias = Annotated[Reference, FileBounds()]
