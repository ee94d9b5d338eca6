"""Reads money. The whole table decides whether its decimal mark is a point or a comma."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from _rows import Cell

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


def _parse(text: str) -> tuple[dict[str, Decimal], str]:
    """Its value under each decimal mark that makes sense of it, and its currency."""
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
    return by_mark, _SAME_CURRENCY.get(currency, currency)


def is_amount(text: str) -> bool:
    return bool(_parse(text)[0])


def read_amounts(cells: Sequence[Cell]) -> dict[Cell, Decimal]:
    parsed = {cell: _parse(cell.text) for cell in cells}
    require_one_currency([(currency, cell) for cell, (_, currency) in parsed.items()])
    if bad := next((cell for cell, (values, _) in parsed.items() if not values), None):
        raise bad.error("is not an amount. Write it in full, such as 1234.50.")
    marks = {mark: c for c, (values, _) in parsed.items() for mark in values if len(values) == 1}
    if len(marks) == 2:
        raise marks[","].error(f"has a decimal comma, but {marks['.']} has a point. Use one kind.")
    unsure = [cell for cell, (values, _) in parsed.items() if len(set(values.values())) > 1]
    if unsure and not marks:
        # A format that keeps the last zero of 1,200 as a decimal would write 950 as 950,000.
        has_whole = any(re.fullmatch(r"\D*[1-9]\d{0,2}\D*", cell.text) for cell in cells)
        zero = next((cell for cell in unsure if re.search(r"0\D*$", cell.text)), None)
        if not (zero and has_whole) or len({"," in cell.text for cell in unsure}) > 1:
            small, large = sorted(parsed[unsure[0]][0].values(), key=abs)
            raise unsure[0].error(f"is ambiguous. Write it as {large} or as {small}0.")
        marks["." if "," in zero.text else ","] = zero
    return {cell: values[next(iter(marks), ".")] for cell, (values, _) in parsed.items()}


def require_one_currency(named: Sequence[tuple[str, Cell]]) -> None:
    named = [(currency, cell) for currency, cell in named if currency]
    for currency, cell in named:
        if currency != named[0][0]:
            raise cell.error(f"is in another currency than {named[0][1]}. Convert them to one.")
