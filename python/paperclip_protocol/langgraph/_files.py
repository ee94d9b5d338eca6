"""The files of a chat, as LangChain's content blocks."""

import base64
from collections.abc import Sequence
from typing import Any

from .._errors import AgentError
from .._run import Run
from .._wire import MIB, Json, clip

#: A model takes its files inside one request, so they are all in memory.
_MAX_MIB = 50


async def with_files(messages: Sequence[Any], run: Run) -> list[Any]:
    """Reads the newest files first. An earlier file that cannot be sent becomes a note."""
    room = _MAX_MIB * MIB

    async def block(part: Any, is_new: bool) -> Any:
        nonlocal room
        file = part.get("file") if isinstance(part, dict) else None
        if not isinstance(file, dict) or "sha256" not in file:
            return part
        try:
            read = await _read(file, room, run)
        except AgentError as error:
            if is_new or error.code != "invalid_payload":
                raise
            return {
                "type": "text",
                "text": f"[The file {clip(file['name'])} is no longer available.]",
            }
        room -= file["size"]
        return read

    converted = []
    for age, message in enumerate(reversed(messages)):
        if isinstance(message, dict) and isinstance(parts := message.get("content"), list):
            message = {**message, "content": [await block(part, age == 0) for part in parts]}
        converted.append(message)
    return converted[::-1]


async def _read(file: Json, room: int, run: Run) -> Json:
    if file["size"] > room:
        raise AgentError(
            f'The file "{clip(file["name"])}" is too large for a model, which gets {_MAX_MIB} MiB '
            "of files at most. Send a smaller one.",
            code="invalid_payload",
        )
    async with await run.open(file) as opened:
        content = await opened.read()
    kind = file["type"].partition("/")[0]
    return {
        "type": kind if kind in ("image", "audio", "video") else "file",
        "base64": base64.b64encode(content).decode(),
        "mime_type": file["type"],
        "extras": {"filename": file["name"]},
    }
