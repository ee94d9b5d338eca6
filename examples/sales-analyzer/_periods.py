"""Reads days, months, quarters and years. The whole table decides whether days come first."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from _rows import Cell

Unit = Literal["day", "month", "quarter", "year"]
_UNITS: tuple[Unit, ...] = ("day", "month", "quarter", "year")

# English, German, French and Spanish, without accents.
_NAMES = (
    "january januar janvier enero, february februar fevrier febrero, march marz mrz mars marzo, "
    "april avril abril, may mai mayo, june juni juin junio, july juli juillet julio, "
    "august aout agosto, september septembre septiembre, october oktober octobre octubre, "
    "november novembre noviembre, december dezember decembre diciembre"
).split(", ")
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}
_NOISE = re.compile(
    r"(?:t| |, )\d\d?:\d\d.*|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(?:st|nd|rd|th)\b"
    r"|\b(?:of|de|sales|revenue)\b|[年月日]"
)
_TOKEN = re.compile(
    r"(?:quarter|qtr|q) ?[1-4](?!\d)|[1-4] ?(?:quarter|qtr|q)|\d+|[^\W\d]+|[^ ./,'-]"
)
# The orders of a date's parts: Y a year, y its last two digits, Q a quarter, M a month's name,
# m its number, and d a day.
_ORDERS = "Ymd dmY mdY dmy mdy YMd dMY dMy MdY Mdy Ym mY My Qy yQ YM MY QY YQ Y M Q".split()


class Period(NamedTuple):
    unit: Unit
    year: int
    """0 where the table gives none."""
    number: int = 0
    """The month or the quarter."""
    day: int = 0

    def __str__(self) -> str:
        if self.unit == "quarter":
            return f"{self.year}-Q{self.number}" if self.year else f"Q{self.number}"
        if not self.year:
            return _NAMES[self.number - 1][:3].title()
        return "-".join(f"{part:02}" for part in (self.year, self.number, self.day) if part)


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, Period]:
    """What the text means, by each order of its parts that gives a real date."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    text = re.sub(r"\bfy", "", _NOISE.sub(" ", text.replace("\u2019", "'")))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)?$", r"\1-\2-\3", text)
    text = re.sub(r"q([1-4])(\d\d|\d{4})$", r"q\1 \2", text)
    shape, values = "", []
    for token in _TOKEN.findall(text):
        if token.isdecimal() and len(token) in (1, 2, 4):
            shape += "Y" if len(token) == 4 else "N"
        elif token in _MONTHS:
            shape += "M"
        elif "q" in token and re.search("[1-4]", token):
            shape += "Q"
        else:
            return {}
        values.append(_MONTHS.get(token) or int(re.sub(r"\D", "", token)))
    found = {}
    for order in (order for order in _ORDERS if re.sub("[dmy]", "N", order) == shape):
        with suppress(ValueError):
            found[order.upper() if shape[:2] == "NN" else ""] = _period(order, values)
    return found


def _period(order: str, values: list[int]) -> Period:
    parts = dict(zip(order.upper(), values, strict=True))
    if "y" in order:
        parts["Y"] += 2000 if parts["Y"] < 69 else 1900
    if not 1900 <= date(parts.get("Y", 2000), parts.get("M", 1), parts.get("D", 1)).year < 2100:
        raise ValueError(parts)
    unit = next(unit for unit in _UNITS if unit[0].upper() in parts)
    return Period(unit, parts.get("Y", 0), parts.get("M", parts.get("Q", 0)), parts.get("D", 0))


def period_of(text: str) -> Period | None:
    """One thing that the text may mean."""
    return next(iter(_readings(text).values()), None) if len(text) <= 60 else None


def read_periods(cells: Sequence[Cell]) -> dict[Cell, Period]:
    """Days become months, unless they are all in one."""
    orders: dict[str, Cell] = {}
    for cell in cells:
        if not period_of(cell.text):
            raise cell.error("is not a date. Write it as 2024-03-31, 2024-03, Q1 2024 or 2024.")
        if len(readings := _readings(cell.text)) == 1 and "" not in readings:
            orders.setdefault(next(iter(readings)), cell)
    if len(orders) == 2:
        raise orders["DMY"].error(f"has the day first, but {orders['MDY']} does not. Use one way.")
    _refuse_days_without_years(cells)
    periods = {cell: _choose(cell, next(iter(orders), None)) for cell in cells}
    if len({period[:3] for period in periods.values()}) > 1:
        for cell, period in periods.items():
            if period.unit == "day":
                periods[cell] = Period("month", period.year, period.number)
    first = periods[cells[0]]
    for cell, period in periods.items():
        if (period.unit, bool(period.year)) != (first.unit, bool(first.year)):
            raise cell.error(f"is another kind of period than {cells[0]}. Write them all alike.")
    return periods


def _choose(cell: Cell, order: str | None) -> Period:
    readings = _readings(cell.text)
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    # Those who write dates with dots put the day first.
    if order or re.match(r"\d+\.", cell.text):
        return readings[order or "DMY"]
    either = f"{readings['DMY']} (day first) or {readings['MDY']} (month first)"
    raise cell.error(f"is ambiguous: it may be {either}. Write dates year first.")


def _refuse_days_without_years(cells: Sequence[Cell]) -> None:
    """Mar-24 is a month, as spreadsheets write it, if such months follow one another."""
    short = [cell for cell in cells if re.fullmatch(r"[^\W\d]{3,}\.?[ /-]?\d\d?", cell.text)]
    months = {p for cell in short for p in _readings(cell.text).values() if p.unit == "month"}
    steps = {period.year * 12 + period.number for period in months}
    scattered = len(steps) > 1 and any(not {step - 1, step + 1} & steps for step in steps)
    for cell in short:
        if scattered or not re.search(r"[^ \d]\d\d$", cell.text):
            raise cell.error("is ambiguous: its number may be a day or a year. Add the full year.")


def in_order(periods: Sequence[Period]) -> list[Period]:
    """Oldest first. Periods with no year may run over a year's end: Nov, Dec, Jan."""
    seen = list(dict.fromkeys(periods))
    cycle = 4 if seen[0].unit == "quarter" else 12
    for run in (seen, seen[::-1]):
        steps = {(b.number - a.number) % cycle for a, b in zip(run, run[1:], strict=False)}
        if not seen[0].year and steps == {1}:
            return run
    return sorted(seen)
