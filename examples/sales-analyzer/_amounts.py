"""Reads money. The whole table decides whether its decimal mark is a point or a comma."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from _rows import Cell, quote

_CODES = "USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|KRW"
_CURRENCY = re.compile(rf"{_CODES}|(?:US|CA|AU|NZ|HK|[ACR])?\$|[€£¥₹₩₽₺₪元]|KR\.?|ZŁ|KČ")
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹", "元": "¥"}
_SIGNED = re.compile(r"\((.+)\)|-(.+)|(.+)-|\+?(.+)")
# By decimal mark. Groups of two digits are India's: 12,34,567.
_NUMBER = {
    mark: re.compile(
        rf"(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{mark}](\d*))?(E[+-]?\d\d?)?"
    )
    for mark, group in (".,", ",.")
}


@dataclass(frozen=True)
class _Amount:
    by_mark: dict[str, Decimal]
    """Its value under each decimal mark that makes sense of it."""
    currency: str


def _parse(text: str) -> _Amount:
    text = unicodedata.normalize("NFKC", text).upper()
    text = re.sub("[\u2212\u2013\u2014]", "-", text).replace("\u2019", "'").lstrip("'")
    sign = _CURRENCY.search(text)
    currency = sign[0] if sign else ""
    text = text.replace(currency, "", 1).strip()
    # A dash alone is the accountant's zero.
    signed = _SIGNED.fullmatch("0" if text == "-" else text) if len(text) <= 40 else None
    by_mark = {}
    for mark, pattern in _NUMBER.items():
        if signed and (number := pattern.fullmatch("".join(signed.groups("")).strip())):
            whole, fraction, exponent = number.groups("")
            digits = re.sub(r"\D", "", whole)
            by_mark[mark] = Decimal(f"{'' if signed[4] else '-'}0{digits}.{fraction}{exponent}")
    # Nobody means a little over a dollar by $1,234.
    if len(by_mark) == 2 and re.match(r"[(+-]?[$£¥₹]", sign.string if sign else "") and "," in text:
        del by_mark[","]
    return _Amount(by_mark, _SAME_CURRENCY.get(currency, currency))


def is_amount(text: str) -> bool:
    return bool(_parse(text).by_mark)


def read_amounts(cells: Sequence[Cell]) -> dict[Cell, Decimal]:
    amounts = {cell: _parse(cell.text) for cell in cells}
    marks: dict[str, Cell] = {}
    for cell, amount in amounts.items():
        if not amount.by_mark:
            raise cell.error("is not an amount. Write it in full, such as 1234.50.")
        if len(amount.by_mark) == 1:
            marks.setdefault(next(iter(amount.by_mark)), cell)
    require_one_currency([(amount.currency, cell) for cell, amount in amounts.items()])
    if len(marks) == 2:
        point = marks["."]
        raise marks[","].error(
            f"needs a decimal comma, but {quote(point.text)} on line {point.line} needs a "
            "decimal point. Use one or the other."
        )
    if not marks:
        for cell, amount in amounts.items():
            small, large = sorted(amount.by_mark.values(), key=abs)
            if small != large:
                raise cell.error(
                    f"is ambiguous: its mark may part thousands or decimals. Give one amount "
                    f"two decimals, such as {large:,.2f} or 1.234,00, or write {large} or {small}0."
                )
    mark = next(iter(marks), ".")
    return {cell: amount.by_mark[mark] for cell, amount in amounts.items()}


def require_one_currency(named: Sequence[tuple[str, Cell]]) -> None:
    named = [(currency, cell) for currency, cell in named if currency]
    for currency, cell in named:
        if currency != named[0][0]:
            first = named[0][1]
            raise cell.error(
                f"is in another currency than {quote(first.text)} on line {first.line}. "
                "Convert the amounts to one."
            )
