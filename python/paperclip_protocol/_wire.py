"""Envelopes, and the protocol's fixed limits."""

import json
import uuid
from datetime import datetime, timezone
from typing import Any, NoReturn

Json = dict[str, Any]

MIB = 1024 * 1024
MAX_JSON_DEPTH = 128
MAX_JOURNAL_EVENTS = 1_000_000
MAX_JOURNAL_BYTES = 256 * MIB
MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000
MAX_WAIT_MS = 366 * MAX_TIMEOUT_MS
MAX_STEP_NAME_LENGTH = 256
MAX_TOKENS = 2**32
HEARTBEAT_S = 5.0
#: How long each side waits for the other to come back.
GRACE_S = 60.0


def encode(kind: str, payload: Json, version: str = "1.2") -> bytes:
    """One envelope, as a line."""
    envelope = {"version": version, "type": kind, "payload": payload}
    text = json.dumps(envelope, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # A lone surrogate has no UTF-8 form, and its Python escape is also its JSON one.
    return text.encode(errors="backslashreplace") + b"\n"


def decode(data: bytes | bytearray) -> Any:
    """Raises ValueError for all that is not JSON."""
    try:
        return json.loads(data, parse_constant=_refuse_constant)
    except RecursionError:
        raise ValueError(f"it is nested past {MAX_JSON_DEPTH} levels") from None


def is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, (dict, list)) else []
    for _ in range(MAX_JSON_DEPTH):
        if not level:
            break
        level = [
            part
            for each in level
            for part in (each.values() if isinstance(each, dict) else each)
            if part and isinstance(part, (dict, list))
        ]
    return bool(level)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def version_of(message: Any) -> str | None:
    version = message.get("version") if isinstance(message, dict) else None
    return version.removeprefix("v") if version in ("1.0", "v1.0", "1.2", "v1.2") else None


def new_id() -> str:
    return f"pc-{uuid.uuid4()}"


def timestamp() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def clip(text: str, length: int = 200) -> str:
    """Shortens text from outside before it is quoted in a message."""
    return text if len(text) <= length else text[:length] + "…"
