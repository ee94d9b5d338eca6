"""A gateway's files, in memory, for `run_action`."""

import hashlib
import io
import uuid
from collections.abc import Iterable
from typing import Any, BinaryIO

from ._file_transfer import gone
from ._json_forms import scalar_form
from ._values import to_json
from ._wire import Json


class Upload:
    """Stands for a file in an input, an answer or a child's result. The action gets a reference."""

    def __init__(self, name: str, content: str | bytes, type: str = "application/octet-stream"):
        self.name, self.type = name, type
        self.content = content.encode() if isinstance(content, str) else content


class MemoryFiles:
    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def open(self, file: Json) -> BinaryIO:
        if file["file_id"] not in self.contents:
            raise gone(file["name"])
        return io.BytesIO(self.contents[file["file_id"]])

    def save(self, name: str, media_type: str, body: bytes | Iterable[bytes]) -> Json:
        file_id = str(uuid.uuid4())
        content = self.contents[file_id] = body if isinstance(body, bytes) else b"".join(body)
        return {
            "file_id": file_id,
            "name": name,
            "type": media_type.partition(";")[0].strip().lower(),
            "size": len(content),
            "sha256": hashlib.sha256(content).hexdigest(),
        }

    def attach(self, value: object) -> Any:
        """The value as JSON, with a reference for each `Upload` in it."""

        def form(one: Any) -> Any:
            if isinstance(one, Upload):
                return self.save(one.name, one.type, one.content)
            return scalar_form(one)

        return to_json(value, form=form)
