"""A step's result, exactly as a replay will get it back from the gateway."""

import json
import re
from decimal import Decimal
from typing import Any

from ._errors import Misfit
from ._values import step, to_json
from ._wire import MIB

#: The levels around a result in a page of records.
_DEPTH = 4
_INDEX = re.compile("0|[1-9][0-9]{0,9}")
#: What one message may hold, less what its envelope and marks may need.
_MAX_CONTAINERS, _MAX_KEYS, _MAX_SHORT_STRINGS = 499_900, 99_900, 249_900


def stored_copy(value: Any) -> Any:
    """Raises `Misfit` for what is not JSON, such as a date, or is more than a message may hold."""
    if value is None or type(value) is bool:
        return value
    text = json.dumps(to_json(value, depth=_DEPTH, form=lambda other: other))
    census = _Census()
    copy = census.copy(json.loads(text), "")
    census.check(max(1, len(text) / (10 * MIB)))
    return copy


class _Census:
    """Copies a value as JavaScript reads and writes it, and counts what is in it."""

    def __init__(self) -> None:
        self._containers = 0
        self._shapes: set[tuple[str, ...]] = set()
        self._short_strings: set[str] = set()

    def copy(self, value: Any, path: str) -> Any:
        if isinstance(value, str):
            if len(value) <= 10:
                self._short_strings.add(value)
        elif isinstance(value, float):
            if value.is_integer() and abs(value) < 1e21:
                return int(Decimal(repr(value)))
        elif isinstance(value, int):
            if abs(value) >= 2**53:
                raise Misfit.at(path, "is too large a number to arrive exact; send it as a string")
        elif isinstance(value, list):
            self._containers += 1
            return [self.copy(item, f"{path}/{i}") for i, item in enumerate(value)]
        elif isinstance(value, dict):
            self._containers += 1
            keys = tuple(sorted(value, key=_place_of))
            self._shapes.add(keys)
            return {key: self.copy(value[key], step(path, key)) for key in keys}
        return value

    def check(self, scale: float) -> None:
        for count, limit, what in (
            (self._containers, _MAX_CONTAINERS, "lists and dicts"),
            (sum(map(len, self._shapes)), _MAX_KEYS, "different keys"),
            (len(self._short_strings), _MAX_SHORT_STRINGS, "different short strings"),
        ):
            if count > limit * scale:
                raise Misfit.at("", f"has {count} {what}, which is more than a message may hold")


def _place_of(key: str) -> int:
    """Keys that are array indexes come first, in order of size."""
    return min(int(key), 2**32 - 1) if _INDEX.fullmatch(key) else 2**32 - 1
