"""The JSON that FastAPI gives for values that JSON has no type for, where no hint names them."""

from collections import deque
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from typing import Any
from uuid import UUID

#: What a list hint takes from a function, besides a list.
COLLECTIONS = (tuple, set, frozenset, deque)
_AS_TEXT = (UUID, Decimal, PurePath, IPv4Address, IPv6Address, IPv4Network, IPv6Network)


def scalar_form(value: Any) -> Any:
    """As Pydantic writes it. Each of these functions gives back a value that it does not know."""
    if isinstance(value, (datetime, time)) and value.utcoffset() == timedelta():
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, timedelta):
        return _duration(value)
    if isinstance(value, _AS_TEXT):
        return str(value)
    if isinstance(value, bytes):
        return value.decode()
    if hasattr(type(value), "__get_pydantic_core_schema__"):
        from pydantic import TypeAdapter

        return TypeAdapter(type(value)).dump_python(value, mode="json")
    return value


def hinted_form(value: Any) -> Any:
    """Within the result of a function that has a return hint, such as `dict`."""
    return list(value) if isinstance(value, COLLECTIONS) else scalar_form(value)


def unhinted_form(value: Any) -> Any:
    """Within the result of a function that has none, where FastAPI has other habits."""
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        exponent = value.as_tuple().exponent
        return int(value) if isinstance(exponent, int) and exponent >= 0 else float(value)
    return hinted_form(value)


def _duration(value: timedelta) -> str:
    size = abs(value)
    years, days = divmod(size.days, 365)
    minutes, seconds = divmod(size.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    exact = f"{seconds}.{size.microseconds:06}".rstrip("0").rstrip(".")
    day = "".join(f"{count}{unit}" for count, unit in ((years, "Y"), (days, "D")) if count)
    clock = "".join(f"{count}{unit}" for count, unit in ((hours, "H"), (minutes, "M")) if count)
    if exact != "0" or not size:
        clock += f"{exact}S"
    return f"{'-' if value.days < 0 else ''}P{day}{'T' if clock else ''}{clock}"
